"""An element and one inside it are not both hits for the same words."""

from collections.abc import Sequence

import numpy as np

from sgmlstore.ranking.arrays import Flags
from sgmlstore.ranking.matching import Matches
from sgmlstore.ranking.patterns import Pattern


def without_repeats(matches: Matches, patterns: Sequence[Pattern]) -> Matches:
    """Looks only at the matches that nest, which are often few."""
    nesting = matches.nesting
    nested = matches.take(nesting)
    if not nested.elements.is_nested:
        return matches
    is_hit = ~nesting
    is_hit[nesting] = _are_hits(nested, patterns)
    return matches.take(is_hit)


def _are_hits(matches: Matches, patterns: Sequence[Pattern]) -> Flags:
    """Keeps an outer match if it adds to those inside it, and then drops them if it outscores them all.

    It adds to them if it has a match in text of its own, or more of the terms than any one of them has. One
    that does not outscore them stays only for a term that none of them has.
    """
    elements, scores, count = matches.elements, matches.scores, len(matches)
    inner = np.flatnonzero(elements.parents >= 0)
    outer = elements.parents[inner]
    terms = np.zeros(count, np.int64)
    has_own_match, has_own_term = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
    for pattern in patterns:
        counts = matches.counts(pattern)
        in_children = np.bincount(outer, counts[inner], count)
        terms += counts > 0
        has_own_match |= counts > in_children
        has_own_term |= (counts > 0) & (in_children == 0)
    most_terms_inside = np.zeros(count, np.int64)
    np.maximum.at(most_terms_inside, outer, terms[inner])
    adds = has_own_match | (terms > most_terms_inside)

    levels = list(elements.levels())
    best_inside = np.full(count, -np.inf)
    for level in levels:
        best = np.maximum(best_inside[level], np.where(adds[level], scores[level], -np.inf))
        np.maximum.at(best_inside, elements.parents[level], best)
    wins = adds & (scores > best_inside)
    is_covered = np.zeros(count, np.bool_)
    for level in reversed(levels):
        is_covered[level] = wins[elements.parents[level]] | is_covered[elements.parents[level]]
    is_hit: Flags = (wins | has_own_term) & ~is_covered
    return is_hit
