"""Keeps the vocabulary in step with the text rows that one transaction adds and removes."""

from __future__ import annotations

import json
from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np
from sqlalchemy import (
    BigInteger,
    ClauseElement,
    Delete,
    Select,
    bindparam,
    cast,
    column,
    delete,
    func,
    insert,
    literal,
    select,
    table,
    update,
)

from sgmlstore.storage.documents.conditions import is_listed, listed
from sgmlstore.storage.shredding.columns import Columns, objects
from sgmlstore.storage.shredding.word_counts import WordCounts
from sgmlstore.storage.tables import Tables
from sgmlstore.storage.word_index.lexicon import SQLITE_TRIGRAMS, trigrams
from sgmlstore.storage.writing.bulk import insert_rows, json_members

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session

WORDS_IN_MEMORY = 800_000


class VocabularyEdits:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._changes: dict[str, int] = defaultdict(int)
        self._prepared: tuple[Columns, str] | None = None

    @property
    def is_half_full(self) -> bool:
        return len(self._changes) > WORDS_IN_MEMORY // 2

    def would_overflow(self, words: int) -> bool:
        """Whether `change_counts` may have to save, if it is given so many more."""
        return len(self._changes) + words > WORDS_IN_MEMORY

    def change_counts(self, counts: WordCounts, sign: int) -> None:
        changes, self._prepared = self._changes, None
        for word, count in counts.pairs():
            changes[word] += sign * count
        if len(changes) > WORDS_IN_MEMORY:
            self.save()

    def prepare(self) -> None:
        """Does the part of `save` that needs no lock. If counts change after this, it is done again."""
        rows = self._rows()
        self._prepared = rows, _as_json(rows)

    def _rows(self) -> Columns:
        """A row for each word whose count changes, in the order of the index on words."""
        words = sorted(self._changes)
        rows = Columns(
            word=objects(words), count=np.fromiter(map(self._changes.__getitem__, words), np.int64)
        )
        rows = rows.take(rows["count"] != 0)
        if self._session.database.backend == "postgresql":
            rows["trigrams"] = objects([" ".join(trigrams(word)) for word in rows["word"]])
        return rows

    def save(self) -> None:
        session, database = self._session, self._session.database
        rows, changes = self._prepared or (self._rows(), "")
        self._changes, self._prepared = defaultdict(int), None
        [(last_id,)] = session.fetch(database.statement(_last_id))
        is_new = rows["count"] > 0
        if last_id:
            stored = self._update_stored(changes or _as_json(rows))
            is_new &= ~np.fromiter(map(stored.__contains__, rows["word"]), bool)
        rows = rows.take(is_new)
        rows["id"] = np.arange(rows.size) + last_id + 1
        insert_rows(session, database.tables.vocabulary, rows)
        if rows.size and database.backend == "sqlite":
            session.fetch(database.statement(_index_trigrams), {"last": last_id})

    def _update_stored(self, changes: str) -> set[str]:
        """Gives the words that were stored."""
        session, database = self._session, self._session.database
        updated = session.fetch(database.statement(_add_to_counts), {"changes": changes})
        if gone := [word_id for word_id, _, count in updated if count <= 0]:
            ids = {"ids": listed(session, gone)}
            if database.backend == "sqlite":
                session.fetch(database.statement(_unindex_trigrams), ids)
            session.fetch(database.statement(_delete_words), ids)
        return {word for _, word, _ in updated}


def _as_json(rows: Columns) -> str:
    return json.dumps(dict(zip(rows["word"].tolist(), rows["count"].tolist(), strict=True)))


def _last_id(tables: Tables) -> Select[Any]:
    return select(func.coalesce(func.max(tables.vocabulary.c.id), 0))


def _add_to_counts(tables: Tables) -> ClauseElement:
    """The parameter is a JSON object, with a change for each word."""
    words, changes = tables.vocabulary.c, json_members(tables.backend, "changes").c
    return (
        update(tables.vocabulary)
        .where(words.word == changes["key"])
        .values(count=words["count"] + cast(changes.value, BigInteger))
        .returning(words.id, words.word, words["count"])
    )


def _index_trigrams(tables: Tables) -> ClauseElement:
    words = tables.vocabulary.c
    new = select(words.id, words.word).where(words.id > bindparam("last"))
    return insert(SQLITE_TRIGRAMS).from_select(["rowid", "word"], new)


def _unindex_trigrams(tables: Tables) -> ClauseElement:
    words, name = tables.vocabulary.c, SQLITE_TRIGRAMS.name
    gone = select(literal("delete"), words.id, words.word).where(is_listed(tables, words.id, "ids"))
    index = table(name, column(name), column("rowid"), column("word"))
    return insert(index).from_select(index.c.keys(), gone)


def _delete_words(tables: Tables) -> Delete:
    return delete(tables.vocabulary).where(is_listed(tables, tables.vocabulary.c.id, "ids"))
