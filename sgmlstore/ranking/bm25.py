"""From postings to the texts that match, and their scores. docs/search.md has the formula."""

from collections.abc import Mapping
from math import log, sqrt
from typing import NamedTuple

import numpy as np

from sgmlstore.ranking.arrays import NO_INTS, Flags, Floats, Ints, is_among, sums_by_key
from sgmlstore.ranking.patterns import Pattern
from sgmlstore.ranking.query import SearchQuery

K1, B = 1.5, 0.75
_DECIMALS = 6


class Collection(NamedTuple):
    """All the texts that are ranked against each other."""

    size: int
    average_length: float

    @classmethod
    def of(cls, lengths: Ints) -> "Collection":
        return cls(len(lengths), (int(lengths.sum()) or 1) / (len(lengths) or 1))


class Postings(NamedTuple):
    """The texts that have one pattern."""

    holders: Ints  # their positions, in order
    counts: Ints
    saturations: Floats  # each one's score for the pattern, before the pattern's weight is applied
    weight: float


def postings_of(holders: Ints, counts: Ints, lengths: Ints, collection: Collection) -> Postings:
    """`lengths` are in words, and are those of all the texts that `holders` refers to."""
    damping = K1 * (1 - B) + K1 * B / collection.average_length * lengths[holders]
    rarity = log(1 + (collection.size - len(holders) + 0.5) / (len(holders) + 0.5))
    # A word that recurs within the same few texts usually names a topic.
    burstiness = sqrt((int(counts.sum()) + 1) / (len(holders) + 1))
    return Postings(holders, counts, (K1 + 1) * counts / (counts + damping), rarity * burstiness)


def scored(query: SearchQuery, postings: Mapping[Pattern, Postings]) -> tuple[Ints, Floats]:
    """The positions of the texts that match, in order, and their scores."""
    positions, scores = scored_without_signs(query, postings)
    if any(term.sign for term in query.terms):
        passes = _obey_signs(query, postings, positions)
        return positions[passes], scores[passes]
    return positions, scores


def scored_without_signs(query: SearchQuery, postings: Mapping[Pattern, Postings]) -> tuple[Ints, Floats]:
    """As `scored`, for all the texts that have any wanted term.

    The scores are rounded, so that those which differ only by the order of adding are ties.
    """
    weights = _weights(query, postings)
    if not weights:
        return NO_INTS, np.zeros(0)
    positions, scores = sums_by_key(
        [postings[pattern].holders for pattern in weights],
        [postings[pattern].saturations * weight for pattern, weight in weights.items()],
    )
    return positions, scores.round(_DECIMALS)


def _obey_signs(query: SearchQuery, postings: Mapping[Pattern, Postings], positions: Ints) -> Flags:
    """Which of the texts have every required term or a synonym of it, and no excluded one."""
    passes = np.ones(len(positions), np.bool_)
    for term in query.terms:
        if term.sign:
            synonyms = (synonym.term for synonym in query.synonyms if term in synonym.of)
            patterns = (query.patterns[each] for each in (term, *synonyms))
            has_term = np.any([is_among(positions, postings[each].holders) for each in patterns], axis=0)
            passes &= has_term if term.sign == "+" else ~has_term
    return passes


def _weights(query: SearchQuery, postings: Mapping[Pattern, Postings]) -> dict[Pattern, float]:
    patterns = query.patterns
    found = {patterns[term]: postings[patterns[term]].weight for term in query.wanted}
    for synonym, sources in query.synonyms:
        # However rare it is, a synonym counts for no more than the words that were typed.
        most = sum(postings[patterns[term]].weight for term in sources)
        weight = min(postings[patterns[synonym]].weight, most)
        found.setdefault(patterns[synonym], query.weights.related * weight)
    return found
