"""What the structure says about each kind of document. Documents of a kind have the same top element."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Set
from itertools import takewhile
from typing import NamedTuple, TypeAlias

from sgmlstore.storage.structure import PathNode, Structure, enclosing

Paths: TypeAlias = frozenset[PathNode]


class PathCounts(NamedTuple):
    elements: int
    repeated: int  # how many come after a sibling of their name


# The present counts at each path, by id, for the paths with these name ids. Those in a Structure may be old.
Counts: TypeAlias = Callable[[Collection[int]], Mapping[int, PathCounts]]


def paths_under(candidates: Iterable[PathNode], above: Set[PathNode], or_self: bool = False) -> Paths:
    """The candidates that lie under one of the paths `above`."""
    reaches: dict[PathNode | None, bool] = {None: False}
    found = []
    for candidate in candidates:
        node, trail = candidate if or_self else candidate.parent, []
        while node is not None and node not in reaches and node not in above:
            trail.append(node)
            node = node.parent
        verdict = reaches.get(node, True)
        for passed in trail:
            reaches[passed] = verdict
        if verdict:
            found.append(candidate)
    return frozenset(found)


def children_among(candidates: Iterable[PathNode], parents: Set[PathNode]) -> Paths:
    return frozenset(path for path in candidates if path.parent in parents)


def parents_of(paths: Iterable[PathNode]) -> Paths:
    return frozenset(path.parent for path in paths if path.parent)


class Facts:
    def __init__(self, structure: Structure) -> None:
        self.structure = structure
        self._tops: dict[PathNode, PathNode] = {}
        self._pairs: dict[str, tuple[set[tuple[PathNode, str]], set[tuple[PathNode, str]]]] = {}
        self._holders: dict[frozenset[str], frozenset[tuple[PathNode, str]]] = {}

    def named(self, names: Iterable[str], attributes: bool = False) -> list[PathNode]:
        stored = self.structure.attributes if attributes else self.structure.elements
        return [path for name in names for path in stored[name]]

    def kind(self, path: PathNode) -> PathNode:
        """The path of the top element."""
        if not self._tops:
            tops: dict[PathNode, PathNode] = {}
            for each in self.structure.nodes.values():  # parents come first
                tops[each] = tops[each.parent] if each.parent else each
            self._tops = tops
        return self._tops[path]

    def in_kinds(self, candidates: Iterable[PathNode], of: Iterable[PathNode]) -> Paths:
        kinds = set(map(self.kind, of))
        return frozenset(path for path in candidates if self.kind(path) in kinds)

    def repeats(self, path: PathNode) -> bool:
        """Whether some element with its parent's name has two children of its name."""
        return self._has(path, 0)

    def has_text(self, path: PathNode) -> bool:
        """Whether some such child has text of its own."""
        return self._has(path, 1)

    def is_label(self, path: PathNode) -> bool:
        return self.has_text(path) and not self.repeats(path)

    def _has(self, path: PathNode, fact: int) -> bool:
        if path.name not in self._pairs:
            keys = {
                each: (self.kind(each), each.parent.name) for each in self.named([path.name]) if each.parent
            }
            self._pairs[path.name] = (
                {key for each, key in keys.items() if each.repeated},
                {key for each, key in keys.items() if each.with_text},
            )
        return path.parent is not None and (self.kind(path), path.parent.name) in self._pairs[path.name][fact]

    def holders(self, names: frozenset[str]) -> frozenset[tuple[PathNode, str]]:
        """The kinds and names of the elements that can hold one of these names."""
        if names not in self._holders:
            self._holders[names] = frozenset(
                (self.kind(path), path.name) for path in enclosing(self.named(names))
            )
        return self._holders[names]

    def stands_for_parent(self, path: PathNode, is_child_step: bool) -> bool:
        return self.has_text(path) and (is_child_step or not self.repeats(path))

    def climbs(
        self, starts: Iterable[PathNode], is_child_step: bool, names: frozenset[str]
    ) -> dict[PathNode, PathNode]:
        """For each start, the lowest path at or above it that is or can hold one of the names."""
        holders, ends = self.holders(names), {}
        for start in starts:
            kind = self.kind(start)
            end = start.parent if self.stands_for_parent(start, is_child_step) else start
            while end is not None and end.name not in names and (kind, end.name) not in holders:
                end = end.parent
            if end is not None:
                ends[start] = end
        return ends

    def fields(
        self, owners: Paths, names: frozenset[str], counts: Counts
    ) -> frozenset[tuple[PathNode, PathNode]]:
        """The paths at which one of the names is a field of one of the owners, each with that owner."""
        owner_names = {path.name for path in owners}
        routes: dict[tuple[PathNode, tuple[str, ...]], list[tuple[PathNode, PathNode]]] = {}
        named = self.in_kinds(self.named(names), owners)
        for path in filter(self.has_text, named):
            route: tuple[str, ...] = (path.name,)
            for step in takewhile(lambda each: not self.repeats(each), path.upwards()):
                if (owner := step.parent) is not None:
                    route = (owner.name, *route)
                    if owner.name in owner_names:
                        routes.setdefault((self.kind(path), route), []).append((path, owner))
        if not routes:
            return frozenset()
        count = counts({path.name_id for path in (*named, *owners)})
        totals: Counter[tuple[PathNode, str]] = Counter()
        for path in self.named({route[0] for _, route in routes}):
            totals[self.kind(path), path.name] += count[path.id].elements
        # Where many of a name follow one another, it is running text: an abstract's p is not the article's p.
        excess: Counter[tuple[PathNode, str]] = Counter()
        for path in named:
            excess[self.kind(path), path.name] += 4 * count[path.id].repeated - count[path.id].elements
        shortest: dict[tuple[PathNode, str], int] = {}
        found = []
        for (kind, steps), pairs in sorted(routes.items(), key=lambda item: len(item[0][1])):
            is_usual = 2 * sum(count[path.id].elements for path, _ in pairs) > totals[kind, steps[0]]
            if len(steps) > 2 and excess[kind, steps[-1]] > 0:
                continue
            if is_usual and shortest.setdefault((kind, steps[0]), len(steps)) == len(steps):
                found += [pair for pair in pairs if pair[1] in owners]
        return frozenset(found)
