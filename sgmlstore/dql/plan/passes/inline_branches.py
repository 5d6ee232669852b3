"""Where a block starts from a single branch that finds no row twice, join that branch directly.

Its rows then stream, and are not listed first.
"""

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.analysis import block_of, determined, is_plain, uses
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.plan.rewriting import Usage, map_blocks
from sgmlstore.dql.syntax import nodes as s


def inline_branches(select: p.Select, context: Context) -> p.Select:
    return map_blocks(select, _inlined)


def _inlined(block: p.Block, usage: Usage) -> p.Block:
    match block.joins:
        case (p.Join(access=p.Among(branches=(branch,))) as first, *rest) if is_plain(first):
            own = {join.alias for join in branch.joins}
            is_unique = determined(branch.joins, [first.alias]) >= own
            if is_unique and own.isdisjoint([*(join.alias for join in rest), *uses(block) - {first.alias}]):
                start, *more = branch.joins
                joins = (s.changed(start, note=first.note or start.note), *more, *rest)
                return block_of(joins, (*branch.tests, *first.tests, *block.tests))
    return block
