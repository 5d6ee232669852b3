"""Selectors, which describe an element by a path of steps. The path is matched from the element upwards."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, Protocol, Self, TypeVar

from sgmlstore.extraction.pages.css_classes import classes
from sgmlstore.extraction.pages.page import PageTree
from sgmlstore.extraction.pages.text import label_key
from sgmlstore.extraction.pages.tree import ancestry, siblings
from sgmlstore.storage.elements.tree import Node

ANY = "*"
# Longer elements are not searched for a word: a page of nested ones would be read again and again.
_LONGEST_SEARCHED = 200

Kind = Literal[
    "class", "plain", "bold", "attribute", "nth", "every", "last", "after", "label", "begins", "under",
    "column", "has", "text",
]  # fmt: skip


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def sibling_number(page: PageTree, node: Node, since: str = "", limit: int = -1) -> int:
    """A node's position among the siblings of its name, from 1, or a table cell's column.

    With `since`, counting starts after the last earlier sibling of that name, and stops at `limit`.
    """
    if not since:
        return page.columns.number(node) if node.name in ("td", "th") else page.rank(node)
    count = 1
    for sibling in siblings(node, -1):
        count += sibling.name == node.name
        if sibling.name == since or count == limit:
            break
    return count


def previous(node: Node) -> str:
    """The name and classes of the element just before."""
    return next((".".join((each.name, *classes(each))) for each in siblings(node, -1)), "")


_HOLDS: dict[Kind, Callable[[StepTest, PageTree, Node], bool]] = {
    "class": lambda it, _, node: it.value in classes(node),
    "plain": lambda _, page, node: not (classes(node) if page.is_html else node.attributes),
    "bold": lambda _, page, node: page.is_bold(node),
    "attribute": lambda it, _, node: node.attributes.get(it.key) == it.value,
    "nth": lambda it, page, node: sibling_number(page, node, it.key, it.number + 1) == it.number,
    "every": lambda it, page, node: str(page.rank(node) % max(1, it.number)) == it.value,
    "last": lambda _, __, node: all(sibling.name != node.name for sibling in siblings(node, 1)),
    "after": lambda it, _, node: previous(node) == it.value,
    "label": lambda it, page, node: page.labels.same(page.labels.before(node).text, it.value),
    "begins": lambda it, page, node: page.labels.same(page.labels.leading(node).text, it.value),
    "under": lambda it, page, node: label_key(it.value) in page.headings.above(node),
    "column": lambda it, page, node: page.labels.same(page.columns.header(node), it.value),
    "has": lambda it, _, node: node.last_id - node.id < _LONGEST_SEARCHED and it.value in node.text,
    "text": lambda it, _, node: node.text == it.value,
}


@dataclass(frozen=True, slots=True)
class StepTest:
    kind: Kind
    value: str = ""
    key: str = ""  # the attribute's name; for "nth", the sibling that counting starts from
    number: int = 0

    def holds(self, page: PageTree, node: Node) -> bool:
        return _HOLDS[self.kind](self, page, node)

    def __str__(self) -> str:
        match self.kind:
            case "class":
                return f".{self.value}"
            case "attribute":
                return f"#{self.value}" if self.key == "id" else f"[{self.key}={quoted(self.value)}]"
            case "nth":
                return f"[{self.number} since {self.key}]" if self.key else f"[{self.number}]"
            case "every":
                return f"[{self.number}n+{self.value}]"
            case "plain" | "bold" | "last":
                return f"[{self.kind}]"
            case "after":
                return f"[after {self.value}]" if self.value else "[first child]"
        return f"[{self.kind} {quoted(self.value)}]"


@dataclass(frozen=True, slots=True)
class PathStep:
    names: tuple[str, ...]
    conditions: tuple[StepTest, ...] = ()
    optional: bool = False

    def allows(self, name: str) -> bool:
        return name in self.names or ANY in self.names

    def matches(self, page: PageTree, node: Node) -> bool:
        return self.allows(node.name) and all(condition.holds(page, node) for condition in self.conditions)

    def __str__(self) -> str:
        names = self.names[0] if len(self.names) == 1 else f"({'|'.join(self.names)})"
        return names + "".join(map(str, self.conditions)) + "?" * self.optional


class _Nested(Protocol):
    """An element, or a path of the structure table."""

    @property
    def name(self) -> str: ...
    @property
    def parent(self) -> Self | None: ...


Nested = TypeVar("Nested", bound=_Nested)


@dataclass(frozen=True, slots=True)
class Selector:
    steps: tuple[PathStep, ...]  # the element's own first, then its parent's ...
    within: tuple[PathStep, ...] = ()  # each must match some ancestor
    rooted: bool = False  # the last step must match the record's element, or a sibling in its run
    unless: tuple[Selector, ...] = ()

    def climb(self, start: Nested, accepts: Callable[[PathStep, Nested], bool]) -> Nested | None:
        """The element that the last step matches, if the path matches from `start` upwards."""
        # Optional steps allow several partial matches. Each maps the next node to try to the last one
        # matched.
        ways: dict[Nested | None, Nested | None] = {start: None}
        for step in self.steps:
            taken = {node.parent: node for node in ways if node is not None and accepts(step, node)}
            ways = {**ways, **taken} if step.optional else {**taken}
            if not ways:
                return None
        return next(iter(ways.values()))

    def top(self, page: PageTree, node: Node) -> Node | None:
        """The element that the last step matches, or None if the selector does not match `node`."""
        trail: list[tuple[PathStep, Node]] = []
        top: Node | None = None
        above: Node | None = node
        # Names are cheaper to compare than conditions, so they are all checked first.
        for step in self.steps:
            if step.optional:
                top, trail = self.climb(node, lambda step, each: step.matches(page, each)), []
                break
            if above is None or (above.name not in step.names and ANY not in step.names):
                return None
            if step.conditions:
                trail.append((step, above))
            top, above = above, above.parent
        # Outermost first, because ancestors are tested by class, which is cheaper than finding labels.
        for step, each in reversed(trail):
            for condition in step.conditions:
                if not _HOLDS[condition.kind](condition, page, each):
                    return None
        for step in self.within:
            if not any(step.matches(page, each) for each in ancestry(node.parent)):
                return None
        return None if self.unless and any(other.top(page, node) for other in self.unless) else top

    def without(self, other: Selector) -> Selector:
        return replace(self, unless=(*self.unless, other))

    def find(self, page: PageTree) -> dict[Node, Node]:
        """The matching elements in document order, each with its `top`."""
        nodes = page.named(self.steps[0].names)
        # Most elements of a name fail on a class, or on their parent's name: those are quick to weed out.
        for condition in self.steps[0].conditions[:1]:
            if condition.kind == "class":
                nodes = [node for node in nodes if condition.value in node.attributes.get("class", "")]
        for step in self.steps[1:2]:
            if not step.optional and ANY not in step.names:
                nodes = [node for node in nodes if node.parent and node.parent.name in step.names]
        return {node: top for node in nodes if (top := self.top(page, node))}

    def __str__(self) -> str:
        path = "/".join(map(str, reversed(self.steps)))
        text = "//".join([*map(str, reversed(self.within)), path])
        return " unless ".join([text, *map(str, self.unless)])
