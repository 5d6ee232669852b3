"""The text table and its word index, which PostgreSQL keeps by itself and which on SQLite we fill."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np
from sqlalchemy import Select, select

from sgmlstore.storage.documents.conditions import Extent, in_extent
from sgmlstore.storage.shredding.columns import Array, Columns, nulls, objects
from sgmlstore.storage.shredding.text_rows import packed_terms, with_seams
from sgmlstore.storage.shredding.texts import word_strings_of
from sgmlstore.storage.tables import PREFIX, Tables
from sgmlstore.storage.word_index.terms import JOINT, SEAM
from sgmlstore.storage.writing.bulk import insert_rows

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session
    from sgmlstore.storage.shredding.shredder import Batch

SQLITE_WORDS = f"{PREFIX}words"
INDEX_ROW = f"INSERT INTO {SQLITE_WORDS} (rowid, words) VALUES (?, ?)"
# A contentless FTS5 table forgets a row when it is told again what the row held.
_UNINDEX_ROW = f"INSERT INTO {SQLITE_WORDS} ({SQLITE_WORDS}, rowid, words) VALUES ('delete', ?, ?)"


def text_table_rows(backend: str, batch: Batch) -> Columns:
    """A batch's text rows as this database keeps them."""
    if backend == "sqlite":
        return batch.texts
    return Columns(batch.texts, words=objects(batch.terms.decode().split("\0")[:-1]))


def index_entries(ids: Array, terms: bytes) -> Iterator[tuple[int, bytearray]]:
    """What SQLite's word index has of some text rows. There the next word must follow the last one at once.

    sqlite3 binds a bytearray faster than it binds text or bytes.
    """
    of_rows = bytearray(terms).replace(f" {JOINT} ".encode(), b" ").split(b"\0")[:-1]
    return filter(itemgetter(1), zip(ids.tolist(), of_rows, strict=True))


def insert_texts(session: Session, batch: Batch, meanwhile: Callable[[], object]) -> None:
    database = session.database
    insert_rows(session, database.tables.text, text_table_rows(database.backend, batch), meanwhile)
    _edit_index(session, INDEX_ROW, batch.texts["id"], batch.terms)


def unindex_texts(session: Session, ids: Array, terms: bytes) -> None:
    _edit_index(session, _UNINDEX_ROW, ids, terms)


def _edit_index(session: Session, sql: str, ids: Array, terms: bytes) -> None:
    if session.database.backend == "sqlite":
        # Row by row: before a statement of several rows, FTS5 writes out what it has as one more segment.
        with closing(session.dbapi.cursor()) as cursor:
            cursor.executemany(sql, index_entries(ids, terms))


def stored_terms(session: Session, extent: Extent) -> Iterator[tuple[Array, bytes]]:
    """The ids and the packed terms of stored text rows, in order."""
    waiting = Columns()
    for found in session.stream(session.database.statement(_texts), extent._asdict()):
        ids, documents, texts, terms = map(objects, zip(*found, strict=True))
        is_plain = nulls(terms)
        words = np.empty(len(ids), object)
        words[is_plain] = word_strings_of(texts[is_plain].tolist())
        words[~is_plain] = objects([each.partition(SEAM)[0] for each in terms[~is_plain]])
        rows = Columns(
            id=ids.astype(np.int64), document=documents, words=words, terms=terms, is_plain=is_plain
        )
        rows = waiting.followed_by(rows.take(~is_plain | (words != "")))
        # The terms of the last row with words depend on the next such row.
        last = int(np.flatnonzero(rows["words"] != "").max(initial=0))
        waiting = rows.take(np.arange(last, rows.size))
        yield rows["id"][:last], packed_terms(_all_terms(rows)[:last])
    if waiting.size:
        yield waiting["id"], packed_terms(_all_terms(waiting))


def _all_terms(rows: Columns) -> Array:
    has_words = rows["words"] != ""
    usual = with_seams(rows["words"][has_words], rows["document"][has_words])
    rows["terms"][rows["is_plain"]] = usual[rows["is_plain"][has_words]]
    return rows["terms"]


def _texts(tables: Tables) -> Select[Any]:
    text = tables.text
    chosen = select(text.c.id, text.c.document, text.c.text, text.c.words).where(in_extent(tables, text))
    return chosen.order_by(*text.primary_key)
