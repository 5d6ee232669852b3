"""Let the groups' own rows give an aggregate its values, in place of rows that are found again for it."""

from __future__ import annotations

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.analysis import determined, is_single, uses, without_tests
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.plan.rewriting import counts_by_element
from sgmlstore.dql.resolve.query import Aggregate
from sgmlstore.dql.syntax import nodes as s

_MOST_JOINS = 24


def share_rows(select: p.Select, context: Context) -> p.Select:
    if not isinstance(select.source, p.Groups) or not select.source.parts[0].keys:
        return select
    own, *others = select.source.parts
    calls = [
        each
        for each in s.walk(*select.columns, *select.order_by, select.having)
        if isinstance(each, Aggregate)
    ]
    plain, kept = own, []
    for part in others:
        functions = {call.function for call in calls if call.argument == part.inputs[0].argument}
        extra = _extra_joins(plain, part) if functions.isdisjoint({"STRING_AGG", "LIST"}) else None
        if extra is not None and (shared := _shared(own, part, extra, functions)):
            own = shared
        else:
            kept.append(
                (extra and functions == {"COUNT"} and _counted_per_anchor(plain, part, extra)) or part
            )
    return s.changed(select, source=p.Groups((own, *kept)))


def _extra_joins(own: p.Part, part: p.Part) -> list[p.Join] | None:
    """The argument's joins, if they are all that its rows have beyond the groups' own."""
    aliases = {join.alias for join in own.rows.block.joins}
    extra = [join for join in part.rows.block.joins if join.alias not in aliases]
    is_reachable = uses(*extra, *part.inputs) <= aliases.union(join.alias for join in extra)
    return extra if part.is_filtered_alike and part.keys == own.keys and is_reachable else None


def _shared(own: p.Part, part: p.Part, extra: list[p.Join], functions: set[str]) -> p.Part | None:
    [given], block = part.inputs, own.rows.block
    if part.once or own.rows.identity is not None or part.rows.identity is not None:
        return None
    if given.distinct and not functions <= {"COUNT", "MIN", "MAX"}:
        return None
    if all(map(is_single, extra)) and len(block.joins) + len(extra) <= _MOST_JOINS:
        joined = {join.alias for join in block.joins}
        added = (s.changed(join, optional=True) for join in extra if join.alias not in joined)
        rows = s.changed(own.rows, block=s.changed(block, joins=(*block.joins, *added)))
        return s.changed(own, rows=rows, inputs=(*own.inputs, given))
    if functions == {"COUNT"} and (count := _count(given, extra)):
        return s.changed(own, inputs=(*own.inputs, count))
    return None


def _count(given: p.Input, extra: list[p.Join]) -> p.Input | None:
    if given.distinct or not isinstance(given.value, p.Ref) or given.value.alias is not extra[-1].alias:
        return None
    return p.Input(given.argument, None, p.Count(p.Block(tuple(extra))))


def _counted_per_anchor(own: p.Part, part: p.Part, extra: list[p.Join]) -> p.Part | None:
    """In `dt, COUNT(dd) FROM dl GROUP BY dt`, count each list's `dd` once, and add up each group's lists."""
    anchors = uses(p.Block(tuple(extra)))
    required = {join.alias for join in own.rows.block.joins if not join.optional}
    if len(anchors) != 1 or not anchors <= required or not counts_by_element(part):
        return None
    if not determined(without_tests(extra), part.once) >= anchors.union(join.alias for join in extra):
        return None
    count = _count(part.inputs[0], extra)
    rows = s.changed(own.rows, order=(), identity=None)
    return p.Part(rows, own.keys, (count,), once=tuple(anchors)) if count else None
