"""From postings to the texts that match, and their scores. docs/search.md has the formula."""

from collections.abc import Iterable, Mapping
from math import log, sqrt
from typing import NamedTuple

import numpy as np

from sgmlstore.ranking.arrays import Flags, Floats, Ints
from sgmlstore.ranking.patterns import Pattern
from sgmlstore.ranking.postings import Postings
from sgmlstore.ranking.query import SearchQuery

K1, B = 1.5, 0.75
_DECIMALS = 6


class Collection(NamedTuple):
    """All the texts that are ranked against each other."""

    size: int
    average_length: float


def matching(query: SearchQuery, postings: Mapping[Pattern, Postings], count: int) -> Ints:
    """The positions that have every required term or a synonym of it, else any term, and no excluded one."""

    def having(patterns: Iterable[Pattern]) -> Flags:
        flags = np.zeros(count, np.bool_)
        for pattern in patterns:
            flags[postings[pattern].holders] = True
        return flags

    passes = having(query.sought)
    for term in query.terms:
        if term.sign == "+":
            synonyms = (synonym.term for synonym in query.synonyms if term in synonym.of)
            passes &= having(query.patterns[each] for each in (term, *synonyms))
        elif term.sign == "-":
            passes[postings[query.patterns[term]].holders] = False
    return np.flatnonzero(passes)


def scores(
    query: SearchQuery,
    postings: Mapping[Pattern, Postings],
    lengths: Ints,
    collection: Collection,
    positions: Ints,
) -> Floats:
    """Rounded, so that scores which differ only by the order of adding are ties."""
    total = np.zeros(len(lengths))
    for pattern, weight in _weights(query, postings, collection.size).items():
        holders, counts = postings[pattern]
        damping = K1 * (1 - B) + K1 * B / collection.average_length * lengths[holders]
        total[holders] += weight * (K1 + 1) * counts / (counts + damping)
    return total[positions].round(_DECIMALS)


def _weights(query: SearchQuery, postings: Mapping[Pattern, Postings], size: int) -> dict[Pattern, float]:
    def weight(pattern: Pattern) -> float:
        holders, counts = postings[pattern]
        rarity = log(1 + (size - len(holders) + 0.5) / (len(holders) + 0.5))
        # A word that comes in bursts names a topic; one that is spread thinly does not.
        return rarity * sqrt((int(counts.sum()) + 1) / (len(holders) + 1))

    found = {query.patterns[term]: weight(query.patterns[term]) for term in query.wanted}
    for synonym, sources in query.synonyms:
        # However rare it is, a synonym counts for no more than the words that were typed.
        most = sum(weight(query.patterns[term]) for term in sources)
        pattern = query.patterns[synonym]
        found.setdefault(pattern, query.weights.related * min(weight(pattern), most))
    return found
