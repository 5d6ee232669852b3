"""What several passes do to blocks: visit each with what reads its rows, and invert its joins."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sgmlstore.dql.operands.run import NO_LIMIT, Run
from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.aliases import Alias
from sgmlstore.dql.plan.analysis import (
    block_of,
    conditions_of,
    is_child_step,
    is_plain,
    is_single,
    transform,
    uses,
    without_tests,
)
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.syntax import nodes as s

_SMALL_LIMIT = 200


@dataclass(frozen=True)
class Usage:
    """What is done with a block's rows."""

    readers: tuple[s.Node, ...]
    is_set: bool  # whether a row that comes twice changes nothing
    result: Alias | None = None  # for a branch: the alias that it finds


def map_blocks(plan: s.N, change: Callable[[p.Block, Usage], p.Block]) -> s.N:
    """The plan with each block changed, the innermost first."""

    def branches(blocks: Sequence[p.Block], alias: Alias) -> tuple[p.Block, ...]:
        return tuple(change(block, Usage((p.FirstId((alias,)),), True, alias)) for block in blocks)

    def in_rows(rows: p.Rows, readers: Sequence[s.Node | None], is_set: bool) -> p.Rows:
        every = (*filter(None, readers), *rows.order, *(rows.identity or ()))
        return _with(rows, block=change(rows.block, Usage(every, is_set or rows.identity is not None)))

    def visit(node: s.Node) -> s.Node:
        if isinstance(node, p.Join) and isinstance(node.access, p.Among):
            return _with(node, access=_with(node.access, branches=branches(node.access.branches, node.alias)))
        if isinstance(node, p.IsAmong):
            return _with(node, branches=branches(node.branches, node.alias))
        if isinstance(node, p.Exists | p.Count | p.HasCount):
            return _with(node, block=change(node.block, Usage((), isinstance(node, p.Exists))))
        if isinstance(node, p.EqualAttributes):
            needed = (p.Ref(node.first), p.Ref(node.attribute), *node.added_up)
            return _with(node, block=change(node.block, Usage(needed, False)))
        if isinstance(node, p.First):
            return _with(node, block=change(node.block, Usage((node.value, *node.order), True)))
        if isinstance(node, p.Part):
            readers = (*node.keys, *node.inputs, node.weight, p.FirstId(node.once), *names_of(node.once))
            return _with(
                node, rows=in_rows(node.rows, readers, node.ignores_repeats or counts_by_element(node))
            )
        if isinstance(node, p.Select) and isinstance(node.source, p.Rows):
            return _with(node, source=in_rows(node.source, (*node.columns, *node.order_by), False))
        return node

    return transform(plan, visit)


def _with(node: s.N, **values: object) -> s.N:
    """The same object if nothing differs, so that what is known about it stays."""
    [(name, new)] = values.items()
    old = getattr(node, name)
    if isinstance(new, tuple) and len(new) == len(old) and all(a is b for a, b in zip(old, new, strict=True)):
        return node
    return node if new is old else s.changed(node, **values)


def names_of(aliases: Sequence[Alias]) -> list[s.Node]:
    """An element's attributes have its id, so only their names tell them apart."""
    return [p.NameId(alias) for alias in aliases if alias.is_attribute and len(alias.name_ids) > 1]


def counts_by_element(part: p.Part) -> bool:
    """Whether every row has the elements by which it is counted once."""
    required = {join.alias for join in part.rows.block.joins if not join.optional}
    return bool(part.once) and required.issuperset(part.once)


def map_rows(select: p.Select, change: Callable[[p.Rows], p.Rows]) -> p.Select:
    """The plan with the rows of the query, or those of each of its parts, changed."""
    source = select.source
    if isinstance(source, p.Rows):
        return _with(select, source=change(source))
    parts = tuple(_with(part, rows=change(part.rows)) for part in source.parts)
    return _with(select, source=_with(source, parts=parts))


def inverse(join: p.Join) -> tuple[p.Join, tuple[s.Node, ...]] | None:
    """The join that finds this one's source from its row, with the tests that then make the two agree."""
    access, alias = join.access, join.alias
    if not is_plain(join) or not isinstance(access, p.Step):
        return None
    source = access.of
    if source.table == "document" and isinstance(access, p.Descendants):
        return p.Join(source, p.DocumentOf(alias)), ()
    if isinstance(access, p.TopElement):
        tops = frozenset(path for path in alias.paths if path.parent is None)
        return p.Join(source, p.DocumentOf(alias)), (p.OnPaths(alias, tops),)
    if is_child_step(join):
        return p.Join(source, p.Parent(alias)), ()
    if isinstance(access, p.Descendants):
        return p.Join(source, p.Ancestors(alias, access.or_self)), ()
    if isinstance(access, p.Itself):
        return p.Join(source, p.Itself(alias)), ()
    if isinstance(access, p.Parent):
        return p.Join(source, (p.Attributes if source.is_attribute else p.Children)(alias)), ()
    if isinstance(access, p.Ancestors | p.DocumentOf) and source.table != "text":
        return p.Join(source, p.Descendants(alias, isinstance(access, p.Ancestors) and access.or_self)), ()
    if isinstance(access, p.Climb):
        return p.Join(source, p.Descendants(alias, or_self=True)), (p.Linked(source, alias, access.ends),)
    return None


def line_up(joins: Sequence[p.Join], alias: Alias) -> list[p.Join] | None:
    """The joins from an alias back to the first, if each of them can be inverted."""
    by_alias = {join.alias: join for join in joins}
    line: list[p.Join] = []
    while (join := by_alias.get(alias)) is not None:
        line.append(join)
        if join is joins[0]:
            return line if isinstance(join.access, p.Scan) and is_plain(join) else None
        if inverse(join) is None:
            return None
        assert isinstance(join.access, p.Step)
        alias = join.access.of
    return None


def start_at(block: p.Block, first: p.Join, but: Sequence[s.Node] = ()) -> p.Block:
    """The same rows, found from another alias that has a `line_up`.

    `but` are tests that `first` makes needless.
    """
    line = line_up(block.joins, first.alias)
    assert line is not None
    tests = [test for test in conditions_of(block) if not any(test is each for each in but)]
    waiting = [join for join in block.joins if not any(join is each for each in line)]
    joins = [s.changed(first, tests=())]
    tests += first.tests
    for join in line[:-1]:
        # A test on a single child or attribute can spare the rest of the way up.
        known = {each.alias for each in joins}
        for side in [
            e for e in waiting if is_plain(e) and e.tests and is_single(e) and uses(e.access) <= known
        ]:
            joins.append(side)
            waiting = [each for each in waiting if each is not side]
        turned = inverse(join)
        assert turned is not None
        joins.append(turned[0])
        tests += turned[1]
    return block_of(without_tests([*joins, *waiting]), tests)


def wanted_rows(run: Run, select: p.Select) -> int:
    return min(run.count(select.limit, NO_LIMIT) + run.count(select.offset, 0), NO_LIMIT)


def wants_few_rows(select: p.Select, context: Context) -> bool:
    """Whether a small LIMIT takes the first of the joins' rows."""
    is_cut = select.limit is not None and not select.distinct and isinstance(select.source, p.Rows)
    return is_cut and context.decide(lambda run: wanted_rows(run, select) <= _SMALL_LIMIT)
