"""Rows of the tag table, by id or by range."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from sqlalchemy import Select, select

from sgmlstore.ranking.elements import Elements
from sgmlstore.ranking.id_ranges import (
    IdRange,
    Selection,
    at_keys,
    fetch_in_ranges,
    is_in_id_list,
    key_values,
)
from sgmlstore.storage.citus import has_citus
from sgmlstore.storage.session import Session
from sgmlstore.storage.tables import Tables

_OPENING_IDS = 1_000

# The name and the document of each of some ids.
Keys: TypeAlias = Mapping[int, tuple[int, int]]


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

    @property
    def opening(self) -> IdRange:
        """Where its title is looked for, unless all of it is read anyway."""
        return IdRange(self.id, self.id + min(self.span, _OPENING_IDS), self.document)


def read_tags(session: Session, names: Iterable[int], ranges: Sequence[IdRange]) -> list[TagRow]:
    """The elements of these names that start in some ranges, in order. The table is keyed by name first."""
    return list(map(TagRow._make, sorted(fetch_in_ranges(session, _named_tags, ranges, names))))


def tags_at(session: Session, keys: Keys) -> list[TagRow]:
    """The elements of these ids, in no order."""
    return _fetch(session, _tags_at_keys, keys)


def tags_upwards(session: Session, keys: Keys) -> list[TagRow]:
    """The same with all their ancestors, except on Citus, which cannot run a recursive query."""
    return _fetch(session, _tags_at_keys if has_citus(session) else _tags_upwards, keys)


def rows_of(session: Session, elements: Elements) -> list[TagRow]:
    """In the order of the elements."""
    ids, keys = elements.ids.tolist(), zip(elements.names.tolist(), elements.documents.tolist(), strict=True)
    rows = {row.id: row for row in tags_at(session, dict(zip(ids, keys, strict=True)))}
    return [rows[element] for element in ids]


def _fetch(session: Session, selection: Selection, keys: Keys) -> list[TagRow]:
    rows = session.fetch(session.database.statement(selection), key_values(session, keys)) if keys else []
    return list(map(TagRow._make, rows))


def _tags(tables: Tables) -> Select[Any]:
    return select(*(tables.tag.c[column] for column in TagRow._fields))


def _named_tags(tables: Tables) -> Select[Any]:
    return _tags(tables).where(is_in_id_list(tables, tables.tag.c.name))


def _tags_at_keys(tables: Tables) -> Select[Any]:
    return at_keys(tables, _tags(tables))


def _tags_upwards(tables: Tables) -> Select[Any]:
    tag, path, above = tables.tag.c, tables.structure.alias().c, tables.structure.alias().c
    found = _tags_at_keys(tables).cte(recursive=True)
    name = select(above.name).where(path.id == found.c.path, above.id == path.parent).correlate(found)
    parents = _tags(tables).where(
        tag.name == name.scalar_subquery(),
        tag.document == found.c.document,
        tag.id == found.c.id - found.c.up,
    )
    return select(found.union(parents))
