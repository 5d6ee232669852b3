"""Where a query starts from a range of the value index and sorts by that value, rely on that order."""

from __future__ import annotations

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.analysis import is_single
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.syntax import nodes as s


def sort_by_index(select: p.Select, context: Context) -> p.Select:
    rows = select.source
    if not isinstance(rows, p.Rows) or not select.order_by or select.distinct or rows.identity is not None:
        return select
    (first, *others), (ordering, *later) = rows.block.joins, select.order_by
    value, access = ordering.value, first.access
    if isinstance(value, p.First) and all(map(is_single, value.block.joins)):
        value = value.value
    if (
        value != p.Ref(first.alias)
        or not isinstance(access, p.ValueSeek)
        or access.range not in ("numbers", "texts")
    ):
        return select
    order = p.IndexOrder(first.alias, "number" if access.range == "numbers" else "value")
    block = s.changed(rows.block, joins=(s.changed(first, access=s.changed(access, is_sorted=True)), *others))
    return s.changed(
        select, source=s.changed(rows, block=block), order_by=(s.changed(ordering, value=order), *later)
    )
