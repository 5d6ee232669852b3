"""Stored elements as flat rows: their descendants and their text. No tree is built."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from sqlalchemy import Select, func, select

from sgmlstore.ranking.elements import Elements
from sgmlstore.ranking.id_ranges import (
    IdRange,
    fetch_by_keys,
    fetch_in_ranges,
    fetch_texts,
    is_in_id_list,
    merged_ranges,
)
from sgmlstore.storage.session import Session
from sgmlstore.storage.structure import Structure, structure_of
from sgmlstore.storage.tables import Tables


class TagRow(NamedTuple):
    """Columns of the tag table."""

    id: int
    span: int
    up: int
    path: int
    has_text: bool
    word_count: int
    position: int
    document: int

    @property
    def last_id(self) -> int:
        return self.id + self.span

    @property
    def parent_id(self) -> int:
        """0 for a top element."""
        return self.id - self.up if self.up else 0

    @property
    def ids(self) -> IdRange:
        return IdRange(self.id, self.id + self.span, self.document)


@dataclass(slots=True)
class Outline:
    """`rows` are an element and its descendants, `ids` and `texts` its text rows, all in document order."""

    rows: list[TagRow]
    ids: list[int]
    texts: list[str]

    def text_rows(self, row: TagRow) -> slice:
        """Which of the text rows lie in this element."""
        return slice(bisect_left(self.ids, row.id), bisect_left(self.ids, row.last_id))


def read_outlines(session: Session, elements: Sequence[TagRow], most_ids: int | None = None) -> list[Outline]:
    """`most_ids` limits each to its element's opening."""
    structure = structure_of(session)
    ranges = [IdRange(row.id, row.id + min(row.span, most_ids or row.span), row.document) for row in elements]
    names = {name for row in elements for name in _names_within(structure, structure.nodes[row.path].name)}
    distinct = merged_ranges(ranges)
    rows, found = read_tags(session, names, distinct), fetch_texts(session, distinct)
    row_ids, ids, texts = [row.id for row in rows], list(found), list(found.values())
    outlines = []
    for first, last, _ in ranges:
        own_rows = slice(bisect_left(row_ids, first), bisect_right(row_ids, last))
        own_texts = slice(bisect_left(ids, first), bisect_right(ids, last))
        outlines.append(Outline(rows[own_rows], ids[own_texts], texts[own_texts]))
    return outlines


def read_tags(session: Session, names: Iterable[int], ranges: Sequence[IdRange]) -> list[TagRow]:
    """The elements of these names that start in some ranges, in order. The table is keyed by name first."""
    return list(map(TagRow._make, sorted(fetch_in_ranges(session, _named_tags, ranges, names))))


def tags_at(session: Session, keys: Mapping[int, tuple[int, int]]) -> list[TagRow]:
    """The elements of these ids, in no order. `keys` has each one's name and document."""
    return list(map(TagRow._make, fetch_by_keys(session, _tags, keys)))


def rows_of(session: Session, elements: Elements) -> list[TagRow]:
    """In the order of the elements."""
    ids, keys = elements.ids.tolist(), zip(elements.names.tolist(), elements.documents.tolist(), strict=True)
    rows = {row.id: row for row in tags_at(session, dict(zip(ids, keys, strict=True)))}
    return [rows[element] for element in ids]


def read_attributes(
    session: Session, names: Iterable[str], ranges: Sequence[IdRange]
) -> list[tuple[int, str, str]]:
    """The element's id, the name and the value of each attribute of these names in some ranges."""
    structure = structure_of(session)
    stored = [structure.attributes[name][0].name_id for name in names if name in structure.attributes]
    found = fetch_in_ranges(session, _attributes, ranges, stored) if stored else []
    return [(element, structure.nodes[path].name, value) for element, path, value in found]


def _tags(tables: Tables) -> Select[Any]:
    return select(*(tables.tag.c[column] for column in TagRow._fields))


def _named_tags(tables: Tables) -> Select[Any]:
    return _tags(tables).where(is_in_id_list(tables, tables.tag.c.name))


def _attributes(tables: Tables) -> Select[Any]:
    attribute = tables.attribute.c
    value = func.coalesce(attribute.long_value, attribute.value).label("written")
    return select(attribute.id, attribute.path, value).where(is_in_id_list(tables, attribute.name))


_known_names: WeakKeyDictionary[Structure, dict[str, set[int]]] = WeakKeyDictionary()


def _names_within(structure: Structure, name: str) -> set[int]:
    """The ids of a name and of those that can stand inside it."""
    known = _known_names.setdefault(structure, {})
    if name not in known:
        paths = set(waiting := list(structure.elements[name]))
        while waiting:
            children = [child for child in waiting.pop().children if child not in paths]
            paths.update(children)
            waiting += children
        known[name] = {path.name_id for path in paths}
    return known[name]
