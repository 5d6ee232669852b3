"""Taking stored sources out of every table, at a cost in proportion to their own size."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from sqlalchemy import (
    ClauseElement,
    ColumnElement,
    Select,
    Table,
    bindparam,
    case,
    delete,
    func,
    literal,
    select,
)

from sgmlstore.storage.constants import COUNTS
from sgmlstore.storage.loading.sql import Extent, in_extent, is_listed, listed
from sgmlstore.storage.loading.structure_edits import StructureEdits
from sgmlstore.storage.loading.text_rows import count_words
from sgmlstore.storage.loading.vocabulary_edits import VocabularyEdits
from sgmlstore.storage.loading.word_index import stored_texts, unindex_texts
from sgmlstore.storage.tables import Tables

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session


def take_sources(session: Session, sources: Iterable[str]) -> list[tuple[Extent, set[int]]]:
    """Takes sources out of their table. Gives where their documents lie, with the names that those use."""
    database, wanted = session.database, {"sources": listed(session, sources)}
    names_of: dict[str, str] = dict(session.fetch(database.statement(_delete_sources), wanted))
    extents: list[tuple[Extent, set[int]]] = []
    for source, *bounds in session.fetch(database.statement(_extents_of_sources), wanted):
        extent, names = Extent(*bounds), set[int]()
        if extents and extents[-1][0].last_document + 1 == extent.first_document:
            before, names = extents.pop()
            extent = extent._replace(first_document=before.first_document, first_id=before.first_id)
        if source in names_of:
            names.update(json.loads(names_of[source]))
        else:  # the store is damaged, and loading the file again is the cure
            names.update(
                name for (name,) in session.fetch(database.prepare(select(database.tables.name.c.id)))
            )
        extents.append((extent, names))
    return extents


def remove_documents(
    session: Session, extent: Extent, names: set[int], structure: StructureEdits, vocabulary: VocabularyEdits
) -> None:
    database, values = session.database, {**extent._asdict(), "names": listed(session, sorted(names))}
    for texts in stored_texts(session, extent):
        vocabulary.change_counts(count_words(texts["words"]), -1)
        unindex_texts(session, texts)
    for build in (_tag_counts, _attribute_counts):
        counts = np.array(session.fetch(database.statement(build), values), np.int64)
        counts = counts.reshape(-1, 1 + len(COUNTS))
        structure.change_counts(counts[:, 0].tolist(), -counts[:, 1:])
    for deletion in _DELETIONS:
        session.fetch(database.statement(deletion), values)


def _extents_of_sources(tables: Tables) -> Select[Any]:
    document = tables.document.c
    first = func.min(document.id)
    return (
        select(document.source, first, func.max(document.id))
        .add_columns(func.min(document.first_id), func.max(document.last_id))
        .where(is_listed(tables, document.source, "sources"))
        .group_by(document.source)
        .order_by(first)
    )


def _named_rows(tables: Tables, table: Table) -> ColumnElement[bool]:
    return is_listed(tables, table.c.name, "names") & in_extent(tables, table)


def _count_if(condition: ColumnElement[bool]) -> ColumnElement[int]:
    return func.count(case((condition, 1)))


def _counts(tables: Tables, table: Table, **of_tags: ColumnElement[int]) -> Select[Any]:
    row = table.c
    counts = of_tags | {
        "count": func.count(),
        "long": _count_if(row.value.is_(None)),
        "numbers": func.count(row.number),
        "non_numbers": func.count(row.value) - func.count(row.number),
    }
    columns = (counts.get(name, literal(0)) for name in COUNTS)
    return select(row.path, *columns).where(_named_rows(tables, table)).group_by(row.path)


def _tag_counts(tables: Tables) -> Select[Any]:
    tag = tables.tag.c
    return _counts(
        tables,
        tables.tag,
        with_text=_count_if(tag.has_text),
        repeated=_count_if(tag.position > 1),
        apart=func.count(tag.words),
        word_count=func.sum(tag.word_count),
    )


def _attribute_counts(tables: Tables) -> Select[Any]:
    return _counts(tables, tables.attribute)


def _delete_sources(tables: Tables) -> ClauseElement:
    source = tables.source.c
    return (
        delete(tables.source)
        .where(is_listed(tables, source.name, "sources"))
        .returning(source.name, source.names)
    )


def _of_documents(document: ColumnElement[int]) -> ColumnElement[bool]:
    return document.between(bindparam("first_document"), bindparam("last_document"))


_DELETIONS = (
    lambda tables: delete(tables.tag).where(_named_rows(tables, tables.tag)),
    lambda tables: delete(tables.attribute).where(_named_rows(tables, tables.attribute)),
    lambda tables: delete(tables.text).where(in_extent(tables, tables.text)),
    lambda tables: delete(tables.page).where(in_extent(tables, tables.page)),
    lambda tables: delete(tables.saved_snippet).where(_of_documents(tables.saved_snippet.c.document)),
    lambda tables: delete(tables.document).where(_of_documents(tables.document.c.id)),
)
