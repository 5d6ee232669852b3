"""Finding where an example's value stands on its page."""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile

from rapidfuzz.fuzz import ratio
from rapidfuzz.process import extractOne

from sgmlstore.errors import ExtractionError
from sgmlstore.extraction.pages.names import TITLES
from sgmlstore.extraction.pages.page import PageNode, PageTree
from sgmlstore.extraction.pages.text import fold, has_words, normalize
from sgmlstore.extraction.pages.tree import ancestry
from sgmlstore.extraction.rules.rule import Given
from sgmlstore.extraction.time_limit import check_time
from sgmlstore.storage.elements.tree import Node
from sgmlstore.text.strings import shortened
from sgmlstore.text.words import is_unspaced

# An occurrence's penalties, in steps through the tree: for being whole text rows but no whole element, part
# of a text, part of a word, within a sentence, invisible on the page, or (a bonus) in a heading.
_RUN, _PART, _WITHIN_WORD, _IN_SENTENCE, _UNSEEN, _TITLE = 2.0, 4.0, 15.0, 2.5, 5.0, -1.0
_ATTRIBUTE = 1.5
_LONGEST_SHOWN = 80


@dataclass(frozen=True, eq=False)
class Occurrence:
    finder: OccurrenceFinder
    node: Node  # the innermost element that holds it, or the one that was picked
    start: int  # in the finder's text; for an attribute, in its folded value
    end: int
    penalty: float
    attribute: str = ""
    picked: bool = False

    @property
    def page(self) -> PageTree:
        return self.finder.page

    @property
    def target(self) -> PageNode:
        return PageNode(self.page, self.node)

    @cached_property
    def holders(self) -> list[Node]:
        """Its element, and the ancestors that have no other text."""
        chain = [self.node]
        extents = self.finder.extents
        while not self.attribute and (up := chain[-1].parent) and extents[up] == extents[self.node]:
            chain.append(up)
        return chain

    @cached_property
    def is_whole(self) -> bool:
        return not self.attribute and self.finder.extents[self.node] == (self.start, self.end)

    @property
    def names_page(self) -> bool:
        """Whether it stands in the one h1 or title of an HTML page."""
        titles = (it for it in ancestry(self.node) if it.name in ("h1", "title"))
        return self.page.is_html and any(len(self.page.named([it.name])) == 1 for it in titles)

    def _source(self) -> str:
        return fold(self.node.attributes[self.attribute]) if self.attribute else self.finder.text

    @cached_property
    def normalized(self) -> str:
        return self._source()[self.start : self.end].replace(" ", "")

    def offset_in(self, holder: Node) -> int:
        """How many normalized characters stand before it in an element, or in its attribute."""
        start = 0 if self.attribute else self.finder.extents[holder][0]
        return self.start - start - self._source().count(" ", start, self.start)

    def overlaps(self, other: Occurrence) -> bool:
        if (self.finder, self.attribute) != (other.finder, other.attribute):
            return False
        return (
            self.start < other.end
            and other.start < self.end
            and (not self.attribute or self.node is other.node)
        )


class OccurrenceFinder:
    """A page's whole text, folded, with the range of it that each element covers."""

    def __init__(self, page: PageTree) -> None:
        self.page = page
        self.extents: dict[Node, tuple[int, int]] = {}
        self._starts: list[int] = []
        self._rows: list[tuple[str, Node]] = []
        parts: list[str] = []
        length = 0
        stack = [(page.root, iter(page.root.content), 0)]
        while stack:
            node, content, first_row = stack[-1]
            item = next(content, None)
            if item is None:
                stack.pop()
                has_text = first_row < len(self._starts)
                self.extents[node] = (self._starts[first_row], length) if has_text else (length, length)
            elif not isinstance(item, str):
                stack.append((item, iter(item.content), len(self._starts)))
            elif folded := fold(item).rstrip():
                self._starts.append(length + len(folded) - len(folded.lstrip()))
                self._rows.append((item, node))
                parts.append(folded)
                length += len(folded)
        self.text = "".join(parts)

    def find(self, given: Given) -> list[Occurrence]:
        """The places where a value may be meant, in document order; an error if there is none."""
        wanted = normalize(given.text or "")
        picked = None if given.offset is None else self.page.by_offset.get(given.offset)
        for flags in (0, re.IGNORECASE) if wanted else ():
            pattern = re.compile(" *".join(map(re.escape, wanted)), flags)
            # If the document was reloaded, the offset may now point elsewhere. The text is then searched for.
            if picked and (found := self._in_element(pattern, picked, given.attribute)):
                return found
            found = [] if given.attribute else self._in_text(pattern, 0, len(self.text))
            found += self._in_attributes(pattern, given.attribute, in_part=not found)
            if found:
                least = min(each.penalty for each in found)
                return sorted(
                    (it for it in found if it.penalty < least + _WITHIN_WORD - _PART),
                    key=lambda it: it.node.id,
                )
        raise ExtractionError(self._missing(given))

    def _in_element(self, pattern: re.Pattern[str], node: Node, attribute: str) -> list[Occurrence]:
        if attribute:
            found = pattern.search(fold(node.attributes.get(attribute, "")))
            return [Occurrence(self, node, *found.span(), 0, attribute, picked=True)] if found else []
        if pattern.fullmatch(self.text, *self.extents[node]):
            return [Occurrence(self, node, *self.extents[node], 0, picked=True)]
        return self._in_text(pattern, *self.extents[node])

    def _in_text(self, pattern: re.Pattern[str], start: int, end: int) -> list[Occurrence]:
        return [self._occurrence(*found.span()) for found in pattern.finditer(self.text, start, end)]

    def _occurrence(self, start: int, end: int) -> Occurrence:
        check_time()
        first = bisect_right(self._starts, start) - 1
        node = next(each for each in ancestry(self._rows[first][1]) if self.extents[each][1] >= end)
        *_, outer = takewhile(lambda each: self.extents[each] == self.extents[node], ancestry(node))
        if self.extents[node] == (start, end):
            penalty = _IN_SENTENCE * (
                self.page.is_html and (self.page.is_in_sentence(outer) or _is_in_listing(outer))
            )
        else:
            penalty = self._penalty_of_part(start, end, node)
        if self.page.is_html and outer.name in ("title", "head", "option", "noscript"):
            penalty += _UNSEEN
        elif any(it and self.page.role(it) in TITLES for it in (node, outer, outer.parent)):
            penalty += _TITLE
        return Occurrence(self, node, start, end, penalty)

    def _penalty_of_part(self, start: int, end: int, node: Node) -> float:
        row_start = self._starts[bisect_right(self._starts, start) - 1]
        next_row = bisect_right(self._starts, end - 1)
        row_end = self._starts[next_row] if next_row < len(self._starts) else len(self.text)
        before = self.text[max(row_start, start - 30) : start]
        after = self.text[end : min(row_end, end + 30)].rstrip()
        if not before and not after:
            # A heading without its permalink sign counts as whole.
            first, last = self.extents[node]
            is_all = last - first < end - start + 4 and not has_words(
                self.text[first:start] + self.text[end:last]
            )
            is_labelled = self.text[max(first, start - 2) : start].rstrip().endswith(":")
            return 0 if is_all else _RUN / 4 if is_labelled else _RUN
        if (before and _joined(self.text, start)) or (after and _joined(self.text, end)):
            return _WITHIN_WORD
        # A value between words, with no punctuation to cut at, is most likely a passing mention.
        bare = before.rstrip()[-1:].isalpha() + after.lstrip()[:1].isalpha()
        return _PART + bare * (_IN_SENTENCE if self.extents[node][1] - self.extents[node][0] > 50 else 1)

    @cached_property
    def _attributes(self) -> list[tuple[Node, str, str]]:
        return [
            (node, name, fold(value))
            for node in self.extents
            for name, value in node.attributes.items()
            if name not in ("class", "style") or not self.page.is_html
        ]

    def _in_attributes(self, pattern: re.Pattern[str], only: str, in_part: bool) -> list[Occurrence]:
        found = []
        for node, name, value in self._attributes:
            if only in ("", name) and (hit := pattern.search(value)):
                whole = hit[0] == value.strip()
                if whole or (in_part and not _joined(value, hit.start()) and not _joined(value, hit.end())):
                    penalty = _ATTRIBUTE + (_UNSEEN + _ATTRIBUTE) * self.page.is_html + _PART * (not whole)
                    found.append(Occurrence(self, node, *hit.span(), penalty, name))
        return found

    def _missing(self, given: Given) -> str:
        wanted = given.text or ""
        short = (it.text for it, (start, end) in self.extents.items() if 0 < end - start < 4 * len(wanted))
        texts = [*short, *(text.strip()[:1000] for text, _ in self._rows)]
        nearest, *_ = extractOne(wanted[:1000], texts, scorer=ratio, processor=str.casefold) or [""]
        advice = f"; the nearest text is {_shown(nearest)}" if nearest else "; it has no text at all"
        return (
            f"field {given.field!r}: {_shown(given.text or '')} is not in {self.page.document.name}{advice}"
        )


def _is_in_listing(node: Node) -> bool:
    """Whether an element is one of the many tokens of highlighted code."""
    around = islice(ancestry(node.parent), 2)
    return any(it.name == "pre" for it in around) and len(node.parent.children if node.parent else ()) > 6


def _joined(text: str, place: int) -> bool:
    """Whether a place lies in the middle of a word or number."""
    if not 0 < place < len(text):
        return False
    left, right = text[place - 1], text[place]
    if is_unspaced(left) or is_unspaced(right):
        return False
    return (left + right).isdigit() or (left + right).replace("_", "a").isalpha()


def _shown(text: str) -> str:
    return repr(shortened(text, _LONGEST_SHOWN))
