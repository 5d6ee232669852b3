"""Work out before a loop what does not depend on it: in `dt, LENGTH(dl) FROM dl`, each list's length once."""

from __future__ import annotations

from sgmlstore.dql.functions import function_named
from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.aliases import Alias
from sgmlstore.dql.plan.analysis import fanout, is_single, uses
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.plan.rewriting import line_up, start_at
from sgmlstore.dql.syntax import nodes as s

# A loop is worth leaving if it has this many turns, and a join if it passes this many rows.
_MANY_TURNS, _MANY_ROWS = 4, 8
_MOST_JOINS = 40


def hoist_invariants(select: p.Select, context: Context) -> p.Select:
    if context.abilities.is_distributed:
        return select  # Citus would run the hoisted subqueries on its coordinator
    if isinstance(select.source, p.Rows):
        return _hoisted(context, select, select.source, "source")
    parts = tuple(_hoisted(context, part, part.rows, "rows") for part in select.source.parts)
    return s.changed(select, source=p.Groups(parts))


def _hoisted(context: Context, owner: s.N, rows: p.Rows, field: str) -> s.N:
    block = _documents_first(context, rows.block)
    loops = [
        place
        for place, join in enumerate(block.joins)
        if place and not is_single(join) and context.pays(fanout(join) >= _MANY_TURNS)
    ]
    if not loops:
        return owner
    hoister = _Hoister(context, block.joins, loops)
    joins = [hoister.join(join, place) for place, join in enumerate(block.joins)]
    end = len(joins)
    tests = tuple(hoister.value(test, end) for test in block.tests)
    owner = s.map_children(owner, lambda child: child if child is rows else hoister.value(child, end))
    if not hoister.added:
        return owner
    every = tuple(each for place, join in enumerate(joins) for each in (*hoister.added.get(place, ()), join))
    return s.changed(owner, **{field: s.changed(rows, block=p.Block(every, tests))})


def _documents_first(context: Context, block: p.Block) -> p.Block:
    """A path from the top is the same for all of a document's rows, so make the documents the outer loop."""
    for join in block.joins:
        if isinstance(join.access, p.DocumentOf) and line_up(block.joins, join.alias):
            is_read = any(
                isinstance(each.access, p.Descendants) and each.access.of is join.alias
                for each in block.joins
            )
            if is_read and join.access.of is block.joins[0].alias:
                return start_at(block, p.Join(join.alias, p.Scan()))
    return block


class _Hoister:
    def __init__(self, context: Context, joins: tuple[p.Join, ...], loops: list[int]) -> None:
        self._context, self._loops, self._room = context, loops, _MOST_JOINS - len(joins)
        self._places = {join.alias: place for place, join in enumerate(joins)}
        self._known: dict[s.Node, Alias] = {}
        # The new joins, by the place of the loop that they go before.
        self.added: dict[int, list[p.Join]] = {}

    def _loop_for(self, node: s.Node, place: int) -> int | None:
        """The first loop that a node at this place is inside of and does not depend on."""
        used = uses(node)
        if not used or not used <= self._places.keys() or self._room <= 0:
            return None
        last = max(self._places[alias] for alias in used)
        return next((loop for loop in self._loops if last < loop <= place), None)

    def _add(self, access: p.Access, loop: int) -> Alias:
        if access not in self._known:
            self._known[access] = self._context.new_alias("once", table="value")
            self.added.setdefault(loop, []).append(p.Join(self._known[access], access))
            self._room -= 1
        return self._known[access]

    def value(self, node: s.Node, place: int) -> s.Node:
        if _can_be_held(node) and _is_costly(node) and (loop := self._loop_for(node, place)) is not None:
            held = p.Ref(self._add(p.Computed(node), loop))
            return s.IsNull(held, negated=True) if isinstance(node, s.Condition) else held
        is_open = isinstance(node, s.Call | s.Case | s.Condition | s.Ordering | p.Input) and not isinstance(
            node, p.Exists | p.HasCount | p.IsAmong
        )
        return s.map_children(node, lambda child: self.value(child, place)) if is_open else node

    def join(self, join: p.Join, place: int) -> p.Join:
        if isinstance(join.access, p.Among):
            branches = (
                s.changed(branch, joins=(self._listed(branch.joins[0], place),))
                if len(branch.joins) == 1
                else branch
                for branch in join.access.branches
            )
            join = s.changed(join, access=s.changed(join.access, branches=tuple(branches)))
        join = self._listed(join, place)
        return s.changed(join, tests=tuple(self.value(test, place) for test in join.tests))

    def _listed(self, join: p.Join, place: int) -> p.Join:
        """A join that passes many rows to keep few lists those once."""
        access = join.access
        if not isinstance(access, p.Children | p.Descendants) or join.alias.table != "tag":
            return join
        loop = self._loop_for(access, place - 1)
        if loop is None or not self._context.pays(fanout(join) >= _MANY_ROWS):
            return join
        early = {alias for alias, at in self._places.items() if at < loop} - {join.alias}
        fixed = tuple(test for test in join.tests if uses(test) <= {join.alias, *early})
        if not (fixed or join.pick) or (join.pick and len(fixed) < len(join.tests)):
            return join
        ids = self._add(p.CollectedIds(p.Block((p.Join(join.alias, access, fixed, pick=join.pick),))), loop)
        others = tuple(test for test in join.tests if not any(test is each for each in fixed))
        return p.Join(join.alias, p.Listed(ids, access.of), others, join.optional)


def _can_be_held(node: s.Node) -> bool:
    """Conditions, whole numbers and plain texts pass through JSON unchanged."""
    if isinstance(node, s.Call):
        function = function_named(node.function)
        return bool(function.sql) and function.result in ("integer", "text")
    return isinstance(node, s.Condition | p.Count)


def _is_costly(node: s.Node) -> bool:
    if isinstance(node, s.Call | s.Predicate) and not isinstance(node, s.IsNull):
        takes_element = isinstance(node, s.Call) and function_named(node.function).arguments[0] in (
            "element",
            "node",
        )
        return s.is_call(node, "PATH") or (not takes_element and any(map(_is_costly, s.children(node))))
    if isinstance(node, s.And | s.Or | s.Not):
        return any(map(_is_costly, s.children(node)))
    if isinstance(node, p.Ref):
        return node.alias.has_long
    return isinstance(node, p.Exists | p.HasCount | p.Count | p.First | p.TextWithout)
