"""What can be said of a plan without running it: which aliases it uses, and how many rows a join finds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TypeGuard

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.aliases import Alias
from sgmlstore.dql.resolve.facts import Paths
from sgmlstore.dql.syntax import nodes as s
from sgmlstore.storage.structure import PathNode

_SINGLE = (
    p.Itself,
    p.Parent,
    p.Climb,
    p.DocumentOf,
    p.TopElement,
    p.Deepest,
    p.Computed,
    p.CollectedIds,
    p.ScoreOf,
)


def uses(*nodes: s.Node | None) -> frozenset[Alias]:
    """The aliases that the nodes use and do not join themselves."""
    return frozenset().union(*(_free(node, "_uses") for node in nodes if node is not None))


def reads(*nodes: s.Node) -> frozenset[Alias]:
    """The aliases of which the nodes need more than the id."""
    return frozenset().union(*(_free(node, "_reads") for node in nodes))


def _free(node: s.Node, memo: str) -> frozenset[Alias]:
    if (known := node.__dict__.get(memo)) is None:
        found: set[Alias] = set()
        for part in s.parts_of(node) if memo == "_uses" else _parts_read(node):
            if isinstance(part, Alias):
                found.add(part)
            elif isinstance(part, s.Node):
                found |= _free(part, memo)
        known = node.__dict__[memo] = frozenset(found.difference(_joined_by(node)))
    return known


def _parts_read(node: s.Node) -> Sequence[object]:
    if isinstance(node, p.FirstId | p.CountPresent | p.IdIfMissing | p.Attributes | p.Ancestors | p.IsAmong):
        return ()
    if isinstance(node, p.Matches):
        return (node.alias,) if node.alias.is_attribute else ()
    if isinstance(node, p.Inside):
        return (node.outer,)
    is_about_id = isinstance(node, s.IsNull) or s.is_call(node, "ID")
    return () if is_about_id and isinstance(s.children(node)[0], p.Ref) else s.parts_of(node)


def _joined_by(node: s.Node) -> Iterable[Alias]:
    if isinstance(node, p.Join):
        return (node.alias,)
    if isinstance(node, p.TextWithout):
        return (node.row,)
    inner = node.rows if isinstance(node, p.Part) else node.source if isinstance(node, p.Select) else node
    block = inner if isinstance(inner, p.Block) else getattr(inner, "block", None)
    return (join.alias for join in block.joins) if block else ()


def transform(node: s.N, change: Callable[[s.Node], s.Node]) -> s.N:
    """The plan with each node changed, the lowest first."""

    def visit(each: s.Node) -> s.Node:
        return change(s.map_children(each, visit))

    return visit(node)  # type: ignore[return-value]


def is_plain(join: p.Join) -> bool:
    """Whether it is an inner join of all its rows, so that its tests can stand anywhere after it."""
    return not join.optional and not join.pick


def conditions_of(block: p.Block) -> list[s.Node]:
    """The conditions that every row of a block passes."""
    return [*(test for join in block.joins if is_plain(join) for test in join.tests), *block.tests]


def without_tests(joins: Iterable[p.Join]) -> tuple[p.Join, ...]:
    return tuple(s.changed(join, tests=()) if join.tests and is_plain(join) else join for join in joins)


def block_of(joins: Sequence[p.Join], tests: Iterable[s.Node] = ()) -> p.Block:
    """A block in which each of these tests stands as early as it can, cheap ones first."""
    places = {join.alias: place for place, join in enumerate(joins)}
    added: dict[int, list[s.Node]] = {}
    for test in sorted((part for each in tests for part in s.conjuncts(each)), key=_is_costly):
        place = max((places[alias] for alias in uses(test) if alias in places), default=0)
        added.setdefault(place if joins and is_plain(joins[place]) else -1, []).append(test)
    placed = (
        s.changed(join, tests=(*join.tests, *added[place])) if place in added else join
        for place, join in enumerate(joins)
    )
    return p.Block(tuple(placed), tuple(added.get(-1, ())))


def _is_costly(test: s.Node) -> bool:
    return isinstance(test, p.Exists | p.HasCount | s.Or | s.Not | s.Search)


def on_paths(alias: Alias, paths: Iterable[PathNode]) -> tuple[s.Node, ...]:
    """The test that a row has one of these paths, unless every row with its names has."""
    wanted = frozenset(paths)
    return () if wanted >= alias.namesakes else (p.OnPaths(alias, wanted & alias.namesakes),)


def allowed_paths(join: p.Join) -> Paths:
    return join.alias.paths.intersection(*(test.paths for test in join.tests if _is_path_test(test, join)))


def _is_path_test(test: s.Node, join: p.Join) -> TypeGuard[p.OnPaths]:
    return isinstance(test, p.OnPaths) and test.alias is join.alias


def other_tests(join: p.Join) -> list[s.Node]:
    """Its tests, but for those of its own path."""
    return [test for test in join.tests if not _is_path_test(test, join)]


def restricted(join: p.Join, paths: Iterable[PathNode]) -> p.Join:
    """The join with its rows kept to these paths."""
    tested = (test.paths for test in join.tests if _is_path_test(test, join))
    return s.changed(
        join, tests=(*on_paths(join.alias, frozenset(paths).intersection(*tested)), *other_tests(join))
    )


def is_child_step(join: p.Join) -> bool:
    """Whether its rows are always children or attributes of its source, however they are found."""
    access = join.access
    if (
        isinstance(access, p.Descendants)
        and not access.or_self
        and access.of.table == join.alias.table == "tag"
    ):
        return not access.of.nests and all(path.parent in access.of.paths for path in join.alias.paths)
    return isinstance(access, p.Children | p.Attributes)


def is_single(join: p.Join) -> bool:
    """Whether it finds one row at most."""
    access, alias = join.access, join.alias
    if join.pick or isinstance(access, _SINGLE) or (isinstance(access, p.Listed) and access.column != "ids"):
        return True
    if is_child_step(join):
        return alias.is_only_child or any(
            isinstance(e, p.AtPosition) and e.alias is alias for e in join.tests
        )
    if isinstance(access, p.Ancestors):
        return not alias.nests
    if isinstance(access, p.Descendants) and not access.or_self:
        return has_one_at_most(None if access.of.table == "document" else access.of.paths, alias.paths)
    return False


def has_one_at_most(sources: Paths | None, paths: Paths) -> bool:
    """Whether no element at the source paths, or no document, has two descendants at these paths."""
    reached: set[PathNode | None] = set()
    for path in paths:
        repeats = False
        for step in path.upwards():
            repeats, above = repeats or bool(step.repeated), step.parent
            if above in sources if sources is not None else above is None:
                if repeats or (above or step) in reached:
                    return False
                reached.add(above or step)
    return True


def always_has(sources: Paths, paths: Paths, any_depth: bool) -> bool:
    """Whether every element at the source paths has a child, or a descendant, at one of these paths."""
    having: set[PathNode] = set()
    for path in paths:
        while path.parent and path.is_always_there and path.parent not in having:
            having.add(path := path.parent)
            if not any_depth:
                break
    return bool(having) and sources <= having


def determined(joins: Sequence[p.Join], known: Iterable[Alias]) -> set[Alias]:
    """The aliases that have the same row in any two rows of a block which agree on the known ones."""
    found, own = set(known), {join.alias for join in joins}
    size = -1
    while size < len(found):
        size = len(found)
        for join in reversed(joins):
            if join.alias in found and not join.optional:
                found.update(_sources_determined(join))
        for join in joins:
            needs = uses(join) if join.pick or join.optional else uses(join.access)
            if join.alias not in found and needs & own <= found and is_single(join):
                found.add(join.alias)
    return found


def _sources_determined(join: p.Join) -> Iterator[Alias]:
    access = join.access
    if isinstance(access, p.Children | p.Attributes | p.Itself | p.TopElement) or (
        isinstance(access, p.Descendants) and not access.of.nests
    ):
        yield access.of
    elif isinstance(access, p.Among) and access.within and not access.within.nests:
        yield access.within
    elif isinstance(access, p.Parent) and access.of.is_only_child:
        yield access.of


def fanout(join: p.Join) -> float:
    """About how many rows it looks at for each row before it."""
    access = join.access
    if isinstance(access, p.Among):
        return sum(max(map(fanout, branch.joins), default=1) for branch in access.branches)
    if not isinstance(access, p.Children | p.Descendants | p.Following | p.Preceding):
        return 1
    around = access.within if isinstance(access, p.Following | p.Preceding) else access.of
    count = sum(root.count for root in around.structure.roots) if around.table == "document" else around.count
    return join.alias.count / max(1, count)


def fixed_by(chain: p.Chain, joins: Sequence[p.Join], frame: Alias | None = None) -> set[Alias]:
    """The aliases that a chain's deepest element determines.

    With `frame`, that stands in for a missing chain.
    """
    accesses = {join.alias: join.access for join in joins}
    found = {chain.steps[-1], chain.attribute or chain.steps[-1]}
    for upper, lower in reversed([*pairwise(chain.steps)]):
        if not upper.nests or (lower in found and isinstance(accesses.get(lower), p.Children)):
            found.add(upper)
    first = chain.steps[0]
    if (
        frame
        and first in found
        and accesses.get(first) == p.Children(frame)
        and first.paths.isdisjoint(frame.paths)
    ):
        found.add(frame)
    return found
