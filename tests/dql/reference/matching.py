"""Binding variables to elements, and conditions, which bind their own.

A binding is a dict of variable to element, with None for a missing one.
"""

from collections import Counter
from functools import cache

from tests.dql.reference.syntax import Step, is_call, paths_in, tested_path
from tests.dql.reference.values import DOCUMENT, Found, holds
from tests.dql.reference.variables import Scope

_MATCHES = ("=", "in", "in query", "like", "ilike", "regexp", "contains", "match")


class Matcher:
    """Finds elements in one kind of document."""

    def __init__(self, structure, subquery):
        self.structure, self.subquery = structure, subquery
        self.passes = cache(self._passes)

    def extended(self, binding, variables):
        """Each way to bind the variables that are not yet bound, as left joins would."""
        if not variables:
            yield binding
        elif variables[0] in binding:
            yield from self.extended(binding, variables[1:])
        else:
            for node in self._elements(variables[0], binding) or [None]:
                yield from self.extended({**binding, variables[0]: node}, variables[1:])

    # Conditions

    def condition(self, expression, scope):
        """A function that tells whether some choice of elements satisfies the condition for a binding."""
        choices = self._choices(expression, scope.for_condition())
        return lambda binding: any(True for _ in choices(binding))

    def _choices(self, expression, scope):
        if is_call(expression, "not"):
            satisfied = self.condition(expression.arguments[0], scope)
            return lambda binding: [] if satisfied(binding) else [binding]
        if is_call(expression, "or"):
            branches = [self._choices(branch, scope) for branch in expression.arguments]
            return lambda binding: (choice for branch in branches for choice in branch(binding))
        if is_call(expression, "and"):
            matched = Counter(filter(None, map(_matched_path, expression.arguments)))
            terms = [
                self._alone(term, scope) if matched[_matched_path(term)] > 1 else self._choices(term, scope)
                for term in expression.arguments
            ]
            return lambda binding: _through_all(terms, binding)
        paths = {path: scope.resolve(path) for path in paths_in(expression)}
        variables = [variable for path in paths.values() for variable in path.all_variables]
        return lambda binding: (
            choice
            for choice in self.extended(binding, variables)
            if holds(expression, found_in(choice, paths, scope), self.subquery)
        )

    def _alone(self, expression, scope):
        satisfied = self.condition(expression, scope)
        return lambda binding: [binding] if satisfied(binding) else []

    # Filters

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
        scope = Scope(self.structure, step.name)
        return self.condition(last, scope)({scope.origin: node})

    def _passing(self, nodes, step):
        return [node for node in nodes if self.passes(node, step)]

    # Steps

    def _elements(self, variable, binding):
        top, step = binding[variable.bound[0]], variable.step
        if variable.parent and binding[variable.parent] is None:
            return []
        match variable.way:
            case "axis":
                found = self._passing(along(step, binding.get(variable.parent), top), step)
                return found[:1] if step.axis in ("next", "previous", "ancestor") else found
            case "same":
                return self._passing([binding[variable.other]] if binding[variable.other] else [], step)
        if variable.other:
            return self._beside_namesake(variable, binding)
        return self._from_common_element(variable, variable.bound, binding)

    def _from_common_element(self, variable, bound, binding):
        top, step = binding[bound[0]], variable.step
        if variable.way == "own":
            return self._passing([top], step) or self._passing(top.descendants, step)
        inside = [each for each in bound if not each.outside]
        reached = [self._climbed(each, binding[each], step.name, top) for each in inside if binding[each]]
        meeting = max(reversed(reached), key=lambda node: len(node.ancestors))
        if step.name.matches(meeting.name):
            found = self._passing([meeting, *meeting.ancestors_up_to(top)], step)[:1]
        elif variable.clause == "column" and (fields := self._fields(top, meeting, step.name)):
            found = self._passing(fields, step)
        else:
            found = self._passing(meeting.descendants, step)
        if variable.clause == "condition":
            return found + self._passing(self._seen_around(meeting, step.name, top), step)
        if meeting is top and self._lacks_parent(variable, inside, binding):
            return []
        starts = [column.all_variables[0] for column in variable.earlier_columns]
        starts = [each for each in starts if each in inside and binding[each]]
        anchors = [self._anchor(each, binding[each], top) for each in starts]
        return [
            node
            for node in found
            if not any(self._is_borrowed(node, anchor, step.name) for anchor in anchors)
        ]

    def _climbed(self, variable, node, name, top):
        length = self.structure.meeting_length(node.name_path, variable.step.axis, name, len(top.name_path))
        return [node, *node.ancestors][len(node.name_path) - length]

    def _fields(self, top, meeting, name):
        routes = self.structure.field_routes(top.name, name)
        return [node for node in meeting.descendants if node.name_path[len(top.ancestors) :] in routes]

    def _seen_around(self, meeting, name, top):
        """What a condition sees outside the meeting element."""
        inherits = not any(name.matches(node.name) for node in (meeting, *meeting.descendants))
        return [
            child
            for outer in meeting.ancestors_up_to(top)
            for child in outer.children
            if self.structure.is_label(outer.name, child.name)
            or (child.name == outer.children[0].name and not name.matches(meeting.name))
            or (inherits and outer is top)
        ]

    def _lacks_parent(self, variable, bound, binding):
        """Whether an earlier step that was written as a parent, and can hold this one, is missing."""
        return any(
            self.structure.can_hold(stored, variable.step.name)
            for column in variable.earlier_columns
            for parent in column.parents
            if parent in bound and binding[parent] is None
            for stored in self.structure.stored_names(parent.step.name)
        )

    def _anchor(self, variable, node, top):
        """The element, or the parent that it stands for."""
        if node is not top and self.structure.stands_for_parent(node.name_path, variable.step.axis):
            return node.parent
        return node

    def _is_borrowed(self, node, anchor, name):
        nested = node is anchor or node in anchor.ancestors or anchor in node.ancestors
        record = next(
            (each.name for each in anchor.ancestors if self.structure.can_hold(each.name, name)), None
        )
        nested_record = None if record is None or name.matches(record) else record
        return not nested and self.structure.holds_directly(node.name, anchor.name, nested_record)

    def _beside_namesake(self, variable, binding):
        top, step, namesake = binding[variable.bound[0]], variable.step, binding[variable.other]
        is_inside = namesake and top in namesake.ancestors
        if all(isinstance(test, int) for test in step.filters):
            if is_inside:
                return self._passing(namesake.siblings, step)
            return self._from_common_element(variable, variable.bound, binding)
        around = namesake.ancestors_up_to(top) if is_inside else []
        if enclosing := self._passing(around, step):
            return enclosing[:1]
        other_matches = set(self._passing(top.descendants, variable.other.step)) - {namesake, *around}
        bound = [each for each in variable.bound if not each.follows(variable.other)]
        found = self._from_common_element(variable, bound, binding)
        return [node for node in found if other_matches.isdisjoint(node.ancestors)]


def found(binding, path):
    """What a resolved path gives: an element, an attribute, or None."""
    node = binding[path.variables[-1]]
    if node is None or path.attribute is None:
        return node and Found(node)
    return next((Found(node, name) for name in node.attributes if path.attribute.matches(name)), None)


def found_in(binding, paths, scope):
    values = {written: found(binding, resolved) for written, resolved in paths.items()}
    return values | {DOCUMENT: binding[scope.origin].document}


def along(step, start, top):
    """The elements along a step's axis, nearest first, whatever their names."""
    match step.axis:
        case "child":
            return start.children
        case "descendant":
            return start.descendants
        case "root":
            return [top.root]
        case "anywhere":
            return [top.root, *top.root.descendants]
        case "parent":
            return start.ancestors[:1]
        case "ancestor":
            return start.ancestors
        case "ref":
            return list(references(start, step.attribute))
        case "next":
            return [node for node in top.descendants if node.order > start.order + len(start.descendants)]
    return [node for node in reversed(top.descendants) if node.order + len(node.descendants) < start.order]


def references(node, attribute):
    """The elements that an attribute names, each with the place where it first does."""
    value = next((value for name, value in node.attributes.items() if attribute.matches(name)), "")
    places = {}
    for place, reference in enumerate(value.split(), 1 if len(value.split()) > 1 else 0):
        for target in (node.root, *node.root.descendants):
            if reference.removeprefix("#") in (target.attributes.get("id"), target.attributes.get("xml:id")):
                places.setdefault(target, place)
    return places


def _matched_path(expression):
    return tested_path(expression) if is_call(expression, *_MATCHES) else None


def _through_all(terms, binding):
    if not terms:
        yield binding
        return
    for choice in terms[0](binding):
        yield from _through_all(terms[1:], choice)
