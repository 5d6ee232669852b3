"""Do not merge rows where the joins cannot give one twice, or where that would change nothing."""

from __future__ import annotations

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.analysis import determined, fixed_by, transform
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.plan.rewriting import counts_by_element
from sgmlstore.dql.syntax import nodes as s


def drop_merges(select: p.Select, context: Context) -> p.Select:
    def visit(node: s.Node) -> s.Node:
        if isinstance(node, p.Rows) and node.identity is not None and _is_unique(node):
            return s.changed(node, identity=None)
        return _part(node) if isinstance(node, p.Part) else node

    return transform(select, visit)


def _is_unique(rows: p.Rows) -> bool:
    joins, frame = rows.block.joins, rows.frame
    known = set().union(*(fixed_by(chain, joins) for chain in rows.chains))
    if not frame.nests or all(
        frame in fixed_by(chain, joins, frame) for chain in rows.chains if chain.is_inside
    ):
        known.add(frame)
    return determined(joins, known).issuperset(join.alias for join in joins)


def _part(part: p.Part) -> p.Part:
    rows = part.rows
    if rows.identity is not None and (part.ignores_repeats or counts_by_element(part)):
        rows = s.changed(rows, identity=None)
    once = part.once
    if once and rows.identity is None and (len(once) == 1 or counts_by_element(part)):
        joins = [s.changed(join, optional=False) if join.alias in once else join for join in rows.block.joins]
        # A group's key that is an element's id is the same in all its rows.
        keyed = (key.arguments[0] for key in part.keys if isinstance(key, s.Call) and key.function == "ID")
        known = [*once, *(ref.alias for ref in keyed if isinstance(ref, p.Ref))]
        if determined(joins, known).issuperset(join.alias for join in joins):
            once = ()
    return part if rows is part.rows and once is part.once else s.changed(part, rows=rows, once=once)
