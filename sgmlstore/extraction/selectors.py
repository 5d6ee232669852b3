"""Descriptions of elements: a path of steps, read from the element upwards."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol, Self, TypeVar

from sgmlstore.extraction.page import Page, classes, siblings, upwards
from sgmlstore.extraction.spelling import label_key
from sgmlstore.storage.tree import Node

ANY = "*"
# Longer elements are not searched for a word: a page of nested ones would be read again and again.
_LONGEST_SEARCHED = 200

Kind = Literal[
    "class", "plain", "attribute", "nth", "last", "after", "label", "begins", "under", "column", "has", "text"
]


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def position(node: Node, since: str = "", limit: int = -1) -> int:
    """Among the siblings of its name, from 1, counted from the last one named `since`, up to `limit`."""
    count = 1
    for sibling in siblings(node, -1):
        if sibling.name == node.name:
            count += 1
        if sibling.name == since or count == limit:
            break
    return count


def previous(node: Node) -> str:
    """The name and classes of the element just before."""
    return next((".".join((each.name, *classes(each))) for each in siblings(node, -1)), "")


def is_plain(page: Page, node: Node) -> bool:
    return not (classes(node) if page.is_html else node.attributes)


_HOLDS: dict[Kind, Callable[[Condition, Page, Node], bool]] = {
    "class": lambda it, _, node: it.value in classes(node),
    "plain": lambda _, page, node: is_plain(page, node),
    "attribute": lambda it, _, node: node.attributes.get(it.key) == it.value,
    "nth": lambda it, _, node: position(node, it.key, it.number + 1) == it.number,
    "last": lambda _, __, node: all(sibling.name != node.name for sibling in siblings(node, 1)),
    "after": lambda it, _, node: previous(node) == it.value,
    "label": lambda it, page, node: label_key(page.label(node).text) == label_key(it.value),
    "begins": lambda it, page, node: label_key(page.lead(node).text) == label_key(it.value),
    "under": lambda it, page, node: label_key(it.value) in page.outline(node),
    "column": lambda it, page, node: label_key(page.column(node)) == label_key(it.value),
    "has": lambda it, _, node: node.last_id - node.id < _LONGEST_SEARCHED and it.value in node.text,
    "text": lambda it, _, node: node.text == it.value,
}


@dataclass(frozen=True, slots=True)
class Condition:
    kind: Kind
    value: str = ""
    key: str = ""  # the attribute's name; for "nth", the sibling that counting starts from
    number: int = 0

    def holds(self, page: Page, node: Node) -> bool:
        return _HOLDS[self.kind](self, page, node)

    def __str__(self) -> str:
        match self.kind:
            case "class":
                return f".{self.value}"
            case "attribute":
                return f"#{self.value}" if self.key == "id" else f"[{self.key}={quoted(self.value)}]"
            case "nth":
                return f"[{self.number} since {self.key}]" if self.key else f"[{self.number}]"
            case "plain" | "last":
                return f"[{self.kind}]"
            case "after":
                return f"[after {self.value}]" if self.value else "[first child]"
        return f"[{self.kind} {quoted(self.value)}]"


@dataclass(frozen=True, slots=True)
class Step:
    names: tuple[str, ...]
    conditions: tuple[Condition, ...] = ()
    optional: bool = False

    def allows(self, name: str) -> bool:
        return name in self.names or ANY in self.names

    def meets(self, page: Page, node: Node) -> bool:
        return all(condition.holds(page, node) for condition in self.conditions)

    def matches(self, page: Page, node: Node) -> bool:
        return self.allows(node.name) and self.meets(page, node)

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
    steps: tuple[Step, ...]  # the element's own first, then its parent's ...
    within: tuple[Step, ...] = ()  # each matches some element around it
    rooted: bool = False  # the last step is the record's own element, or one of its run of siblings
    unless: tuple[Selector, ...] = ()

    def trace(self, start: Nested) -> list[tuple[Step, Nested]]:
        """Each step with what it falls on, going by names alone; empty if they do not fit."""
        trail: list[tuple[Step, Nested]] = []
        node: Nested | None = start
        for step in self.steps:
            if node is not None and step.allows(node.name):
                trail.append((step, node))
                node = node.parent
            elif not step.optional:
                return []
        return trail

    def top(self, page: Page, node: Node) -> Node | None:
        """If the element matches, the one that the last step falls on."""
        trail = self.trace(node)
        if not trail or not all(step.meets(page, each) for step, each in trail if step.conditions):
            return None
        for step in self.within:
            if not any(step.allows(each.name) and step.meets(page, each) for each in upwards(node.parent)):
                return None
        return None if any(other.top(page, node) for other in self.unless) else trail[-1][1]

    def find(self, page: Page) -> dict[Node, Node]:
        """The matching elements in document order, each with its `top`."""
        return {node: top for node in page.named(self.steps[0].names) if (top := self.top(page, node))}

    def __str__(self) -> str:
        path = "/".join(map(str, reversed(self.steps)))
        text = "//".join([*map(str, reversed(self.within)), path])
        return " unless ".join([text, *map(str, self.unless)])
