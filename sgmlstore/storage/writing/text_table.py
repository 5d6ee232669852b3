"""The text table and its word index, which PostgreSQL keeps by itself and which on SQLite we fill."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from sqlalchemy import Select, column, select, table

from sgmlstore.storage.documents.conditions import Extent, in_extent
from sgmlstore.storage.shredding.columns import Columns, nulls, objects
from sgmlstore.storage.shredding.text_rows import with_seams
from sgmlstore.storage.shredding.texts import word_strings_of
from sgmlstore.storage.tables import PREFIX, Tables
from sgmlstore.storage.word_index.terms import JOINT, SEAM
from sgmlstore.storage.writing.bulk import insert_rows, remove_from_fts

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session

SQLITE_WORDS = table(f"{PREFIX}words", column("rowid"), column("words"))


def text_table_rows(backend: str, texts: Columns) -> Columns:
    """A batch's text rows as this database keeps them."""
    rows = Columns({name: texts[name] for name in ("id", "document", "text")})
    is_left_out = texts["is_plain"] & (backend == "sqlite")
    rows["words"] = np.where(is_left_out, np.array(None), texts["terms"])
    return rows


def fts_rows(texts: Columns) -> Columns:
    """What SQLite's word index has of these rows. There the next word must follow the last one at once."""
    terms, unusual = texts["terms"].copy(), ~texts["is_plain"]
    terms[unusual] = objects([each.replace(f" {JOINT} ", " ") for each in terms[unusual]])
    return Columns(rowid=texts["id"], words=terms).take(terms != "")


def insert_texts(session: Session, texts: Columns) -> None:
    database = session.database
    insert_rows(session, database.tables.text, text_table_rows(database.backend, texts))
    if database.backend == "sqlite":
        insert_rows(session, SQLITE_WORDS, fts_rows(texts))


def unindex_texts(session: Session, texts: Columns) -> None:
    if session.database.backend == "sqlite":
        remove_from_fts(session, SQLITE_WORDS, fts_rows(texts))


def stored_terms(session: Session, extent: Extent) -> Iterator[Columns]:
    """The `id`, `terms` and `is_plain` of stored text rows, in order."""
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
        yield _with_plain_terms(rows).take(slice(last))
    if waiting.size:
        yield _with_plain_terms(waiting)


def _with_plain_terms(rows: Columns) -> Columns:
    has_words = rows["words"] != ""
    usual = with_seams(rows["words"][has_words], rows["document"][has_words])
    rows["terms"][rows["is_plain"]] = usual[rows["is_plain"][has_words]]
    return rows


def _texts(tables: Tables) -> Select[Any]:
    text = tables.text
    chosen = select(text.c.id, text.c.document, text.c.text, text.c.words).where(in_extent(tables, text))
    return chosen.order_by(*text.primary_key)
