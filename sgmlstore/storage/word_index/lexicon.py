"""Finding stored words by how they begin or by what they hold."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sqlalchemy import Select, bindparam, column, func, literal_column, select, table

from sgmlstore.storage.constants import LAST_CHARACTER
from sgmlstore.storage.tables import PREFIX, Tables

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session

SQLITE_TRIGRAMS = table(f"{PREFIX}trigrams", column("rowid"), column("word"))


def trigrams(word: str) -> list[str]:
    return [word[start : start + 3] for start in range(len(word) - 2)]


def words_with_prefix(session: Session, prefix: str, limit: int) -> list[str]:
    """The first `limit` words, by code point, that begin so."""
    values = {"first": prefix, "last": prefix + LAST_CHARACTER, "limit": limit}
    return [word for (word,) in session.fetch(session.database.statement(_between), values)]


def words_containing(session: Session, part: str, limit: int) -> list[str]:
    """Up to `limit` words that hold `part`, which has at least three characters."""
    values: dict[str, Any] = {"part": part, "limit": limit}
    if session.database.backend == "sqlite":
        build = _containing_on_sqlite
        values["trigrams"] = " ".join('"{}"'.format(trigram.replace('"', '""')) for trigram in trigrams(part))
    else:
        build = _containing_on_postgresql
        values["trigrams"] = " ".join(trigrams(part))
    return sorted(word for (word,) in session.fetch(session.database.statement(build), values))


def _between(tables: Tables) -> Select[Any]:
    word = tables.vocabulary.c.word
    chosen = select(word).where(word >= bindparam("first"), word <= bindparam("last"))
    return chosen.order_by(word).limit(bindparam("limit"))


def _containing_on_sqlite(tables: Tables) -> Select[Any]:
    word = tables.vocabulary.c.word
    return (
        select(word)
        .join_from(SQLITE_TRIGRAMS, tables.vocabulary, tables.vocabulary.c.id == SQLITE_TRIGRAMS.c.rowid)
        .where(literal_column(SQLITE_TRIGRAMS.name).op("MATCH")(bindparam("trigrams")))
        .where(func.instr(word, bindparam("part")) > 0)
        .limit(bindparam("limit"))
    )


def _containing_on_postgresql(tables: Tables) -> Select[Any]:
    words, space = tables.vocabulary.c, literal_column("' '", tables.vocabulary.c.word.type)
    wanted = func.string_to_array(bindparam("trigrams"), space)
    return (
        select(words.word)
        .where(func.string_to_array(words.trigrams, space).op("@>")(wanted))
        .where(func.strpos(words.word, bindparam("part")) > 0)
        .limit(bindparam("limit"))
    )
