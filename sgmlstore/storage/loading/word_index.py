"""The word index. PostgreSQL keeps it from the text table; on SQLite it is a table that we fill ourselves."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from sqlalchemy import Select, column, select, table

from sgmlstore.storage.constants import SEAM
from sgmlstore.storage.loading.bulk import insert_rows, remove_from_fts
from sgmlstore.storage.loading.columns import Columns, objects
from sgmlstore.storage.loading.sql import Extent, in_extent
from sgmlstore.storage.loading.text_rows import index_terms
from sgmlstore.storage.tables import PREFIX, Tables
from sgmlstore.text.words import word_string

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session

SQLITE_WORDS = table(f"{PREFIX}words", column("rowid"), column("words"))


def text_table_rows(backend: str, texts: Columns) -> Columns:
    """A batch's text rows as this database keeps them."""
    rows = Columns({name: texts[name] for name in ("id", "document", "text")})
    rows["words"] = texts["split_words" if backend == "sqlite" else "terms"]
    return rows


def index_texts(session: Session, texts: Columns) -> None:
    if session.database.backend == "sqlite":
        insert_rows(session, SQLITE_WORDS, _entries(texts))


def unindex_texts(session: Session, texts: Columns) -> None:
    if session.database.backend == "sqlite":
        remove_from_fts(session, SQLITE_WORDS, _entries(texts))


def _entries(texts: Columns) -> Columns:
    return Columns(rowid=texts["id"], words=texts["terms"]).take(texts["terms"] != "")


def stored_texts(session: Session, extent: Extent) -> Iterator[Columns]:
    """The `id`, own `words` and index `terms` of the stored text rows that have words, in order."""
    waiting: list[tuple[int, int, str]] = []
    for rows in session.stream(session.database.statement(_texts), extent._asdict()):
        for row_id, document, text, stored in rows:
            if words := word_string(text) if stored is None else stored.partition(SEAM)[0]:
                waiting.append((row_id, document, words))
        # The last row's terms depend on the row after it.
        yield _with_terms(waiting).take(slice(-1))
        del waiting[:-1]
    yield _with_terms(waiting)


def _with_terms(rows: list[Any]) -> Columns:
    ids, documents, words = ([row[place] for row in rows] for place in range(3))
    return Columns(id=np.array(ids), words=objects(words), terms=objects(index_terms(words, documents)))


def _texts(tables: Tables) -> Select[Any]:
    text = tables.text
    chosen = select(text.c.id, text.c.document, text.c.text, text.c.words).where(in_extent(tables, text))
    return chosen.order_by(*text.primary_key)
