"""Moving about in a tree."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from operator import attrgetter

from sgmlstore.storage.elements.tree import Node

by_id = attrgetter("id")


def ancestry(node: Node | None) -> Iterator[Node]:
    """The node, then its ancestors."""
    while node is not None:
        yield node
        node = node.parent


def above(node: Node, levels: int) -> Node | None:
    return next(islice(ancestry(node), levels, None), None)


def up_to(inner: Node, outer: Node) -> list[Node]:
    """`inner` and its ancestors, up to and including `outer`."""
    return [*takewhile(lambda node: node is not outer, ancestry(inner)), outer]


def between(one: Node, later: Node) -> list[Node]:
    """The elements between two siblings."""
    return list(takewhile(lambda node: node.id < later.id, siblings(one, 1)))


def contains(outer: Node, inner: Node) -> bool:
    return outer.id <= inner.id <= outer.last_id


def common_ancestor(one: Node, other: Node) -> Node:
    return next(each for each in ancestry(one) if contains(each, other))


def siblings(node: Node, step: int) -> Iterator[Node]:
    """The elements after a node, or with a step of -1 those before it, nearest first."""
    family = node.parent.children if node.parent else [node]
    place = bisect_left(family, node.id, key=by_id)
    return map(family.__getitem__, range(place + step, len(family) if step > 0 else -1, step))


def text_rows(item: Node | str, holder: Node, backwards: bool = False) -> Iterator[tuple[str, Node]]:
    """The text rows in an item of `holder`'s content, each with the element that it stands in."""
    stack = [(item, holder)]
    while stack:
        item, holder = stack.pop()
        if isinstance(item, str):
            yield item, holder
        else:
            stack += [(inner, item) for inner in (item.content if backwards else reversed(item.content))]


def spaced_text(items: Iterable[Node | str], holder: Node) -> str:
    """The text of part of an element's content, with the space that may stand before it."""
    return "".join(text for item in items for text, _ in text_rows(item, holder))
