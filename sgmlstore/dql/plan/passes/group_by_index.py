"""Count the equal texts of one name in the value index, which has them side by side."""

from __future__ import annotations

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.analysis import allowed_paths, is_child_step, other_tests, restricted
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.resolve.facts import children_among
from sgmlstore.dql.resolve.query import Aggregate
from sgmlstore.dql.syntax import nodes as s

# With fewer rows than this, it is as quick to sort them.
_MANY = 500


def group_by_index(select: p.Select, context: Context) -> p.Select:
    if not isinstance(select.source, p.Groups) or len(select.source.parts) != 1:
        return select
    [part] = select.source.parts
    rows, joins = part.rows, part.rows.block.joins
    scan, grouped = joins[0], joins[-1]
    if not part.keys:
        return _distinct_count(select, part, context)
    if part.keys != (p.Ref(grouped.alias),) or part.inputs or rows.identity is not None or rows.block.tests:
        return select
    if len(joins) > 2 or not isinstance(scan.access, p.Scan) or any(map(other_tests, joins)):
        return select
    if len(joins) == 2 and not (is_child_step(grouped) and len(grouped.alias.name_ids) == 1):
        return select
    alias = grouped.alias
    long = sum(path.long for path in alias.paths)
    if alias.has_caseless or not context.pays(alias.count >= _MANY and 2 * long < alias.count):
        return select
    paths = (
        allowed_paths(scan)
        if scan is grouped
        else children_among(allowed_paths(grouped), allowed_paths(scan))
    )

    def part_of(join: p.Join, *more: p.Join, order: s.Node, **facts: object) -> p.Part:
        return s.changed(part, rows=s.changed(rows, block=p.Block((join, *more)), order=(order,)), **facts)

    key = p.FirstId((alias,))
    if rows.order not in ((key,), (p.FirstId((alias, scan.alias)),), (p.FirstId((scan.alias,)),)):
        return select
    if rows.order == (p.FirstId((scan.alias,)),) and scan is not grouped and not alias.is_attribute:
        return select
    parts = [part_of(restricted(p.Join(alias, p.ValueSeek("all", ())), paths), order=key, is_presorted=True)]
    if alias.has_long:
        parts.append(part_of(restricted(p.Join(alias, p.Scan(), (p.IsLong(alias),)), paths), order=key))
    if grouped.optional:
        # The first element that lacks it stands for all that do.
        lacks = s.Not(p.Exists(p.Block((s.changed(grouped, optional=False),))))
        first = s.changed(scan, tests=(*scan.tests, lacks), pick=1)
        weight = p.Difference(
            p.StructureCount(scan.alias, allowed_paths(scan)), p.StructureCount(alias, paths, True)
        )
        parts.append(part_of(first, grouped, order=p.FirstId((scan.alias,)), weight=weight))
        if context.abilities.is_distributed:
            return select
    return s.changed(select, source=p.Groups(tuple(parts)))


def _distinct_count(select: p.Select, part: p.Part, context: Context) -> p.Select:
    """COUNT(DISTINCT x) needs only one row for each of the index's values."""
    [scan, *others], alias = part.rows.block.joins, part.rows.block.joins[0].alias
    calls = [
        each
        for each in s.walk(*select.columns, *select.order_by, select.having)
        if isinstance(each, Aggregate)
    ]
    if others or other_tests(scan) or part.rows.block.tests or not isinstance(scan.access, p.Scan):
        return select
    if part.inputs != (p.Input(0, p.Ref(alias), None, True),) or any(
        each.function != "COUNT" for each in calls
    ):
        return select
    if alias.has_long or alias.has_caseless or part.rows.identity or not context.pays(alias.count >= _MANY):
        return select
    block = p.Block((s.changed(scan, access=p.ValueSeek("all", ())),))
    sorted_part = s.changed(part, rows=s.changed(part.rows, block=block, order=()), is_presorted=True)
    return s.changed(select, source=p.Groups((sorted_part,)))
