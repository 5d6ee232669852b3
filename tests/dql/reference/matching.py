"""Filling slots with elements, and conditions, which fill their own. A row is a dict of slot to element."""

from collections import Counter
from functools import cache

from tests.dql.reference.slots import Scope
from tests.dql.reference.syntax import Constant, Path, Step, is_call, paths_in
from tests.dql.reference.values import Found, holds


class Matcher:
    def __init__(self, collection, subquery):
        self.collection, self.subquery = collection, subquery
        self.passes = cache(self._passes)

    def filled(self, row, slots):
        """Each way to fill the slots that the row lacks, as left joins would."""
        if not slots:
            yield row
        elif slots[0] in row:
            yield from self.filled(row, slots[1:])
        else:
            for node in self._elements(slots[0], row) or [None]:
                yield from self.filled({**row, slots[0]: node}, slots[1:])

    def condition(self, expression, scope):
        """A function that tells whether some choice of elements satisfies the condition for a row."""
        choices = self._choices(expression, scope.for_condition())
        return lambda row: any(True for _ in choices(row))

    def _choices(self, expression, scope):
        if is_call(expression, "not"):
            satisfied = self.condition(expression.arguments[0], scope)
            return lambda row: [] if satisfied(row) else [row]
        if is_call(expression, "or"):
            branches = [self._choices(branch, scope) for branch in expression.arguments]
            return lambda row: (choice for branch in branches for choice in branch(row))
        if is_call(expression, "and"):
            equated = Counter(filter(None, map(_equated_path, expression.arguments)))
            terms = [
                self._alone(term, scope) if equated[_equated_path(term)] > 1 else self._choices(term, scope)
                for term in expression.arguments
            ]
            return lambda row: _through_all(terms, row)
        routes = {path: scope.route(path) for path in paths_in(expression)}
        slots = [slot for route in routes.values() for slot in route.all_slots]
        return lambda row: (
            choice
            for choice in self.filled(row, slots)
            if holds(expression, found_in(choice, routes), self.subquery)
        )

    def _alone(self, expression, scope):
        satisfied = self.condition(expression, scope)
        return lambda row: [row] if satisfied(row) else []

    def _passes(self, node, step):
        if not step.name.matches(node.name):
            return False
        if not step.filters:
            return True
        *earlier, last = step.filters
        before = Step(step.axis, step.name, tuple(earlier))
        if not self.passes(node, before):
            return False
        if isinstance(last, int):
            peers = [sibling for sibling in node.siblings if self.passes(sibling, before)]
            return last in (peers.index(node) + 1, peers.index(node) - len(peers))
        scope = Scope(self.collection, step.name)
        return self.condition(last, scope)({scope.origin: node})

    def _passing(self, nodes, step):
        return [node for node in nodes if self.passes(node, step)]

    def _elements(self, slot, row):
        top, step = row[slot.bound[0]], slot.step
        if slot.parent and row[slot.parent] is None:
            return []
        match slot.way:
            case "axis":
                found = self._passing(_along(step.axis, row.get(slot.parent), top), step)
                return found[:1] if step.axis in ("next", "previous") else found
            case "same":
                return self._passing([row[slot.other]] if row[slot.other] else [], step)
        return (
            self._beside_namesake(slot, row)
            if slot.other
            else self._from_common_element(slot, slot.bound, row)
        )

    def _from_common_element(self, slot, bound, row):
        top, step = row[bound[0]], slot.step
        if slot.way == "own":
            return self._passing([top], step) or self._passing(top.descendants, step)
        reached = [
            self._climbed(start, row[start], step.name, top)
            for start in bound
            if row[start] and not start.outside
        ]
        common = max(reversed(reached), key=lambda node: len(node.ancestors))
        around = common.ancestors_up_to(top)
        if step.name.matches(common.name):
            found = self._passing([common, *around], step)[:1]
        else:
            found = self._passing(common.descendants, step)
        if slot.in_condition:
            labels = [child for node in around for child in node.children if self.collection.is_label(child)]
            found += self._passing(labels, step)
        return found

    def _climbed(self, slot, node, name, top):
        line = [node, *node.ancestors_up_to(top)]
        if node is not top and (
            self.collection.is_label(node) or (slot.step.axis == "child" and self.collection.bears_text(node))
        ):
            del line[0]
        return next((at for at in line if name.matches(at.name) or self.collection.can_hold(at, name)), top)

    def _beside_namesake(self, slot, row):
        top, step, namesake = row[slot.bound[0]], slot.step, row[slot.other]
        if all(isinstance(test, int) for test in step.filters):
            if namesake and top in namesake.ancestors:
                return self._passing(namesake.siblings, step)
            return self._from_common_element(slot, slot.bound, row)
        around = namesake.ancestors_up_to(top) if namesake and top in namesake.ancestors else []
        if enclosing := self._passing(around, step):
            return enclosing[:1]
        rivals = set(self._passing(top.descendants, slot.other.step)) - {namesake, *around}
        bound = [start for start in slot.bound if not start.follows(slot.other)]
        return [
            node for node in self._from_common_element(slot, bound, row) if rivals.isdisjoint(node.ancestors)
        ]


def found(row, route):
    """What a path gives in a row: an element, an attribute, or None."""
    node = row[route.slots[-1]]
    if node is None or route.attribute is None:
        return node and Found(node)
    return next((Found(node, name) for name in node.attributes if route.attribute.matches(name)), None)


def found_in(row, routes):
    return {path: found(row, route) for path, route in routes.items()}


def _along(axis, start, top):
    match axis:
        case "child":
            return start.children
        case "descendant":
            return start.descendants
        case "root":
            return [top.root]
        case "anywhere":
            return [top.root, *top.root.descendants]
        case "next":
            return [node for node in top.descendants if node.order > start.order + len(start.descendants)]
    return [node for node in reversed(top.descendants) if node.order + len(node.descendants) < start.order]


def _equated_path(expression):
    if is_call(expression, "=") and {type(side) for side in expression.arguments} == {Path, Constant}:
        return paths_in(expression)[0]
    return None


def _through_all(terms, row):
    if not terms:
        yield row
        return
    for choice in terms[0](row):
        yield from _through_all(terms[1:], choice)
