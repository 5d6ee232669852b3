"""Keeps the vocabulary in step with the text rows that one transaction adds and removes."""

from __future__ import annotations

import json
from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np
from sqlalchemy import (
    JSON,
    BigInteger,
    ClauseElement,
    Delete,
    Select,
    Text,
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
from sgmlstore.storage.writing.bulk import insert_rows

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session

WORDS_IN_MEMORY = 800_000


class VocabularyEdits:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._changes: dict[str, int] = defaultdict(int)
        self._trigrams: dict[str, str] = {}

    @property
    def is_half_full(self) -> bool:
        return len(self._changes) > WORDS_IN_MEMORY // 2

    def would_overflow(self, words: int) -> bool:
        """Whether `change_counts` may have to save, if it is given so many more."""
        return len(self._changes) + words > WORDS_IN_MEMORY

    def change_counts(self, counts: WordCounts, sign: int) -> None:
        changes = self._changes
        for word, count in counts.pairs():
            changes[word] += sign * count
        if len(changes) > WORDS_IN_MEMORY:
            self.save()

    def prepare(self) -> None:
        """Does the part of `save` that needs no lock. Nothing is lost if counts change after it."""
        self._changes = defaultdict(int, {word: self._changes[word] for word in sorted(self._changes)})
        self._trigrams = {word: " ".join(trigrams(word)) for word in self._changes}

    def save(self) -> None:
        session = self._session
        changes, self._changes = self._changes, defaultdict(int)
        known, self._trigrams = self._trigrams, {}
        [(last_id,)] = session.fetch(session.database.statement(_last_id))
        if last_id:
            self._update_stored(changes)
        words = [word for word, count in changes.items() if count > 0]
        words.sort()
        rows = Columns(
            id=np.arange(len(words)) + last_id + 1,
            word=objects(words),
            count=np.fromiter(map(changes.__getitem__, words), np.int64),
        )
        on_sqlite = session.database.backend == "sqlite"
        if not on_sqlite:
            rows["trigrams"] = objects([known.get(word) or " ".join(trigrams(word)) for word in words])
        insert_rows(session, session.database.tables.vocabulary, rows)
        if on_sqlite and words:
            session.fetch(session.database.statement(_index_trigrams), {"last": last_id})

    def _update_stored(self, changes: dict[str, int]) -> None:
        """Leaves only the words that are not stored in `changes`."""
        session, database = self._session, self._session.database
        given = {"changes": json.dumps({word: change for word, change in changes.items() if change})}
        gone = []
        for word_id, word, count in session.fetch(database.statement(_add_to_counts), given):
            del changes[word]
            if count <= 0:
                gone.append(word_id)
        if gone:
            ids = {"ids": listed(session, gone)}
            if database.backend == "sqlite":
                session.fetch(database.statement(_unindex_trigrams), ids)
            session.fetch(database.statement(_delete_words), ids)


def _last_id(tables: Tables) -> Select[Any]:
    return select(func.coalesce(func.max(tables.vocabulary.c.id), 0))


def _add_to_counts(tables: Tables) -> ClauseElement:
    """The parameter is a JSON object, with a change for each word."""
    words, given = tables.vocabulary.c, bindparam("changes", type_=Text)
    pairs = func.json_each(given) if tables.backend == "sqlite" else func.json_each_text(cast(given, JSON))
    rows = select(pairs.table_valued("key", "value", name="pairs"))
    # OFFSET keeps a planner with old statistics from parsing the JSON again for each stored word.
    changes = rows.offset(0).subquery("changes").c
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
