"""The elements, or the texts, that match a search."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from sgmlstore.errors import QueryError
from sgmlstore.ranking import bm25
from sgmlstore.ranking.arrays import Flags, Floats, Ints, ints
from sgmlstore.ranking.elements import Elements
from sgmlstore.ranking.finding import Finder
from sgmlstore.ranking.occurrences import occurrences
from sgmlstore.ranking.patterns import Pattern
from sgmlstore.ranking.postings import counts_in, stored_postings
from sgmlstore.ranking.query import SearchQuery, read_query
from sgmlstore.storage.session import Session
from sgmlstore.text.search_terms import Term
from sgmlstore.text.words import words

MOST_TERMS = 300


@dataclass(frozen=True)
class Matches:
    """Elements that match, with their scores. They are in document order, except after `best`."""

    _among: Elements
    _postings: Mapping[Pattern, bm25.Postings]
    _positions: Ints
    scores: Floats

    def __len__(self) -> int:
        return len(self._positions)

    @cached_property
    def elements(self) -> Elements:
        return self._among.take(self._positions)

    @cached_property
    def ids(self) -> Ints:
        return self._among.ids[self._positions]

    @property
    def documents(self) -> Ints:
        return self._among.documents[self._positions]

    @property
    def names(self) -> Ints:
        return self._among.names[self._positions]

    @property
    def may_nest(self) -> bool:
        return self._among.is_nested

    @property
    def nesting(self) -> Flags:
        """Which of them contain, or lie inside, another of the elements that were ranked."""
        return self._among.nesting[self._positions]

    def counts(self, pattern: Pattern) -> Ints:
        """How often each element has one of the search's patterns."""
        holders, counts, *_ = self._postings[pattern]
        if not len(holders):
            return np.zeros(len(self), np.int64)
        nearest = holders.searchsorted(self._positions)
        found: Ints = counts.take(nearest, mode="clip") * (
            holders.take(nearest, mode="clip") == self._positions
        )
        return found

    def take(self, which: Any) -> Matches:
        return Matches(self._among, self._postings, self._positions[which], self.scores[which])

    def best(self, count: int) -> Matches:
        """The highest scores first. Ties keep document order."""
        least = -np.inf
        if 0 < count < len(self):
            # Each of `count` blocks has a score that is at least this high.
            least = self.scores[len(self) % count :].reshape(count, -1).max(axis=1).min()
        contenders = (self.scores >= least).nonzero()[0]
        return self.take(contenders[np.argsort(-self.scores[contenders], kind="stable")[:count]])


def match_query(session: Session, query: SearchQuery, name_ids: Iterable[int]) -> Matches:
    """The elements of these names that match. They are ranked against all elements of these names."""
    _refuse_too_many_terms(query)
    names = tuple(sorted(set(name_ids)))
    elements, postings = stored_postings(session, names, set(query.patterns.values()))
    return Matches(elements, postings, *bm25.scored(query, postings))


def match_among(session: Session, query: SearchQuery, elements: Elements) -> Matches:
    """Those of some elements that have any wanted term, ranked against each other alone."""
    collection = bm25.Collection.of(elements.lengths)
    postings = {
        pattern: bm25.postings_of(
            *elements.count(*occurrences(session, pattern, elements)), elements.lengths, collection
        )
        for pattern in query.sought
    }
    return Matches(elements, postings, *bm25.scored_without_signs(query, postings))


def match_elements(session: Session, text: str, name_ids: Iterable[int], *, loose: bool = False) -> Matches:
    """For MATCH. With `loose`, all the elements that could match if some of their text were left out."""
    query = read_query(session, text)
    return match_query(session, loosened(query) if loose else query, name_ids)


def match_texts(session: Session, text: str, texts: Sequence[str], tag: str = "\0") -> list[float | None]:
    """The score of each text among these, or None if it does not match. `tag` marks where tags stood."""
    query = read_query(session, text)
    _refuse_too_many_terms(query)
    distinct = {each: number for number, each in enumerate(dict.fromkeys(texts))}
    numbers, pieces = ints([distinct[each] for each in texts]), [each.split(tag) for each in distinct]
    finders = [Finder("".join(each), list(accumulate(map(len, each[:-1])))) for each in pieces]
    lengths = ints([len(words(finder.text)) for finder in finders])[numbers]
    collection = bm25.Collection.of(lengths)
    postings = {}
    for pattern in set(query.patterns.values()):
        counts = counts_in(finders, pattern)[numbers]
        holders = np.flatnonzero(counts)
        postings[pattern] = bm25.postings_of(holders, counts[holders], lengths, collection)
    positions, found = bm25.scored(query, postings)
    scores = dict(zip(positions.tolist(), found.tolist(), strict=True))
    return list(map(scores.get, range(len(texts))))


def loosened(query: SearchQuery) -> SearchQuery:
    """A wider search, for one word of each term. The index cannot find a phrase across excepted text."""
    terms = *query.wanted, *(synonym.term for synonym in query.synonyms)
    firsts = [term if len(term.words) == 1 else Term((max(term.words[:-1], key=len),)) for term in terms]
    return replace(query, terms=tuple(replace(term, sign="", accented=()) for term in firsts), synonyms=())


def _refuse_too_many_terms(query: SearchQuery) -> None:
    if len(query.terms) > MOST_TERMS:
        raise QueryError(f"the search has {len(query.terms):,} terms; the limit is {MOST_TERMS}")
