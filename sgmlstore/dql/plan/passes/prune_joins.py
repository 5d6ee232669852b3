"""Drop the joins that nothing reads. Where one only shows that an ancestor is there, test a path instead."""

from __future__ import annotations

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.analysis import (
    allowed_paths,
    is_plain,
    is_single,
    on_paths,
    other_tests,
    restricted,
    uses,
)
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.plan.rewriting import Usage, map_blocks
from sgmlstore.dql.resolve.facts import children_among, paths_under
from sgmlstore.dql.syntax import nodes as s


def prune_joins(select: p.Select, context: Context) -> p.Select:
    return map_blocks(select, _pruned)


def _pruned(block: p.Block, usage: Usage) -> p.Block:
    joins, tests = [*block.joins], [*block.tests]
    for place in range(len(joins) - 1, 0, -1):
        join, access = joins[place], joins[place].access
        if join.alias in uses(*joins[place + 1 :], *tests, *usage.readers) or not (
            usage.is_set or is_single(join)
        ):
            continue
        if join.optional or (isinstance(access, p.Deepest) and not join.tests):
            del joins[place]
        elif (
            isinstance(access, p.Parent | p.Ancestors | p.Itself) and is_plain(join) and not other_tests(join)
        ):
            lower = next((index for index in range(place) if joins[index].alias is access.of), None)
            if lower is None or access.of.table == "text":
                continue
            if isinstance(access, p.Ancestors):
                paths = paths_under(
                    access.of.paths, allowed_paths(join), access.or_self and not access.of.is_attribute
                )
            else:
                paths = (
                    children_among(access.of.paths, allowed_paths(join))
                    if isinstance(access, p.Parent)
                    else allowed_paths(join)
                )
            if is_plain(joins[lower]):
                joins[lower] = restricted(joins[lower], paths)
            else:
                tests.append(
                    p.OnPaths(access.of, paths)
                    if on_paths(access.of, paths)
                    else s.IsNull(p.Ref(access.of), True)
                )
            del joins[place]
    return block if len(joins) == len(block.joins) else p.Block(tuple(joins), tuple(tests))
