"""Stop a seek at the row that is wanted: the nth child that passes, or an only child among many namesakes."""

from __future__ import annotations

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.analysis import is_child_step, is_single, other_tests, restricted
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.plan.rewriting import Usage, map_blocks
from sgmlstore.dql.resolve.facts import paths_under
from sgmlstore.dql.syntax import nodes as s

# Passing over this many rows costs more than seeking the first of them a second time.
_MANY_NAMESAKES = 8


def pick_rows(select: p.Select, context: Context) -> p.Select:
    def picked(block: p.Block, usage: Usage) -> p.Block:
        joins = [new for join in block.joins for new in _by_position(context, join) or [_only(context, join)]]
        return block if joins == [*block.joins] else s.changed(block, joins=tuple(joins))

    return map_blocks(select, picked)


def _only(context: Context, join: p.Join) -> p.Join:
    access = join.access
    if join.pick or not isinstance(access, p.Children | p.Descendants) or context.abilities.is_distributed:
        return join
    if join.alias.scanned <= _MANY_NAMESAKES * access.of.count and not context.ignores_cost:
        return join
    if not all(isinstance(test, p.AtPosition | p.Linked) for test in other_tests(join)) or not is_single(
        join
    ):
        return join
    below = sum(path.count for path in paths_under(join.alias.namesakes, access.of.paths))
    if not context.pays(below > _MANY_NAMESAKES * access.of.count):
        return join
    # It is single only among its own paths, which a later join might otherwise have seen to.
    return s.changed(restricted(join, join.alias.paths), pick=1)


def _by_position(context: Context, join: p.Join) -> list[p.Join] | None:
    """In place of counting each element's siblings, count once for each parent."""
    test = next((each for each in join.tests if isinstance(each, p.HasCount)), None)
    if test is None or join.pick or len(test.block.joins) != 2:
        return None
    parent, siblings = test.block.joins
    if parent.access != p.Parent(join.alias) or any(path.parent is None for path in join.alias.paths):
        return None
    access, index = join.access, (test.count + 1) * (1 if isinstance(siblings.access, p.Preceding) else -1)
    filters = tuple(each for each in siblings.tests if not isinstance(each, p.ChildOf))
    others = tuple(each for each in join.tests if each is not test)
    if isinstance(access, p.Step) and is_child_step(join):
        nth = p.Join(siblings.alias, p.Children(access.of), filters, join.optional, index)
        return [nth, p.Join(join.alias, p.Itself(nth.alias), others, join.optional)]
    if not isinstance(access, p.Scan | p.Descendants) or getattr(access, "or_self", False):
        return None
    if not context.pays(2 * parent.alias.scanned < join.alias.count):
        return None
    parents = p.Join(
        parent.alias, access if isinstance(access, p.Scan) else p.Descendants(access.of, or_self=True)
    )
    nth = p.Join(siblings.alias, p.Children(parent.alias), filters, pick=index)
    branch = p.Block((parents, nth, p.Join(join.alias, p.Itself(nth.alias))))
    return [p.Join(join.alias, p.Among((branch,)), others, join.optional)]
