"""The part of the check that looks into each database's own indexes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from sqlalchemy import select, text

from sgmlstore.storage.shredding.postings import stored_occurrences
from sgmlstore.storage.tables import PREFIX
from sgmlstore.storage.word_index.lexicon import SQLITE_TRIGRAMS, trigrams

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session

_INDEXES = {
    "sqlite": "SELECT name FROM sqlite_master WHERE type = 'index' AND tbl_name = :table",
    "postgresql": "SELECT relname FROM pg_index JOIN pg_class ON oid = indexrelid "
    "WHERE indisvalid AND indrelid = CAST(CAST(:table AS text) AS regclass)",
}


def index_problems(session: Session) -> Iterator[str]:
    database = session.database
    for table in database.tables.metadata.tables.values():
        quoted = database.quoted(table)
        present = {name for (name,) in _rows(session, text(_INDEXES[database.backend]), table=quoted)}
        for missing in sorted({str(index.name) for index in table.indexes} - present):
            yield f"the index {missing} is missing or invalid"
        if database.backend == "sqlite":
            findings = session.fetch(database.prepare(text(f"PRAGMA integrity_check({table.name})")))
            yield from (f"{table.name}: {finding}" for (finding,) in findings if finding != "ok")
    if not _trigrams_agree(session):
        yield "the trigram index disagrees with the vocabulary"


def word_index_entries(session: Session) -> Iterator[tuple[Any, ...]]:
    """The term and the text row of each entry that we put in the word index. On SQLite its place follows."""
    if session.database.backend == "sqlite":
        yield from _rows(session, text(f'SELECT term, doc, "offset" FROM {PREFIX}occurrences'))
        return
    posting = session.database.tables.posting.c
    rows = _rows(session, select(posting.first_id, posting.last_id, posting.words, posting.places))
    for first_id, last_id, words, places in rows:
        found = stored_occurrences(first_id, [(words, places)])
        yield from found.take(found.ids <= last_id).pairs()


def _trigrams_agree(session: Session) -> bool:
    vocabulary = session.database.tables.vocabulary.c
    words = _rows(session, select(vocabulary.id, vocabulary.word, vocabulary.trigrams))
    if session.database.backend == "postgresql":
        return sum(stored != " ".join(trigrams(word)) for _, word, stored in words) == 0
    expected = sum(hash((trigram, word_id)) for word_id, word, _ in words for trigram in set(trigrams(word)))
    view = f"temp.{SQLITE_TRIGRAMS.name}_entries"
    module = f"fts5vocab(main, {SQLITE_TRIGRAMS.name}, instance)"
    session.execute(f"CREATE VIRTUAL TABLE IF NOT EXISTS {view} USING {module}")
    return expected == sum(map(hash, _rows(session, text(f"SELECT term, doc FROM {view}"))))


def _rows(session: Session, clause: Any, **values: Any) -> Iterator[tuple[Any, ...]]:
    for rows in session.stream(session.database.prepare(clause), values):
        yield from rows
