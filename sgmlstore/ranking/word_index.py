"""What ranking asks of the word index. A place is the id of a text row."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from sqlalchemy import (
    ARRAY,
    ColumnElement,
    Integer,
    Select,
    Text,
    bindparam,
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
from sgmlstore.storage.shredding.postings import ids_from
from sgmlstore.storage.tables import POSTGRESQL_TERMS, PREFIX, Tables
from sgmlstore.storage.word_index.queries import Needle, Word, written
from sgmlstore.storage.word_index.terms import SEAM

_SQLITE_WORDS = table(f"{PREFIX}words", column("rowid"), column("words"))
_SQLITE_OCCURRENCES = table(f"{PREFIX}occurrences", column("term"), column("doc"))
_SAMPLE_ROWS = 30


def words_like(session: Session, pattern: WordPattern) -> list[str]:
    """The stored words that fit a pattern, as the index has them."""
    return _words_like_each(session, [pattern])[pattern]


def _words_like_each(session: Session, patterns: Iterable[WordPattern]) -> dict[WordPattern, list[str]]:
    def read(unread: list[WordPattern]) -> Iterator[tuple[WordPattern, list[str]]]:
        begun = {each for pattern in unread if not pattern.is_literal for each in pattern.beginnings}
        candidates = _words_beginning(session, begun - {""})
        for pattern in unread:
            if pattern.is_literal:
                fitting = [pattern.word] if frequencies(session, [decomposed(pattern.word)]) else []
            elif pattern.beginnings != ("",):
                fitting = pattern.select([word for each in pattern.beginnings for word in candidates[each]])
            elif pattern.language and not pattern.edits:
                fitting = _words_by_stem(session, pattern.language).get(pattern.stem, [])
            else:
                fitting = pattern.select(all_words(session))
            yield pattern, sorted(map(decomposed, set(fitting)))

    return cache_of(session).keep_each("words", patterns, read, _size_of_words)


def all_words(session: Session) -> list[str]:
    """The stored words, composed."""
    return cache_of(session).keep("all words", lambda: _words_beginning(session, {""})[""], _size_of_words)


def _words_beginning(session: Session, beginnings: set[str]) -> dict[str, list[str]]:
    if not beginnings:
        return {}
    firsts = {"words": listed(session, set(map(decomposed, beginnings)))}
    found: dict[str, str | None] = dict(session.fetch(session.database.statement(_words_from), firsts))
    return {each: _split(found[decomposed(each)]) for each in beginnings}


def _split(words: str | None) -> list[str]:
    return composed(words).split(",") if words else []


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


def places_of(session: Session, patterns: Collection[WordPattern]) -> dict[WordPattern, Ints]:
    """For each pattern, in order, a place for each occurrence of a word that fits."""
    stored = _words_like_each(session, patterns)
    places = _places_of_words(session, {word for words in stored.values() for word in words})
    return {
        pattern: np.sort(
            np.concatenate([NO_INTS, *(places.get(word, NO_INTS) for word in words)]), kind="stable"
        )
        for pattern, words in stored.items()
    }


def _places_of_words(session: Session, words: set[str]) -> dict[str, Ints]:
    if not words:
        return {}
    rows = session.fetch(session.database.statement(_occurrences), {"words": listed(session, words)})
    if session.database.backend == "sqlite":
        return {word: unpacked(ids) for word, ids in rows}
    return {word: ids_from(unpacked(firsts), unpacked(sizes), places) for word, firsts, sizes, places in rows}


def places_of_phrase(session: Session, needle: Needle) -> tuple[Ints, Ints]:
    """In order, the text rows that have a phrase, and those in which it may start and run on."""
    backend = session.database.backend
    queries = {"whole": written(needle.within_a_row, backend), "begun": written(needle.across_rows, backend)}
    [(whole, begun)] = session.fetch(session.database.statement(_phrase), queries | {"phrase": needle.plain})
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
    return select(given.c.value, beginning_so.correlate(given).scalar_subquery())


def _frequencies(tables: Tables) -> Select[Any]:
    vocabulary = tables.vocabulary.c
    return select(vocabulary.word, vocabulary["count"]).where(is_listed(tables, vocabulary.word, "words"))


def _has_terms(query: Any) -> ColumnElement[bool]:
    from sqlalchemy.dialects.postgresql import TSQUERY  # slow to import, and of no use on SQLite

    return literal_column(POSTGRESQL_TERMS.format(words="words")).bool_op("@@")(cast(query, TSQUERY))


def _occurrences(tables: Tables) -> Select[Any]:
    given = _listed_words(tables)
    word = given.c.value
    if tables.backend == "sqlite":
        ids = select(packed(tables, _SQLITE_OCCURRENCES.c.doc)).where(_SQLITE_OCCURRENCES.c.term == word)
        return select(word, ids.correlate(given).scalar_subquery())
    posting = tables.posting.c
    places = posting.places[func.array_position(posting.words, word)]
    has_word = posting.words.bool_op("@>")(func.array_append(literal_column("'{}'"), word))
    rows = select(word, posting.first_id, places.label("places")).join_from(given, tables.posting, has_word)
    # OFFSET keeps the planner from looking for the word again for each aggregate.
    found = rows.offset(literal_column("0")).subquery().c
    return (
        select(found.value, packed(tables, found.first_id), packed(tables, func.length(found.places)))
        .add_columns(func.string_agg(found.places, literal_column("''")))
        .group_by(found.value)
    )


def _places(tables: Tables, query: str) -> Select[Any]:
    if tables.backend == "sqlite":
        index = _SQLITE_WORDS.c
        return select(packed(tables, index.rowid)).where(index.words.bool_op("MATCH")(bindparam(query)))
    return select(packed(tables, tables.text.c.id)).where(_has_terms(bindparam(query)))


def _phrase(tables: Tables) -> Select[Any]:
    whole = _places(tables, "whole")
    if tables.backend == "postgresql":
        # Its index has no positions, so it finds every row that has all the words.
        own_words = func.split_part(tables.text.c.words, literal_column(f"'{SEAM}'"), literal_column("1"))
        spaced = literal_column("' '", Text).concat(own_words)
        whole = whole.where(func.strpos(spaced, bindparam("phrase")) > literal_column("0"))
    return select(whole.scalar_subquery(), _places(tables, "begun").scalar_subquery())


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
