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
from sgmlstore.storage.documents.conditions import Extent, in_extent, is_listed, listed
from sgmlstore.storage.shredding.columns import Columns
from sgmlstore.storage.shredding.word_counts import count_words
from sgmlstore.storage.tables import Tables
from sgmlstore.storage.writing.structure_counts import StructureCounts
from sgmlstore.storage.writing.text_table import stored_terms, unindex_texts
from sgmlstore.storage.writing.vocabulary_edits import VocabularyEdits

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session


def take_sources(
    session: Session, sources: Iterable[str], spared: list[tuple[int, int]]
) -> list[tuple[Extent, set[int]]]:
    """Takes sources out of their table. Gives where their documents lie, with the names that those use.

    `spared` are ranges of documents, without their ends, that are the sources' new versions.
    """
    database, wanted = session.database, {"sources": listed(session, sources)}
    names_of: dict[str, str] = dict(session.fetch(database.statement(_names_of_sources), wanted))
    # Only if need be: before a DELETE, FTS5 writes out what it has gathered, as one more segment to merge.
    if names_of:
        session.fetch(database.statement(_delete_sources), wanted)
    extents: list[tuple[Extent, set[int]]] = []
    document = database.tables.document.c.id
    statement = database.statement(_extents_of_sources)
    if spared:
        is_old = (~document.between(first, stop - 1) for first, stop in spared)
        statement = database.prepare(_extents_of_sources(database.tables).where(*is_old))
    for source, *bounds in session.fetch(statement, wanted):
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
    session: Session, extent: Extent, names: set[int], structure: StructureCounts, vocabulary: VocabularyEdits
) -> None:
    database, values = session.database, {**extent._asdict(), "names": listed(session, sorted(names))}
    for ids, terms in stored_terms(session, extent):
        vocabulary.change_counts(count_words(terms), -1)
        unindex_texts(session, ids, terms)
    for build in (_tag_counts, _attribute_counts):
        counts = np.array(session.fetch(database.statement(build), values), np.int64)
        structure.change(
            Columns(zip(("path", *COUNTS), counts.reshape(-1, 1 + len(COUNTS)).T, strict=True)), -1
        )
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


def _counts(tables: Tables, table: Table, **particular: ColumnElement[int]) -> Select[Any]:
    row = table.c
    counts = particular | {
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
        first=_count_if(tag.is_first),
        hidden=func.count(tag.words),
        word_count=func.sum(tag.word_count),
    )


def _attribute_counts(tables: Tables) -> Select[Any]:
    return _counts(tables, tables.attribute, caseless=func.count(tables.attribute.c.caseless))


def _names_of_sources(tables: Tables) -> Select[Any]:
    source = tables.source.c
    return select(source.name, source.names).where(is_listed(tables, source.name, "sources"))


def _delete_sources(tables: Tables) -> ClauseElement:
    return delete(tables.source).where(is_listed(tables, tables.source.c.name, "sources"))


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
