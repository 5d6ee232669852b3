"""Which part of a selected element is the value."""

import re
from dataclasses import dataclass
from itertools import islice

from sgmlstore.extraction.pages.page import PageTree
from sgmlstore.extraction.pages.tree import spaced_text
from sgmlstore.extraction.rules.selectors import PathStep, quoted
from sgmlstore.storage.elements.tree import Node
from sgmlstore.text.strings import collapse

LAST = -1
_NUMBER = re.compile(r"\d+(?:[.,/]\d+)*")


def _ordinal(nth: int) -> str:
    return "" if nth == 1 else "the last " if nth == LAST else f"no. {nth} of "


@dataclass(frozen=True, slots=True)
class Delimiter:
    """The nth, or the LAST, occurrence of `text` in a longer text."""

    text: str
    nth: int = 1

    def split(self, whole: str) -> tuple[str, str] | None:
        if self.nth == LAST:
            before, found, after = whole.rpartition(self.text)
            return (before, after) if found else None
        *parts, after = whole.split(self.text, self.nth)
        return (self.text.join(parts), after) if len(parts) == self.nth else None

    def __str__(self) -> str:
        return _ordinal(self.nth) + quoted(self.text)


@dataclass(frozen=True, slots=True)
class Cut:
    """Takes an element's text or attribute, and trims it at the delimiters `after` and `before`."""

    attribute: str = ""
    following: bool = False  # take the content after the element, and not in it
    until: tuple[PathStep, ...] = ()  # stop at an element that matches one of these steps
    until_nth: int = 1  # stop at the nth such element, or the LAST
    after: Delimiter | None = None
    after_optional: bool = False
    before: Delimiter | None = None
    number: bool = False

    def holder(self, node: Node) -> Node:
        """The element that the value stands in."""
        return node.parent if self.following and node.parent else node

    def source_text(self, page: PageTree, node: Node) -> str:
        """The text before it is trimmed at the delimiters."""
        if self.attribute:
            return collapse(node.attributes.get(self.attribute, ""))
        if not (self.following or self.until):
            return node.text
        holder = self.holder(node)
        content = holder.content
        start = page.place(node) + 1 if self.following else 0
        stops = (
            place
            for place in range(start, len(content))
            if not isinstance(item := content[place], str)
            and any(it.matches(page, item) for it in self.until)
        )
        chosen = list(stops)[-1:] if self.until_nth == LAST else islice(stops, self.until_nth - 1, None)
        return spaced_text(content[start : next(iter(chosen), None)], holder).strip()

    def trim(self, text: str) -> str | None:
        if self.after:
            parts = self.after.split(text)
            text = parts[1].lstrip() if parts else text if self.after_optional else ""
        if self.before and (parts := self.before.split(text)):
            text = parts[0].rstrip()
        if self.number:
            return found[0] if (found := _NUMBER.search(text)) else None
        return text or None

    def value(self, page: PageTree, node: Node) -> str | None:
        return self.trim(self.source_text(page, node))

    def __str__(self) -> str:
        stops = " or ".join(map(str, self.until))
        parts = [
            self.attribute and f"its attribute {self.attribute}",
            self.following and "what follows it",
            stops and f"up to {_ordinal(self.until_nth)}{stops}",
            self.after and f"after {self.after}" + " if that is there" * self.after_optional,
            self.before and f"before {self.before}",
            self.number and "the first number",
        ]
        return ", ".join(part for part in parts if part)
