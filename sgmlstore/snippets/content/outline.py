"""Stored elements as flat rows: their descendants and their text. No tree is built."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from sqlalchemy import Select, func, select

from sgmlstore.ranking.id_ranges import (
    IdRange,
    fetch_in_ranges,
    fetch_texts,
    is_in_id_list,
    merged_ranges,
)
from sgmlstore.snippets.content.tag_rows import TagRow, read_tags
from sgmlstore.storage.session import Session
from sgmlstore.storage.structure import Structure, structure_of
from sgmlstore.storage.tables import Tables


@dataclass(slots=True)
class Outline:
    """`rows` are an element and its descendants, `ids` and `texts` its text rows, all in document order."""

    rows: list[TagRow]
    ids: list[int]
    texts: list[str]

    def text_rows(self, row: TagRow) -> slice:
        """Which of the text rows lie in this element."""
        return slice(bisect_left(self.ids, row.id), bisect_left(self.ids, row.last_id))


def read_outlines(session: Session, elements: Sequence[TagRow]) -> list[Outline]:
    structure = structure_of(session)
    names = set[int]().union(*(_names_within(structure, path) for path in {row.path for row in elements}))
    return _read(session, [row.ids for row in elements], names)


def read_openings(session: Session, elements: Sequence[TagRow], names: Iterable[int]) -> list[Outline]:
    """The outline of each element's opening, with only some names among its descendants."""
    paths = structure_of(session).nodes
    return _read(
        session, [row.opening for row in elements], {*names, *(paths[row.path].name_id for row in elements)}
    )


def _read(session: Session, ranges: Sequence[IdRange], names: set[int]) -> list[Outline]:
    distinct = merged_ranges(ranges)
    rows, found = read_tags(session, names, distinct), fetch_texts(session, distinct)
    row_ids, ids, texts = [row.id for row in rows], list(found), list(found.values())
    outlines = []
    for first, last, _ in ranges:
        own_rows = slice(bisect_left(row_ids, first), bisect_right(row_ids, last))
        own_texts = slice(bisect_left(ids, first), bisect_right(ids, last))
        outlines.append(Outline(rows[own_rows], ids[own_texts], texts[own_texts]))
    return outlines


def read_attributes(
    session: Session, names: Iterable[str], ranges: Sequence[IdRange]
) -> list[tuple[int, str, str]]:
    """The element's id, the name and the value of each attribute of these names in some ranges."""
    structure = structure_of(session)
    stored = [structure.attributes[name][0].name_id for name in names if name in structure.attributes]
    found = fetch_in_ranges(session, _attributes, ranges, stored) if stored else []
    return [(element, structure.nodes[path].name, value) for element, path, value in found]


def _attributes(tables: Tables) -> Select[Any]:
    attribute = tables.attribute.c
    value = func.coalesce(attribute.long_value, attribute.value).label("written")
    return select(attribute.id, attribute.path, value).where(is_in_id_list(tables, attribute.name))


_known_names: WeakKeyDictionary[Structure, dict[int, set[int]]] = WeakKeyDictionary()


def _names_within(structure: Structure, path: int) -> set[int]:
    """The ids of the names at a path and below it."""
    known = _known_names.setdefault(structure, {})
    if path not in known:
        names, waiting = set(), [structure.nodes[path]]
        while waiting:
            node = waiting.pop()
            names.add(node.name_id)
            waiting += node.children
        known[path] = names
    return known[path]
