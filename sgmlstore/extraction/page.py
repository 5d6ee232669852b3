"""A document's tree, and what a reader sees around an element: its label, its headings, its column."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from enum import IntEnum
from functools import cached_property, lru_cache
from itertools import chain, islice, takewhile
from typing import NamedTuple

from sgmlstore.extraction.grid import columns_of
from sgmlstore.extraction.spelling import LONGEST_LABEL, has_words, is_prose, label_key, label_text
from sgmlstore.extraction.time_limit import check_time
from sgmlstore.extraction.walking import (
    by_id,
    contains,
    pieces,
    siblings,
    upwards,
)
from sgmlstore.storage.documents import DocumentInfo
from sgmlstore.storage.tree import Node
from sgmlstore.text.runs import BLOCK_ELEMENTS

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
TITLES = frozenset({*HEADINGS, "title", "caption", "legend", "summary", "head", "heading"})
CELLS = frozenset({"td", "th", "entry", "cell"})
LINE = "line()"  # the name of a node that stands for a line; no element can have it
ROWS = frozenset({"li", "tr", "dt", LINE})
PARAGRAPHS = frozenset({"p", "para", "simpara", "pre", "blockquote"})

# Classes that say where an element stands or how it is lit, and nothing of what it is.
_STATE = re.compile(
    r"(?:(?:.*[-_])?(?:row|item|tr|li|is|child|post)[-_]?)?"
    r"(?:odd|even|alt|alternate|first|last|active|selected|current|highlight(?:ed)?)"
    r"(?:[-_]?(?:row|item|child|color|\d))*|row[-_]?(?:\d+|color\d*)|.*[-_](?:odd|even)",
    re.IGNORECASE,
)
_COLON = re.compile("[:：]")
_LABELLING = frozenset({"th", "dt", "b", "strong", "label", "term", *TITLES})
_LABELLING_CLASS = re.compile("label|key|caption", re.IGNORECASE)
_LISTS = frozenset({"table", "thead", "tbody", "ul", "ol", "dl"})
_FARTHEST_LABEL = 12
_MOST_DEFINITIONS = 50
_WRAPPING = 40  # ids
_DEEPEST_OUTLINE = 6  # headings kept at either end
_LONGEST_SENTENCE = 40  # items of content


@lru_cache(maxsize=1 << 12)
def _classes(attribute: str) -> tuple[str, ...]:
    return tuple(name for name in attribute.split() if not _STATE.fullmatch(name))


def classes(node: Node) -> tuple[str, ...]:
    return _classes(node.attributes.get("class", ""))


def is_bold(node: Node) -> bool:
    """Whether an element has text, and all of it is set off as headers are."""
    outside = node.parent
    holders = (takewhile(lambda it: it is not outside, upwards(holder)) for _, holder in pieces(node, node))
    return all(any(it.name in ("b", "strong", "th") for it in around) for around in holders) and bool(
        node.text
    )


def is_in_sentence(node: Node) -> bool:
    around = (
        node.parent.content[:_LONGEST_SENTENCE] if node.parent and node.name not in BLOCK_ELEMENTS else ()
    )
    return any(isinstance(item, str) and is_prose(item) for item in around)


class Grade(IntEnum):
    """How much some words look like a label."""

    STRAY = 0  # they just stand there
    APART = 1  # they have an element to themselves, unlike the value's
    MARKED = 2  # by a colon, or by an element such as th


class Label(NamedTuple):
    text: str
    grade: Grade = Grade.STRAY
    up: int = 0  # it stands beside the element this many levels above the value's


def _is_marked(holder: Node, top: Node) -> bool:
    around = takewhile(lambda node: node is not top, upwards(holder))
    return any(
        it.name in _LABELLING or _LABELLING_CLASS.search(it.attributes.get("class", "")) for it in around
    )


class _Heading(NamedTuple):
    name: str
    scope: Node
    key: str
    text: str


def _is_one_phrase(node: Node) -> bool:
    return node.last_id - node.id < 16 and len(node.text) <= LONGEST_LABEL and node.name not in _LISTS


class Page:
    """`stored` has the ids in the store of a tree that was numbered anew."""

    def __init__(
        self, document: DocumentInfo, root: Node, stored: Mapping[Node, range] | None = None
    ) -> None:
        check_time()
        self.document = document
        self.root = root
        self._stored = stored
        self.is_html = document.is_html
        self._named: dict[str, list[Node]] = defaultdict(list)
        self._places: dict[Node, dict[Node | str, int]] = {}
        self._ranks: dict[Node, int] = {}
        self._columns: dict[Node, int] = {}
        self._headers: dict[Node, dict[int, str]] = {}
        self._header_cells: set[Node] = set()
        self._labels: dict[Node, Label] = {}
        stack = [root]
        while stack:
            node = stack.pop()
            self._named[node.name].append(node)
            if node.children:
                stack += node.children[::-1]

    def named(self, names: Collection[str]) -> list[Node]:
        """The elements with these names, in document order."""
        check_time()
        lists = [self._named[name] for name in names if name in self._named]
        return lists[0] if len(lists) == 1 else sorted(chain(*lists), key=by_id)

    def elements(self) -> Iterator[Node]:
        return (node for nodes in self._named.values() for node in nodes)

    def stored_ids(self, node: Node) -> range:
        """The ids that an element spans in the store. A node that is none has those of the one around it."""
        return self._stored[node] if self._stored else range(node.id, node.last_id + 1)

    def dismantle(self) -> None:
        """Let the tree be freed at once. Left to the cycle collector, that takes as long as all the rest."""
        for node in self.elements():
            node.parent = None

    def place(self, node: Node) -> int:
        """Where a node stands in its parent's content."""
        if node.parent is None:
            return 0
        if node.parent not in self._places:
            self._places[node.parent] = {item: place for place, item in enumerate(node.parent.content)}
        return self._places[node.parent][node]

    def rank(self, node: Node) -> int:
        """Where a node stands among the siblings of its name, from 1."""
        if node.parent and node not in self._ranks:
            alike = (child for child in node.parent.children if child.name == node.name)
            self._ranks |= {child: rank for rank, child in enumerate(alike, 1)}
        return self._ranks.get(node, 1)

    def label(self, node: Node) -> Label:
        """The words that stand just before an element."""
        if node not in self._labels:
            self._labels[node] = self._find_label(node)
        return self._labels[node]

    def _find_label(self, node: Node) -> Label:
        colon = False
        for up, beside in enumerate(islice(upwards(node), _FARTHEST_LABEL)):
            if (parent := beside.parent) is None:
                break
            # A term labels all of its definitions.
            more = takewhile(lambda it: it.name == "dd", siblings(beside, -1)) if beside.name == "dd" else ()
            place = self.place([beside, *islice(more, _MOST_DEFINITIONS)][-1])
            for item in reversed(parent.content[max(0, place - _FARTHEST_LABEL) : place]):
                for text, holder in pieces(item, parent, backwards=True):
                    colon = colon or text.endswith((":", "："))
                    if not has_words(text):
                        continue
                    grade = Grade.MARKED if colon else Grade.STRAY
                    if not isinstance(item, str) and _is_one_phrase(item):
                        text = item.text
                        unlike = item.name in CELLS or (item.name, classes(item)) != (
                            beside.name,
                            classes(beside),
                        )
                        grade = Grade.MARKED if colon or _is_marked(holder, parent) else Grade(unlike)
                    return Label(label_text(text[-LONGEST_LABEL:]), grade, up)
        return Label("")

    def lead(self, node: Node) -> Label:
        """The words that an element begins with, up to a colon."""
        for text, holder in pieces(node, node):
            if has_words(text):
                words, *rest = _COLON.split(text[:LONGEST_LABEL], maxsplit=1)
                marked = rest or _is_marked(holder, node.parent or node)
                return Label(label_text(words), Grade.MARKED if marked else Grade.STRAY)
        return Label("")

    def column_number(self, cell: Node) -> int:
        """From 1; 0 outside a table."""
        part = cell.parent and cell.parent.parent
        if part and cell not in self._columns:
            self._columns |= columns_of(part.children)
        return self._columns.get(cell, 0)

    def column(self, cell: Node) -> str:
        """The header of a table cell's column."""
        part = cell.parent and cell.parent.parent
        if part is None:
            return ""
        if part not in self._headers:
            head = next(
                (it for it in islice(siblings(part, -1), 3) if it.name == "thead" and it.children), None
            )
            cells = (head or part).children[0].children
            is_header = head or all(it.name == "th" for it in cells)
            self._headers[part] = {
                self.column_number(it): label_text(it.text)
                for it in cells
                if is_header and "colspan" not in it.attributes
            }
            self._header_cells.update(cells if is_header else ())
        return "" if cell in self._header_cells else self._headers[part].get(self.column_number(cell), "")

    @cached_property
    def _outlines(self) -> tuple[list[int], list[list[_Heading]]]:
        starts, outlines = [0], [list[_Heading]()]
        for node in self.named(HEADINGS):
            text = label_text(node.text)
            # It heads the first element around it that is more than a wrapper.
            most = node.last_id - node.id + _WRAPPING
            wider = (
                it for it in upwards(node) if it.last_id - it.id > most or len(it.text) > len(node.text) + 9
            )
            scope = next(wider, self.root)
            before = [it for it in outlines[-1] if it.scope.last_id > node.id]
            del before[_DEEPEST_OUTLINE:-_DEEPEST_OUTLINE]
            kept = [it for it in before if it.name < node.name or not contains(scope, it.scope)]
            starts.append(node.id)
            outlines.append([*kept, _Heading(node.name, scope, label_key(text), text)])
        return starts, outlines

    def outline(self, node: Node) -> dict[str, str]:
        """The headings that an element stands under, outermost first, by their keys."""
        starts, outlines = self._outlines
        found = outlines[bisect_left(starts, node.id + 1) - 1]
        found = found[:-1] if node.name in HEADINGS else found
        return {it.key: it.text for it in found if contains(it.scope, node)}


class Spot(NamedTuple):
    page: Page
    node: Node
