"""Events to the rows of every table, a stretch at a time. It knows no database: all its ids count from 0."""

from collections import Counter
from collections.abc import Set
from dataclasses import dataclass

import numpy as np

from sgmlstore.readers.events import PAGE_SYNTAXES, Syntax
from sgmlstore.storage.loading.allowance import DEEP_PATHS, REPEATED_TEXT, Allowance, check_name
from sgmlstore.storage.loading.columns import Array, Columns, objects
from sgmlstore.storage.loading.element_text import ElementText, set_apart
from sgmlstore.storage.loading.html_rules import HtmlRules
from sgmlstore.storage.loading.outline import OPEN, Outline, Paths
from sgmlstore.storage.loading.spelling import Speller
from sgmlstore.storage.loading.stretch import Stretch
from sgmlstore.storage.loading.text_rows import TextRows, WordCache, count_words
from sgmlstore.storage.loading.values import Attributes, value_columns


@dataclass(slots=True)
class Batch:
    """The rows that one stretch finished. A NULL is None, or NaN among numbers."""

    names: list[str]  # those that the shredder had not met before
    paths: list[tuple[int, int, bool]]  # likewise: parent, name, is_attribute
    documents: Columns
    tags: Columns
    attributes: Columns
    texts: Columns
    pages: Columns
    words: Counter[str]
    events: int


class Shredder:
    """Shreds consecutive stretches of one syntax.

    The spaces in a container (an element with children but no text of its own) differ from those in any
    other, and it is only known to be one at its end. An element that is still open after a stretch and has
    no text so far is taken for one. Where that proves wrong its id goes to `misjudged`, the rows are void,
    and the events must be shredded again with those ids as `not_containers`.
    """

    def __init__(
        self,
        syntax: Syntax,
        cache: WordCache,
        not_containers: Set[int] = frozenset(),
        *,
        is_limited: bool = True,
    ) -> None:
        self.syntax = syntax
        self.misjudged: set[int] = set()
        self._not_containers = list(not_containers)
        self._repeated_text = Allowance(REPEATED_TEXT, is_limited)
        self._path_steps = Allowance(DEEP_PATHS, is_limited)
        self._paths = Paths()
        self._speller = Speller(syntax, self._paths.names.keys_in_order)
        self._text_rows, self._element_text = TextRows(cache), ElementText(self._repeated_text)
        self._held = Columns()
        self._next_id = self._next_document = self._elements = 0
        # Of the open document: its first id, the elements before it, and its top element once that began.
        self._document_first_id = self._elements_before = 0
        self._root = Columns()
        # Since the last text row: whether there was white space, a container's edge, a document's end.
        self._since_row = {"after_space": False, "after_edge": False, "is_first": True}

    def close(self) -> None:
        self._element_text.close()

    def shred(self, stretch: Stretch) -> Batch:
        names, steps = self._paths.names.keys_in_order, self._paths.steps.keys_in_order
        known_names, known_steps = len(names), len(steps)
        outline = Outline(stretch, self._next_id, self._held, self._paths)
        attributes = Attributes(outline, self._paths)
        for name in names[known_names:]:
            check_name(name)
        self._path_steps.earn(stretch.size)
        self._path_steps.spend(sum(self._paths.depths[known_steps:]))
        html = HtmlRules(outline, names) if self.syntax in PAGE_SYNTAXES else None
        elements = outline.elements
        elements.setdefault("document", np.zeros(elements.size, np.int64))
        elements["document"][outline.new] = self._documents_of(stretch, elements["id"][outline.new])
        self._element_text.measure(outline, self._text_rows.add(self._runs(outline, html)))
        attribute_rows, pages = attributes.rows(), self._speller.pages(outline, attributes, html)
        for rows in (attribute_rows, pages):
            rows["document"] = self._documents_of(stretch, rows["id"])
        documents = self._ended_documents(outline)
        self._next_id += stretch.size
        self._next_document += documents.size
        texts = self._text_rows.take_finished(self._next_document)
        words = count_words(texts.pop("words").tolist())
        return Batch(
            names[known_names:],
            steps[known_steps:],
            documents,
            _in_key_order(self._finished_tags(outline, html)),
            _in_key_order(attribute_rows),
            texts,
            pages,
            words,
            stretch.size,
        )

    def _documents_of(self, stretch: Stretch, ids: Array) -> Array:
        return np.searchsorted(stretch.document_stops + self._next_id, ids, "right") + self._next_document

    def _runs(self, outline: Outline, html: HtmlRules | None) -> Columns:
        """The character data that makes text rows, each run with what parts it from the one before."""
        stretch = outline.stretch
        marks = {name: np.zeros(stretch.size + 1, bool) for name in self._since_row}
        marks["is_first"][stretch.document_stops] = True
        marks["after_space"][stretch.texts[stretch.is_blank]] = True
        places = stretch.texts[~stretch.is_blank]
        mark, parts = ("after_space", html.is_block) if html else ("after_edge", self._edges(outline))
        marks[mark][stretch.starts], marks[mark][stretch.ends] = parts[outline.new], parts[outline.ended]
        if html:
            marks[mark][:-1] &= ~html.is_hidden_event
            places = places[~html.is_hidden_event[places]]
        ids = places + self._next_id
        runs = Columns(id=ids, document=self._documents_of(stretch, ids), data=stretch.events[places])
        for name, marked in marks.items():
            marked[0] |= self._since_row[name]
            between = np.diff(np.cumsum(marked)[np.append(places, stretch.size)], prepend=0) > 0
            runs[name], self._since_row[name] = between[:-1], bool(between[-1])
        return runs

    def _edges(self, outline: Outline) -> Array:
        """Which elements' tags part letters and digits: those of containers, and of their children."""
        elements = outline.elements
        is_container = ~elements["has_text"] & (elements["has_children"] | (elements["end"] == OPEN))
        is_container &= ~np.isin(elements["id"], self._not_containers)
        if "is_container" in elements:
            self.misjudged.update(elements["id"][elements["is_container"] & ~is_container].tolist())
        elements["is_container"] = is_container
        edges: Array = is_container | is_container[outline.parents]
        return edges

    def _ended_documents(self, outline: Outline) -> Columns:
        stretch, elements = outline.stretch, outline.elements
        count = len(stretch.document_ends)
        is_new_top = outline.is_top & (elements["id"] >= self._next_id)
        roots = self._root.followed_by(
            Columns(root=elements["id"][is_new_top], root_name=elements["name"][is_new_top])
        )
        firsts = np.append(self._document_first_id, stretch.document_stops + self._next_id)
        before = np.searchsorted(stretch.starts, stretch.document_stops) + self._elements
        before = np.append(self._elements_before, before)
        self._root = roots.take(slice(count, None))
        self._document_first_id, self._elements_before = int(firsts[-1]), int(before[-1])
        self._elements += len(stretch.starts)
        return Columns(
            id=np.arange(count) + self._next_document,
            name=objects([end.name for end in stretch.document_ends]),
            source=objects([end.source for end in stretch.document_ends]),
            syntax=np.full(count, self.syntax, object),
            first_id=firsts[:-1],
            last_id=firsts[1:] - 1,
            elements=np.diff(before),
            **roots.take(slice(count)),
        )

    def _finished_tags(self, outline: Outline, html: HtmlRules | None) -> Columns:
        elements = outline.elements
        in_open_document = elements["document"] == self._next_document
        is_held = outline.unfinished() | (self._element_text.awaiting_next_row(elements) & in_open_document)
        self._held, done = elements.take(is_held), elements.take(~is_held)
        tags = Columns(
            {name: done[name] for name in ("name", "id", "document", "path", "up", "nest", "has_text")},
            span=done["end"] - done["id"],
            position=np.where(done["has_next"] | (done["position"] > 1), done["position"], 0),
            **self._element_text.columns(done),
        )
        if html:
            is_hidden, texts = (
                html.is_hidden_event[outline.stretch.starts],
                html.hidden_texts(self._repeated_text),
            )
            set_apart(tags, is_hidden, texts)
            for name, column in value_columns(texts).items():
                tags[name][is_hidden] = column
        return tags


def _in_key_order(rows: Columns) -> Columns:
    return rows.take(np.argsort(rows["name"], kind="stable"))
