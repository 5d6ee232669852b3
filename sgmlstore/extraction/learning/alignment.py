"""Merging the paths of the examples' elements into one, by sequence alignment (dynamic programming)."""

from collections.abc import Sequence
from dataclasses import dataclass

from sgmlstore.extraction.pages.css_classes import classes
from sgmlstore.extraction.rules.selectors import ANY, PathStep
from sgmlstore.storage.elements.tree import Node

_MATCH, _SAME_CLASSES, _SKIP, _REPLACE = 1.0, 0.25, -1.0, -1.5
_INTERCHANGEABLE = {"ul": ("ol", "ul"), "ol": ("ol", "ul")}
DEEPEST = 40  # steps above this many say nothing more about an element

Key = tuple[str, tuple[str, ...]]


@dataclass(frozen=True, slots=True)
class Level:
    """One step of the merged path, and the element that each path has there."""

    step: PathStep
    nodes: tuple[Node | None, ...]


def path_of(node: Node, top: Node | None = None) -> list[Node]:
    """The node and its ancestors, up to `top` or at most DEEPEST of them."""
    path = [node]
    while node is not top and node.parent is not None and len(path) < DEEPEST:
        node = node.parent
        path.append(node)
    return path


def keys_of(path: Sequence[Node]) -> tuple[Key, ...]:
    return tuple((_INTERCHANGEABLE.get(node.name, (node.name,))[0], classes(node)) for node in path)


def _score(one: Key, other: Key) -> float:
    return _REPLACE if one[0] != other[0] else _MATCH + _SAME_CLASSES * (one[1] == other[1])


def _pair_up(
    one: tuple[Key, ...], other: tuple[Key, ...]
) -> tuple[float, list[tuple[int | None, int | None]]]:
    """The best score, and which steps it pairs. The two elements themselves are always paired."""
    rows, columns = len(one), len(other)
    best = [[_SKIP * (rows - i + columns - j) for j in range(columns + 1)] for i in range(rows + 1)]
    for i in reversed(range(1, rows)):
        for j in reversed(range(1, columns)):
            paired = best[i + 1][j + 1] + _score(one[i], other[j])
            best[i][j] = max(paired, best[i + 1][j] + _SKIP, best[i][j + 1] + _SKIP)
    pairs: list[tuple[int | None, int | None]] = [(0, 0)]
    i = j = 1
    while i < rows or j < columns:
        if i < rows and j < columns and best[i][j] == best[i + 1][j + 1] + _score(one[i], other[j]):
            pairs.append((i, j))
            i, j = i + 1, j + 1
        elif i < rows and best[i][j] == best[i + 1][j] + _SKIP:
            pairs.append((i, None))
            i += 1
        else:
            pairs.append((None, j))
            j += 1
    return best[1][1] + _score(one[0], other[0]), pairs


def difference(one: tuple[Key, ...], other: tuple[Key, ...]) -> float:
    """0 for paths of the same names and classes; about 1.6 for each step that only one has."""
    if one == other:
        return 0.0
    return (_MATCH + _SAME_CLASSES) * (len(one) + len(other)) / 2 - _pair_up(one, other)[0]


def align(paths: Sequence[Sequence[Node]]) -> list[Level]:
    """A step that only some paths have is optional; one whose name differs is a wildcard."""
    merged: list[list[Node | None]] = [[node] for node in paths[0]]
    for count, path in enumerate(paths[1:], 1):
        so_far = [next(filter(None, nodes)) for nodes in merged]
        absent: list[Node | None] = [None] * count
        merged = [
            [*(absent if i is None else merged[i]), None if j is None else path[j]]
            for i, j in _pair_up(keys_of(so_far), keys_of(path))[1]
        ]
    return [Level(_step(nodes, is_first=not place), tuple(nodes)) for place, nodes in enumerate(merged)]


def _step(nodes: Sequence[Node | None], is_first: bool) -> PathStep:
    families = {_INTERCHANGEABLE.get(node.name, (node.name,)) for node in nodes if node}
    names = tuple(sorted(name for family in families for name in family))
    optional = None in nodes
    return PathStep(names if is_first or optional or len(families) == 1 else (ANY,), optional=optional)
