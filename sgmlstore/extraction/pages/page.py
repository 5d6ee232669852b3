"""A document's tree, and what a reader sees around an element: its label, its headings, its column."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from enum import IntEnum
from functools import cache, cached_property
from itertools import chain, islice, takewhile
from typing import NamedTuple

from sgmlstore.extraction.pages.grid import columns_of
from sgmlstore.extraction.pages.text import DIGIT, LONGEST_LABEL, has_words, is_prose, label_key, label_text
from sgmlstore.extraction.pages.tree import ancestry, by_id, contains, pieces, siblings
from sgmlstore.extraction.time_limit import check_time
from sgmlstore.storage.documents.lookup import DocumentInfo
from sgmlstore.storage.documents.roles import document_vocabulary
from sgmlstore.storage.elements.tree import Node, read_trees
from sgmlstore.storage.session import Session
from sgmlstore.text.roles import Role, Vocabulary

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")  # the headings that have a rank, highest first
LINE = "line()"  # the name of a node that stands for a line; no element can have it

TITLES = (Role.HEADING, Role.CAPTION)
CELLS = (Role.CELL, Role.HEADER_CELL)
ROWS = (Role.ITEM, Role.ROW, Role.TERM)
PARAGRAPHS = (Role.PARAGRAPH, Role.VERBATIM, Role.BLOCKQUOTE)
_BOLD = (Role.STRONG, Role.HEADER_CELL)

# Classes such as "odd" and "active" say where an element stands or how it is lit, not what it is.
_STATES = "odd|even|alt|alternate|first|last|active|selected|current|highlight(?:ed)?"
_MAY_HAVE_STATE = re.compile(f"{_STATES}|row")
_STATE = re.compile(
    rf"(?:(?:.*[-_])?(?:row|item|tr|li|is|child|post)[-_]?)?(?:{_STATES})"
    r"(?:[-_]?(?:row|item|child|color|\d))*|row[-_]?(?:\d+|color\d*)|.*[-_](?:odd|even)",
    re.IGNORECASE,
)
_COLON = re.compile("[:：]")
_NAMES_A_LABEL = re.compile("label|key|caption", re.IGNORECASE)
_FARTHEST_LABEL = 12
_MOST_DEFINITIONS = 50
_MOST_LANDMARKS = 150
_WRAPPING = 40  # ids
_DEEPEST_OUTLINE = 6  # headings kept at either end
_LONGEST_SENTENCE = 40  # items of content


def classes(node: Node) -> tuple[str, ...]:
    if not (names := node.attributes.get("class")):
        return ()
    if not _MAY_HAVE_STATE.search(names.lower()):
        return tuple(names.split())
    return tuple(name for name in names.split() if not _STATE.fullmatch(name))


class Strength(IntEnum):
    """How much some words look like a label."""

    NONE = 0  # they just stand there
    WEAK = 1  # they have an element to themselves, of another kind than the value's
    STRONG = 2  # they end in a colon, or stand in an element such as th


class Label(NamedTuple):
    text: str  # as it is written
    strength: Strength = Strength.NONE
    up: int = 0  # it stands beside the element this many levels above the value's


class _Heading(NamedTuple):
    name: str
    scope: Node
    key: str
    text: str


def _is_label(found: str, wanted: str) -> bool:
    """Numbers count only if the wanted label has one: "ISBN" fits "ISBN-10:", and "ISBN 13" does not."""
    return label_key(label_text(found, bool(DIGIT.search(wanted)))) == label_key(wanted)


class Page:
    """`stored` has the ids in the store of a tree that was numbered anew."""

    def __init__(
        self,
        document: DocumentInfo,
        root: Node,
        vocabulary: Vocabulary,
        stored: Mapping[Node, range] | None = None,
    ) -> None:
        check_time()
        self.document, self.root, self.vocabulary, self._stored = document, root, vocabulary, stored
        self.is_html = document.is_html
        self.is_label = cache(_is_label)
        self._role = cache(vocabulary.role)
        self._named: dict[str, list[Node]] = defaultdict(list)
        self._places: dict[Node, dict[Node | str, int]] = {}
        self._ranks: dict[Node, int] = {}
        self._columns: dict[Node, int] = {}
        self._headers: dict[Node, dict[int, str]] = {}
        self._header_cells: set[Node] = set()
        self._labels: dict[Node, Label] = {}
        self._leads: dict[Node, Label] = {}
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
        return chain.from_iterable(self._named.values())

    def stored_ids(self, node: Node) -> range:
        """The ids that an element spans in the store. A line has those of the element around it."""
        return self._stored[node] if self._stored else range(node.id, node.last_id + 1)

    def offset(self, node: Node) -> int:
        """An element's distance from the top one in the store, which is how an example names it."""
        return self.stored_ids(node).start - self.root.id

    @cached_property
    def by_offset(self) -> dict[int, Node]:
        return {self.offset(node): node for node in sorted(self.elements(), key=by_id, reverse=True)}

    def dismantle(self) -> None:
        """Let the tree be freed at once. Left to the cycle collector, that takes as long as all the rest."""
        for node in self.elements():
            node.parent = None

    def landmarks(self) -> Iterator[str]:
        """The marks of an HTML page's template, from the top down: classes, style sheets and scripts."""
        seen, stack = {""}, [self.root] * self.is_html
        while stack and len(seen) < _MOST_LANDMARKS:
            node = stack.pop()
            stack += node.children[::-1]
            if attributes := node.attributes:
                mark = next((f"{node.name}.{name}" for name in classes(node)), "")
                if node.name == "script" or attributes.get("rel") == "stylesheet":
                    address = attributes.get("src") or attributes.get("href", "")
                    mark = address.partition("?")[0].rpartition("/")[2]
                if mark not in seen:
                    seen.add(mark)
                    yield mark

    def role(self, node: Node) -> Role | None:
        return Role.ITEM if node.name == LINE else self._role(node.name)

    def is_block(self, node: Node) -> bool:
        """Whether an element ends the line before it."""
        return self.vocabulary.is_block(node.name) or self.role(node) is Role.BREAK

    def is_bold(self, node: Node) -> bool:
        """Whether an element has text, and all of it is set off as headers are."""
        paths = (takewhile(lambda it: it is not node.parent, ancestry(it)) for _, it in pieces(node, node))
        return all(any(self.role(it) in _BOLD for it in path) for path in paths) and bool(node.text)

    def is_in_sentence(self, node: Node) -> bool:
        around = node.parent.content[:_LONGEST_SENTENCE] if node.parent and not self.is_block(node) else ()
        return any(isinstance(item, str) and is_prose(item) for item in around)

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
        return self._labels.get(node) or self._labels.setdefault(node, self._find_label(node))

    def lead(self, node: Node) -> Label:
        """The words that an element begins with, up to a colon."""
        return self._leads.get(node) or self._leads.setdefault(node, self._find_lead(node))

    def _find_label(self, node: Node) -> Label:
        colon = False
        for up, beside in enumerate(islice(ancestry(node), _FARTHEST_LABEL)):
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
                    if isinstance(item, str) or not self._is_one_phrase(item):
                        return Label(text[-LONGEST_LABEL:], Strength.STRONG if colon else Strength.NONE, up)
                    if colon or self._is_set_as_label(holder, parent):
                        return Label(item.text, Strength.STRONG, up)
                    is_twin = (item.name, classes(item)) == (beside.name, classes(beside))
                    return Label(item.text, Strength(self.role(item) in CELLS or not is_twin), up)
        return Label("")

    def _find_lead(self, node: Node) -> Label:
        for text, holder in pieces(node, node):
            if has_words(text):
                words, *rest = _COLON.split(text[:LONGEST_LABEL], maxsplit=1)
                is_strong = rest or self._is_set_as_label(holder, node.parent or node)
                return Label(words, Strength.STRONG if is_strong else Strength.NONE)
        return Label("")

    def _is_one_phrase(self, node: Node) -> bool:
        if node.last_id - node.id >= 16 or len(node.text) > LONGEST_LABEL or self.role(node) is Role.TABLE:
            return False
        return not any(self.role(child) in (*ROWS, Role.DEFINITION) for child in node.children)

    def _is_set_as_label(self, holder: Node, top: Node) -> bool:
        return any(
            self.role(it) in (*_BOLD, *TITLES, Role.TERM)
            or it.name == "label"
            or _NAMES_A_LABEL.search(it.attributes.get("class", ""))
            for it in takewhile(lambda node: node is not top, ancestry(holder))
        )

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
            heads = (it for it in islice(siblings(part, -1), 3) if self.role(it) is Role.TABLE_HEAD)
            head = next((it for it in heads if it.children), None)
            cells = (head or part).children[0].children
            cells = cells if head or all(self.role(it) is Role.HEADER_CELL for it in cells) else []
            single = (it for it in cells if "colspan" not in it.attributes)
            self._headers[part] = {self.column_number(it): it.text for it in single}
            self._header_cells.update(cells)
        return "" if cell in self._header_cells else self._headers[part].get(self.column_number(cell), "")

    @cached_property
    def _outlines(self) -> tuple[list[int], list[list[_Heading]]]:
        """The id of each heading, and the headings that are open after it."""
        starts, outlines = [0], [list[_Heading]()]
        for node in self.named(HEADINGS):
            text = label_text(node.text)
            # It heads the first element around it that is more than a wrapper.
            most = node.last_id - node.id + _WRAPPING
            wider = (
                it for it in ancestry(node) if it.last_id - it.id > most or len(it.text) > len(node.text) + 9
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


class PageNode(NamedTuple):
    page: Page
    node: Node


def read_pages(session: Session, documents: Iterable[DocumentInfo]) -> Iterator[Page]:
    for document, root in read_trees(session, documents):
        yield Page(document, root, document_vocabulary(session, document.id))
