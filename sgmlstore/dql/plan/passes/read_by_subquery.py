"""In a wide query, read single children and attributes by subqueries. SQLite joins 64 tables at most."""

from __future__ import annotations

from sgmlstore.dql.functions import function_named
from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.analysis import is_single, uses
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.syntax import nodes as s

_MANY_JOINS = 24


def read_by_subquery(select: p.Select, context: Context) -> p.Select:
    rows = select.source
    if not isinstance(rows, p.Rows) or not context.pays(len(rows.block.joins) > _MANY_JOINS):
        return select
    joins = rows.block.joins
    used = uses(*joins, *rows.order, *(rows.identity or ()))
    leaves = {join.alias: join for join in joins[1:] if join.alias not in used and _keeps_every_row(join)}

    def lifted(node: s.Node) -> s.Node:
        takes_element = isinstance(node, s.Call) and function_named(node.function).arguments[:1] in (
            ("element",),
            ("node",),
        )
        ref = s.children(node)[0] if takes_element else node
        if isinstance(ref, p.Ref) and ref.alias in leaves and not takes_element:
            return p.First(p.Block((s.changed(leaves[ref.alias], optional=False),)), node)
        reads_words = isinstance(node, s.Search) and node.is_for_words
        is_closed = takes_element or reads_words or isinstance(node, p.Block | p.Part | p.First | p.Matches)
        return node if is_closed or uses(node).isdisjoint(leaves) else s.map_children(node, lifted)

    # A leaf that is used in some other way has to stay.
    readers = [*select.columns, *select.order_by, *rows.block.tests]
    staying = uses(*map(lifted, readers))
    leaves = {alias: join for alias, join in leaves.items() if alias not in staying}
    block = p.Block(
        tuple(join for join in joins if join.alias not in leaves), tuple(map(lifted, rows.block.tests))
    )
    columns, order_by = tuple(map(lifted, select.columns)), tuple(map(lifted, select.order_by))
    return s.changed(select, source=s.changed(rows, block=block), columns=columns, order_by=order_by)


def _keeps_every_row(join: p.Join) -> bool:
    access = join.access
    if not isinstance(access, p.Children | p.Attributes | p.Descendants) or not is_single(join):
        return False
    return join.optional or (not join.tests and join.is_always_there)
