"""Split a semi-join over a union of branches into an OR of semi-joins, which an index can drive."""

from __future__ import annotations

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.analysis import block_of, is_plain, transform
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.syntax import nodes as s


def split_unions(select: p.Select, context: Context) -> p.Select:
    return transform(select, _split)


def _split(node: s.Node) -> s.Node:
    if isinstance(node, s.Or):
        return s.any_of(node.parts) if any(isinstance(part, s.Or) for part in node.parts) else node
    if not isinstance(node, p.Exists):
        return node
    joins = node.block.joins
    for place, join in enumerate(joins):
        if isinstance(join.access, p.Among) and is_plain(join):
            return s.any_of(
                p.Exists(
                    block_of(
                        (*joins[:place], *branch.joins, *joins[place + 1 :]),
                        (*branch.tests, *join.tests, *node.block.tests),
                    )
                )
                for branch in join.access.branches
            )
    return node
