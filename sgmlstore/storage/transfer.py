"""Copying a whole store into another database, of the same kind or not."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from typing import Any

import numpy as np
from sqlalchemy import Table, delete, func, select

from sgmlstore.errors import StoreError
from sgmlstore.storage.constants import SEAM
from sgmlstore.storage.database import Database
from sgmlstore.storage.link import Rows
from sgmlstore.storage.loading.bulk import insert_rows
from sgmlstore.storage.loading.columns import Columns, objects
from sgmlstore.storage.loading.text_rows import index_terms
from sgmlstore.storage.loading.upkeep import upkeep_of
from sgmlstore.storage.loading.vocabulary_edits import VocabularyEdits
from sgmlstore.storage.loading.word_index import index_texts, text_table_rows
from sgmlstore.storage.session import Session
from sgmlstore.text.words import word_string

_TEXTS_AT_ONCE = 20_000


def copy_store(source: Database, target: Database) -> int:
    """Copy one snapshot in one transaction, and give the number of documents.

    Names, element ids, rules and settings stay as they are. Only the word indexes are built anew, as each
    kind of database has its own.
    """
    with source.read() as reading, target.write(create=True) as writing:
        _require_unused(writing)
        upkeep = upkeep_of(writing, 0)
        upkeep.added_events = reading.fetch(source.prepare(select(source.tables.state.c.next_id)))[0][0]
        writing.connection.execute(delete(target.tables.state))
        with closing(upkeep):
            upkeep.adapt()
            for table in target.tables.metadata.sorted_tables:
                if table is target.tables.text:
                    _copy_texts(reading, writing)
                elif table is target.tables.vocabulary:
                    _copy_vocabulary(reading, writing)
                else:
                    _copy_table(reading, writing, table)
            upkeep.finish()
        documents: int = reading.fetch(source.prepare(select(func.count(source.tables.document.c.id))))[0][0]
    return documents


def _require_unused(session: Session) -> None:
    # A store whose documents were all deleted will not do either: its ids would come to mean other elements.
    database, state = session.database, session.database.tables.state
    for table in database.tables.metadata.sorted_tables:
        rows = select(table).where(state.c.next_id > 1) if table is state else select(table).limit(1)
        if session.fetch(database.prepare(rows)):
            raise StoreError(
                f"{database.name} already holds a store; copy into a new file, database or schema"
            )


def _batches(session: Session, like: Table, *columns: str) -> Iterator[Rows]:
    [table] = [each for each in session.database.tables.metadata.sorted_tables if each.name == like.name]
    chosen = select(*(table.c[name] for name in columns)).order_by(*table.primary_key)
    return session.stream(session.database.prepare(chosen))


def _copy_table(reading: Session, writing: Session, table: Table) -> None:
    columns = list(table.c.keys())
    rows: Iterator[tuple[Any, ...]] = (row for batch in _batches(reading, table, *columns) for row in batch)
    if table is writing.database.tables.attribute:
        needs_words = writing.database.backend == "postgresql"
        rows = (
            (
                *others,
                value,
                long_value,
                word_string(value or long_value or "") if needs_words else None,
                flag,
            )
            for *others, value, long_value, _, flag in rows
        )
    writing.copy(table, columns, rows)


def _copy_vocabulary(reading: Session, writing: Session) -> None:
    edits = VocabularyEdits(writing)
    for rows in _batches(reading, writing.database.tables.vocabulary, "word", "count"):
        edits.change_counts(dict(rows), +1)
    edits.save()


def _copy_texts(reading: Session, writing: Session) -> None:
    waiting: list[tuple[int, int, str, str, str | None]] = []
    for rows in _batches(reading, writing.database.tables.text, "id", "document", "text", "words"):
        for row_id, document, text, stored in rows:
            alone = word_string(text)
            words = alone if stored is None else stored.partition(SEAM)[0]
            waiting.append((row_id, document, text, words, None if words == alone else words))
        if len(waiting) >= _TEXTS_AT_ONCE:
            # The terms of the last row with words depend on a row that has yet to come.
            held = [row for row in waiting if row[3]][-1:]
            _insert_texts(writing, waiting, held[0][0] if held else 0)
            waiting = held
    if waiting:
        _insert_texts(writing, waiting, 0)


def _insert_texts(session: Session, rows: Rows, but_id: int) -> None:
    ids, documents, strings, words, split_words = map(list, zip(*rows, strict=True))
    texts = Columns(
        id=np.array(ids),
        document=np.array(documents),
        text=objects(strings),
        split_words=objects(split_words),
        terms=objects(index_terms(words, documents)),
    )
    texts = texts.take(texts["id"] != but_id)
    insert_rows(session, session.database.tables.text, text_table_rows(session.database.backend, texts))
    index_texts(session, texts)
