"""Pieces to the rows of every table, a batch at a time. All ids here count from 0."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sgmlstore.errors import ReadError
from sgmlstore.readers.limits import MAX_NAME_LENGTH, NAME_TOO_LONG
from sgmlstore.readers.markup import Caseless
from sgmlstore.storage.shredding import limits, spacing
from sgmlstore.storage.shredding.columns import Array, Columns, Numbering, nulls, objects, stable_order
from sgmlstore.storage.shredding.hidden import HiddenText
from sgmlstore.storage.shredding.lookahead import Lookahead
from sgmlstore.storage.shredding.nesting import Nesting, Paths
from sgmlstore.storage.shredding.paging import Pager
from sgmlstore.storage.shredding.pieces import Pieces
from sgmlstore.storage.shredding.start_tags import StartTags
from sgmlstore.storage.shredding.text_rows import TextRows, packed_terms
from sgmlstore.storage.shredding.texts import Runs, word_strings
from sgmlstore.storage.shredding.values import ElementValues
from sgmlstore.storage.shredding.word_counts import WordCounts, count_words
from sgmlstore.text.roles import Role, Spacing, Vocabulary, vocabulary_named

_SPACINGS = {
    Spacing.JOINS: spacing.VANISHES,
    Spacing.SEPARATES: spacing.SEPARATES,
    Spacing.CONTEXTUAL: spacing.CONTEXTUAL,
}


@dataclass(slots=True)
class Batch:
    """The rows that some pieces finished. A NULL is None, or NaN among numbers."""

    names: list[str]  # those that the shredder had not met before
    paths: list[tuple[int, int, bool]]  # likewise: parent, name, is_attribute
    documents: Columns  # without their names
    tags: Columns
    attributes: Columns
    texts: Columns  # with `words` only where the terms do not follow from the text
    terms: bytes  # of all text rows; see `packed_terms`
    pages: Columns
    counts: Columns  # what these rows add to the structure's counts, by `path`
    words: WordCounts
    ids: int  # how many the pieces take


def shred(coming: Iterator[Pieces], roles: Mapping[str, str], *, is_stored: bool = False) -> Iterator[Batch]:
    """The batches of consecutive pieces. Pieces from the store have their pages, and passed the limits."""
    with Lookahead(coming) as lookahead:
        yield from map(_Shredder(lookahead, roles, is_stored).shred, lookahead)


class _Shredder:
    def __init__(self, lookahead: Lookahead, roles: Mapping[str, str], is_stored: bool) -> None:
        self._roles = roles
        self._vocabularies: dict[str, Vocabulary] = {}
        self._paths = Paths()
        self._names: list[str] = self._paths.names.keys_in_order
        self._path_steps = limits.Allowance(limits.DEEP_PATHS, not is_stored)
        self._hidden = HiddenText(limits.Allowance(limits.REPEATED_TEXT, not is_stored))
        self._pager = None if is_stored else Pager(self._names)
        self._spaces, self._text_rows, self._values = spacing.Spaces(lookahead), TextRows(), ElementValues()
        self._held = Columns()
        self._next_id = self._next_document = self._elements = 0
        # Of the open document: its first id, the elements before it, and its top element once that began.
        self._document_first_id = self._elements_before = 0
        self._root = Columns()

    def shred(self, pieces: Pieces) -> Batch:
        steps = self._paths.steps.keys_in_order
        known_names, known_steps = len(self._names), len(steps)
        start_tags = StartTags(pieces, self._paths.names)
        for name in self._names[known_names:]:
            if len(name) > MAX_NAME_LENGTH and self._pager:
                raise ReadError(NAME_TOO_LONG)
            limits.check_name(name)
        nesting = Nesting(pieces, start_tags.names, self._next_id, self._held, self._paths)
        self._describe_elements(nesting, start_tags)
        attributes = self._attributes(nesting, start_tags)
        self._path_steps.earn(pieces.size)
        self._path_steps.spend(sum(self._paths.depths[known_steps:]))
        self._add_text(nesting)
        pages = Columns()
        if self._pager:
            pages = self._pager.pages(nesting, start_tags)
            pages["document"] = self._documents_of(pieces, pages["id"])
        documents = self._ended_documents(nesting)
        self._next_id += pieces.size
        self._next_document += documents.size
        tags, texts = self._finished_tags(nesting), self._text_rows.take_finished(self._next_document)
        terms = packed_terms(texts["terms"])
        return Batch(
            self._names[known_names:],
            steps[known_steps:],
            documents,
            tags,
            attributes,
            _stored_columns(texts),
            terms,
            pages,
            _path_counts(tags, attributes),
            count_words(terms),
            pieces.size,
        )

    def _documents_of(self, pieces: Pieces, ids: Array) -> Array:
        return np.searchsorted(pieces.document_stops + self._next_id, ids, "right") + self._next_document

    def _describe_elements(self, nesting: Nesting, start_tags: StartTags) -> None:
        """Gives the new elements their `document` and `spacing`."""
        elements, pieces = nesting.elements, nesting.pieces
        documents = self._documents_of(pieces, elements["id"][nesting.new])
        elements.setdefault("document", np.zeros(elements.size, np.int64))[nesting.new] = documents
        vocabularies = [document.vocabulary for document in pieces.documents]
        spacings = self._looked_up(self._spacing, vocabularies, documents, start_tags.names)
        spacings[start_tags.having(self._paths.names.get("break"), "no")] = spacing.GLUES
        elements.setdefault("spacing", np.zeros(elements.size, np.int8))[nesting.new] = spacings

    def _looked_up(
        self, fact: Callable[[Any, int], int], settings: Sequence[Hashable], documents: Array, keys: Array
    ) -> Array:
        """A fact for each key under its document's setting. Each distinct pair is asked about once."""
        distinct = Numbering()
        pairs = distinct.numbers(settings)[documents - self._next_document] << 32 | keys
        pairs, which = np.unique(pairs, return_inverse=True)
        facts = [fact(distinct.keys_in_order[pair >> 32], pair & 0xFFFFFFFF) for pair in pairs.tolist()]
        return np.array(facts, np.int8)[which]

    def _spacing(self, vocabulary_name: str, name: int) -> int:
        if vocabulary_name not in self._vocabularies:
            self._vocabularies[vocabulary_name] = vocabulary_named(vocabulary_name).overridden(self._roles)
        vocabulary, written = self._vocabularies[vocabulary_name], self._names[name]
        return (
            spacing.HIDES
            if vocabulary.role(written) is Role.HIDDEN
            else _SPACINGS[vocabulary.spacing(written)]
        )

    def _is_caseless(self, caseless: Caseless, path: int) -> bool:
        steps = self._paths.steps.keys_in_order
        parent, attribute, _ = steps[path]
        element_name, attribute_name = self._names[steps[parent][1]], self._names[attribute]
        return (element_name, attribute_name) in caseless or ("", attribute_name) in caseless

    def _attributes(self, nesting: Nesting, start_tags: StartTags) -> Columns:
        owners, names = start_tags.owners + nesting.new.start, start_tags.attribute_names
        rows = Columns({name: nesting.elements[name][owners] for name in ("id", "document")}, name=names)
        rows["path"] = self._paths.below(nesting.elements["path"][owners], names, is_attribute=True)
        is_caseless = np.zeros(rows.size, bool)
        if any(caseless := [document.caseless for document in nesting.pieces.documents]):
            is_caseless = self._looked_up(self._is_caseless, caseless, rows["document"], rows["path"]) > 0
        rows.update(start_tags.value_columns(is_caseless))
        return rows.take(stable_order(names))

    def _add_text(self, nesting: Nesting) -> None:
        pieces = nesting.pieces
        runs, is_hidden = Runs(pieces, pieces.is_text & ~pieces.is_indentation), self._hidden.read(nesting)
        nesting.elements["has_text"][nesting.owners(runs.places[~runs.is_blank])] = True
        is_row = ~runs.is_blank & ~is_hidden[runs.places]
        has_space, touches = self._spaces.before_rows(nesting, runs, is_row, is_hidden)
        texts, had_space = runs.strings()[is_row], runs.starts_with_space[is_row]
        texts[has_space & ~had_space] = " " + texts[has_space & ~had_space]
        texts[had_space & ~has_space] = objects([text[1:] for text in texts[had_space & ~has_space]])
        words, word_counts = word_strings(runs.codes)
        ids = runs.places[is_row] + self._next_id
        rows = Columns(
            id=ids,
            document=self._documents_of(pieces, ids),
            text=texts,
            length=runs.lengths[is_row] + has_space - had_space,
            words=words[is_row],
            word_count=word_counts[is_row],
        )
        self._text_rows.add(nesting, rows, touches)
        self._values.measure(nesting, rows)

    def _ended_documents(self, nesting: Nesting) -> Columns:
        pieces, elements = nesting.pieces, nesting.elements
        count = len(pieces.document_stops)
        is_new_top = nesting.is_top & (elements["id"] >= self._next_id)
        roots = self._root.followed_by(
            Columns(root=elements["id"][is_new_top], root_name=elements["name"][is_new_top])
        )
        firsts = np.append(self._document_first_id, pieces.document_stops + self._next_id)
        before = np.searchsorted(nesting.starts, pieces.document_stops) + self._elements
        before = np.append(self._elements_before, before)
        self._root = roots.take(slice(count, None))
        self._document_first_id, self._elements_before = int(firsts[-1]), int(before[-1])
        self._elements += len(nesting.starts)
        return Columns(
            id=np.arange(count) + self._next_document,
            syntax=objects([document.syntax for document in pieces.documents[:count]]),
            vocabulary=objects([document.vocabulary for document in pieces.documents[:count]]),
            first_id=firsts[:-1],
            last_id=firsts[1:] - 1,
            elements=np.diff(before),
            **roots.take(slice(count)),
        )

    def _finished_tags(self, nesting: Nesting) -> Columns:
        elements, is_held = nesting.elements, nesting.unfinished()
        self._held = elements.take(is_held)
        rows = np.flatnonzero(~is_held)
        rows = rows[stable_order(elements["name"][rows])]
        kept = (
            "name",
            "id",
            "document",
            "path",
            "up",
            "nest",
            "has_text",
            "is_first",
            "word_count",
            "value",
            "number",
        )
        tags = Columns({name: elements[name][rows] for name in kept})
        tags["span"], position = elements["end"][rows] - tags["id"], elements["position"][rows]
        tags["position"] = np.where(elements["has_next"][rows] | (position > 1), position, 0)
        self._hidden.fill(tags)
        if max(tags["span"].max(initial=0), tags["word_count"].max(initial=0)) > limits.LONGEST_SPAN:
            raise ReadError(limits.DOCUMENT_TOO_LARGE)
        return tags


def _stored_columns(texts: Columns) -> Columns:
    kept = {name: texts[name] for name in ("id", "document", "text")}
    return Columns(kept, words=np.where(texts["is_plain"], np.array(None), texts["terms"]))


def _path_counts(tags: Columns, attributes: Columns) -> Columns:
    paths = np.concatenate((tags["path"], attributes["path"]))
    is_long, is_no_number = (
        np.concatenate((nulls(tags[name]), nulls(attributes[name]))) for name in ("value", "number")
    )
    size = int(paths.max(initial=0)) + 1

    def total(of: Array, weights: Array | None = None) -> Array:
        return np.bincount(of, weights, size).astype(np.int64)

    counts = Columns(
        path=np.arange(size),
        count=total(paths),
        with_text=total(tags["path"], tags["has_text"]),
        repeated=total(tags["path"], tags["position"] > 1),
        first=total(tags["path"], tags["is_first"]),
        hidden=total(tags["path"][~nulls(tags["words"])] if "words" in tags else paths[:0]),
        long=total(paths, is_long),
        numbers=total(paths, ~is_no_number),
        non_numbers=total(paths, is_no_number & ~is_long),
        word_count=total(tags["path"], tags["word_count"]),
        caseless=total(attributes["path"], ~nulls(attributes["caseless"])),
    )
    return counts.take(counts["count"] > 0)
