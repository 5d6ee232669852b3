"""What ranking asks of the word index. A place is the id of a text row."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import (
    ARRAY,
    ColumnElement,
    Integer,
    Select,
    Text,
    bindparam,
    case,
    cast,
    column,
    func,
    literal_column,
    select,
    table,
)

from sgmlstore.ranking.arrays import NO_INTS, Ints, packed, unpacked
from sgmlstore.ranking.cache import cache_of
from sgmlstore.ranking.finding import Finder
from sgmlstore.ranking.languages import composed, decomposed, stems
from sgmlstore.ranking.patterns import Pattern, WordPattern
from sgmlstore.storage.constants import LAST_CHARACTER
from sgmlstore.storage.documents.conditions import is_listed, listed
from sgmlstore.storage.session import Session
from sgmlstore.storage.tables import POSTGRESQL_TERMS, PREFIX, Tables
from sgmlstore.storage.word_index.queries import Needle, Word, written
from sgmlstore.storage.word_index.terms import SEAM

_SQLITE_WORDS = table(f"{PREFIX}words", column("rowid"), column("words"))
_SQLITE_OCCURRENCES = table(f"{PREFIX}occurrences", column("term"), column("doc"))
_SAMPLE_ROWS = 30


def words_like(session: Session, pattern: WordPattern) -> list[str]:
    """The stored words that fit a pattern, as the index has them."""

    def read() -> list[str]:
        if pattern.is_literal:
            return list(frequencies(session, [decomposed(pattern.word)]))
        if pattern.beginnings != ("",):
            fitting = pattern.select(_words_beginning(session, pattern.beginnings))
        elif pattern.language and not pattern.edits:
            fitting = _words_by_stem(session, pattern.language).get(pattern.stem, [])
        else:
            fitting = pattern.select(all_words(session))
        return sorted(map(decomposed, set(fitting)))

    return cache_of(session).keep(("words", pattern), read, _size_of_words)


def all_words(session: Session) -> list[str]:
    """The stored words, composed."""
    return cache_of(session).keep("all words", lambda: _words_beginning(session, [""]), _size_of_words)


def _words_beginning(session: Session, beginnings: Sequence[str]) -> list[str]:
    firsts = {"words": listed(session, map(decomposed, beginnings))}
    [(found,)] = session.fetch(session.database.statement(_words_from), firsts)
    return composed(found or "").split()


def _words_by_stem(session: Session, language: str) -> dict[str, list[str]]:
    def read() -> dict[str, list[str]]:
        stored, found = all_words(session), defaultdict(list)
        for word, stemmed in zip(stored, stems(stored, language), strict=True):
            found[stemmed].append(word)
        return found

    return cache_of(session).keep(("stems", language), read, lambda found: 200 * len(found))


def frequencies(session: Session, stored: Sequence[str]) -> dict[str, int]:
    """How often each of these words stands in the store."""
    return dict(session.fetch(session.database.statement(_frequencies), {"words": listed(session, stored)}))


def places_of(session: Session, pattern: WordPattern) -> Ints:
    """In order, a place for each occurrence of a word that fits."""
    if not (stored := words_like(session, pattern)):
        return NO_INTS
    [(found,)] = session.fetch(session.database.statement(_occurrences), {"words": listed(session, stored)})
    return np.sort(unpacked(found), kind="stable")


def places_of_phrase(session: Session, needle: Needle) -> tuple[Ints, Ints]:
    """In order, the text rows that have a phrase, and those in which it may start and run on."""
    backend, statement = session.database.backend, session.database.statement
    [(whole,)] = session.fetch(
        statement(_phrase), {"query": written(needle.within_a_row, backend), "phrase": needle.plain}
    )
    [(begun,)] = session.fetch(statement(_places), {"query": written(needle.across_rows, backend)})
    return np.sort(unpacked(whole), kind="stable"), np.sort(unpacked(begun), kind="stable")


def sample_of(session: Session, word: str) -> list[tuple[str, int, int]]:
    """Some texts that have a word, each with the word's start and end."""
    query = written(Word(word), session.database.backend)
    texts = [text for (text,) in session.fetch(session.database.statement(_sample), {"query": query})]
    pattern = Pattern((WordPattern(composed(word)),))
    return [(text, *span) for text in texts for span in Finder(text).find(pattern)]


def _size_of_words(found: list[str]) -> int:
    return 70 * len(found)


def _listed_words(tables: Tables) -> Any:
    if tables.backend == "sqlite":
        return func.json_each(bindparam("words")).table_valued("value")
    return func.unnest(cast(bindparam("words"), ARRAY(Text))).table_valued("value").render_derived()


def _words_from(tables: Tables) -> Select[Any]:
    word, given = tables.vocabulary.c.word, _listed_words(tables)
    last = given.c.value.concat(literal_column(f"'{LAST_CHARACTER}'", Text))
    beginning_so = select(packed(tables, word)).where(word >= given.c.value, word <= last)
    return select(packed(tables, beginning_so.correlate(given).scalar_subquery())).select_from(given)


def _frequencies(tables: Tables) -> Select[Any]:
    vocabulary = tables.vocabulary.c
    return select(vocabulary.word, vocabulary["count"]).where(is_listed(tables, vocabulary.word, "words"))


def _has_terms(query: Any) -> ColumnElement[bool]:
    from sqlalchemy.dialects.postgresql import TSQUERY  # slow to import, and of no use on SQLite

    return literal_column(POSTGRESQL_TERMS.format(words="words")).bool_op("@@")(cast(query, TSQUERY))


def _occurrences(tables: Tables) -> Select[Any]:
    given = _listed_words(tables)
    if tables.backend == "sqlite":
        return select(packed(tables, _SQLITE_OCCURRENCES.c.doc)).where(
            _SQLITE_OCCURRENCES.c.term.in_(select(given))
        )
    text, word = tables.text.c, given.c.value
    times = func.cardinality(
        func.array_positions(func.string_to_array(text.words, literal_column("' '")), word)
    )
    # Splitting a row into words is slow, so it is done only where the word occurs twice as a substring.
    removed = func.octet_length(text.words) - func.octet_length(
        func.replace(text.words, word, literal_column("''"))
    )
    place = cast(text.id, Text)
    repeated = case(
        (removed > func.octet_length(word), func.repeat(place.concat(literal_column("' '")), times)),
        else_=place,
    )
    return select(packed(tables, repeated)).select_from(
        given.join(tables.text, _has_terms(func.quote_literal(word)))
    )


def _places(tables: Tables) -> Select[Any]:
    if tables.backend == "sqlite":
        index = _SQLITE_WORDS.c
        return select(packed(tables, index.rowid)).where(index.words.bool_op("MATCH")(bindparam("query")))
    return select(packed(tables, tables.text.c.id)).where(_has_terms(bindparam("query")))


def _phrase(tables: Tables) -> Select[Any]:
    if tables.backend == "sqlite":
        return _places(tables)
    # PostgreSQL's index has no positions, so it finds every row that has all the words.
    own_words = func.split_part(tables.text.c.words, literal_column(f"'{SEAM}'"), literal_column("1"))
    spaced = literal_column("' '", Text).concat(own_words)
    return _places(tables).where(func.strpos(spaced, bindparam("phrase")) > literal_column("0"))


def _sample(tables: Tables) -> Select[Any]:
    text, most = tables.text.c, literal_column(str(_SAMPLE_ROWS), Integer)
    if tables.backend == "sqlite":
        index = _SQLITE_WORDS.c
        first = select(index.rowid).where(index.words.bool_op("MATCH")(bindparam("query"))).limit(most)
        return select(text.text).where(text.id.in_(first))
    # Adding zero keeps the planner from walking the whole table in the order of its key.
    return (
        select(text.text)
        .where(_has_terms(bindparam("query")))
        .order_by(text.id + literal_column("0"))
        .limit(most)
    )
