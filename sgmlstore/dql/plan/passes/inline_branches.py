"""Do not list a seek's rows first where they can stand in the joins themselves, and so stream."""

from __future__ import annotations

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.aliases import Alias
from sgmlstore.dql.plan.analysis import block_of, determined, is_plain, transform, uses
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.plan.rewriting import Usage, map_blocks
from sgmlstore.dql.syntax import nodes as s

# An element with no more words than this seldom has a word twice.
_SMALL = 50


def inline_branches(select: p.Select, context: Context) -> p.Select:
    def flattened(node: s.Node) -> s.Node:
        if isinstance(node, p.Among | p.IsAmong) and any(
            _passes_through(context, each) for each in node.branches
        ):
            return s.changed(
                node, branches=tuple(part for each in node.branches for part in _distributed(context, each))
            )
        return node

    return map_blocks(transform(select, flattened), _inlined)


def _passes_through(context: Context, block: p.Block) -> bool:
    """Whether a branch starts from elements that are seldom found twice, and cheap to test if they are."""
    first = block.joins[0]
    if not isinstance(first.access, p.Among) or not is_plain(first):
        return False
    is_sought = all(
        isinstance(each.joins[0].access, p.WordSeek | p.ValueSeek | p.HiddenScan)
        for each in first.access.branches
    )
    is_direct = all(len(each.joins) <= 2 for each in first.access.branches)
    reads_text = first.alias.has_long and any(isinstance(each, s.Predicate) for each in s.walk(*first.tests))
    is_last = len(block.joins) == 1
    is_cheap = is_last or (first.alias.average_words <= _SMALL and len(block.joins) <= 3 and not block.tests)
    return (
        is_sought
        and is_direct
        and context.pays(is_cheap and not reads_text)
        and not any(_clashes(each, block) for each in first.access.branches)
    )


def _distributed(context: Context, block: p.Block) -> list[p.Block]:
    access = block.joins[0].access
    if not _passes_through(context, block) or not isinstance(access, p.Among):
        return [block]
    return [_spliced(branch, block) for branch in access.branches]


def _clashes(branch: p.Block, block: p.Block) -> bool:
    own: set[Alias] = {join.alias for join in branch.joins} - {block.joins[0].alias}
    return not own.isdisjoint([*(join.alias for join in block.joins), *uses(block)])


def _spliced(branch: p.Block, block: p.Block) -> p.Block:
    (start, *more), (first, *rest) = branch.joins, block.joins
    joins = (s.changed(start, note=first.note or start.note), *more, *rest)
    return block_of(joins, (*branch.tests, *first.tests, *block.tests))


def _inlined(block: p.Block, usage: Usage) -> p.Block:
    """A single branch that finds no row twice."""
    first = block.joins[0] if block.joins else None
    if (
        first is None
        or not isinstance(first.access, p.Among)
        or not is_plain(first)
        or len(first.access.branches) > 1
    ):
        return block
    [branch] = first.access.branches
    is_unique = determined(branch.joins, [first.alias]).issuperset(join.alias for join in branch.joins)
    return _spliced(branch, block) if is_unique and not _clashes(branch, block) else block
