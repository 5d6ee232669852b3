"""Where a pattern stands in the stored text: from the index alone, or by reading the rows that it finds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from sgmlstore.ranking.arrays import NO_INTS, Ints, ints
from sgmlstore.ranking.cache import cache_of
from sgmlstore.ranking.elements import Elements
from sgmlstore.ranking.excerpts import Excerpt, excerpts_around
from sgmlstore.ranking.id_ranges import IdRange, fetch_texts
from sgmlstore.ranking.languages import decomposed
from sgmlstore.ranking.patterns import Pattern, WordPattern
from sgmlstore.ranking.word_index import frequencies, places_of, places_of_phrase, words_like
from sgmlstore.storage.session import Session
from sgmlstore.storage.word_index.queries import Needle, Word
from sgmlstore.text.words import words

_ROWS_AT_ONCE = 20_000
# No phrase holds this word, so none is found across it.
_ROW_END = f" {'0' * 99} "


class Candidates(NamedTuple):
    """The ids of the text rows in which the index finds a pattern, in order. The index ignores accents."""

    in_one_row: Ints
    across_rows: Ints = NO_INTS  # rows in which a match may start, to end in a later row


def candidates_for(session: Session, patterns: Iterable[Pattern]) -> dict[Pattern, Candidates]:
    def read(unread: list[Pattern]) -> Iterator[tuple[Pattern, Candidates]]:
        by_one_word = {
            pattern: rarest_word(session, pattern) if pattern.near else pattern.words[0]
            for pattern in unread
            if pattern.near or len(pattern.words) == 1
        }
        places = places_of(session, by_one_word.values())
        for pattern in unread:
            if pattern.near:
                yield pattern, Candidates(NO_INTS, places[by_one_word[pattern]])
            elif pattern in by_one_word:
                yield pattern, Candidates(places[by_one_word[pattern]])
            else:
                phrase = tuple(Word(decomposed(word.word), word.is_prefix) for word in pattern.words)
                yield pattern, Candidates(*places_of_phrase(session, Needle((phrase,))))

    return cache_of(session).keep_each("places", patterns, read, lambda found: 8 * sum(map(len, found)))


def all_places(session: Session, patterns: Iterable[Pattern]) -> Ints:
    """The candidates for any of some patterns, in no order."""
    return np.concatenate([NO_INTS, *chain.from_iterable(candidates_for(session, patterns).values())])


def rarest_word(session: Session, pattern: Pattern) -> WordPattern:
    return min(pattern.words, key=lambda word: sum(frequencies(session, words_like(session, word)).values()))


def occurrences(session: Session, pattern: Pattern, elements: Elements) -> tuple[Ints, Ints]:
    """The first and the last text row of each occurrence in these elements. Others may be included.

    The index does not say how often a row has a phrase, so a phrase counts once in each.
    """
    in_one_row, across_rows = map(elements.between, candidates_for(session, [pattern])[pattern])
    if pattern.is_one_word:
        return in_one_row, in_one_row
    found: list[tuple[int, int]] = []
    joined: list[int] = []
    if pattern.accented:
        found, joined = _with_accents(session, pattern, in_one_row, elements)
        in_one_row = NO_INTS
    if pattern.near:
        across_rows = _with_all_words(session, pattern, across_rows, elements.outermost)
    reach = len(pattern.words) + pattern.gap
    places = np.concatenate([across_rows, ints(joined)])
    for excerpt in excerpts_around(session, places, elements, lambda text: len(words(text)) >= reach):
        found += [
            (first, last) for first, last in _rows_of(pattern, excerpt) if pattern.near or first != last
        ]
    firsts, lasts = ints(found).reshape(-1, 2).T
    return np.concatenate([in_one_row, firsts]), np.concatenate([in_one_row, lasts])


def _with_accents(
    session: Session, pattern: Pattern, places: Ints, elements: Elements
) -> tuple[list[tuple[int, int]], list[int]]:
    """The occurrences within one row that have the right accents; and the join rows, still unchecked."""
    places = np.unique(places)
    holders = elements.innermost(places, places)
    places, documents = places[holders >= 0].tolist(), elements.documents[holders[holders >= 0]].tolist()
    found: list[tuple[int, int]] = []
    joined: list[int] = []
    for start in range(0, len(places), _ROWS_AT_ONCE):
        batch = slice(start, start + _ROWS_AT_ONCE)
        rows = fetch_texts(session, list(map(IdRange, places[batch], places[batch], documents[batch])))
        joined += [row for row, text in rows.items() if not text]
        end = _ROW_END if len(pattern.words) > 1 else " "
        found += _rows_of(pattern, Excerpt(list(rows), [text + end for text in rows.values()]))
    return found, joined


def _rows_of(pattern: Pattern, excerpt: Excerpt) -> Iterator[tuple[int, int]]:
    return map(excerpt.rows_of, excerpt.finder.find(pattern))


def _with_all_words(session: Session, pattern: Pattern, places: Ints, elements: Elements) -> Ints:
    """The places whose element has every word of the pattern."""
    for others in places_of(session, pattern.words).values():
        places = places[np.isin(elements.innermost(places, places), elements.innermost(others, others))]
    return places
