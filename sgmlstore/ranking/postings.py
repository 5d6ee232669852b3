"""For each pattern, the elements that have it and how often."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Select, func, select

from sgmlstore.ranking.arrays import NO_INTS, Ints, ints
from sgmlstore.ranking.cache import cache_of
from sgmlstore.ranking.elements import Elements, all_elements, elements_around
from sgmlstore.ranking.finding import Finder
from sgmlstore.ranking.id_ranges import has_names, id_list
from sgmlstore.ranking.occurrences import candidates_for, occurrences
from sgmlstore.ranking.patterns import Pattern
from sgmlstore.storage.session import Session
from sgmlstore.storage.structure import structure_of
from sgmlstore.storage.tables import Tables


class Postings(NamedTuple):
    holders: Ints  # positions, in order
    counts: Ints


def stored_postings(
    session: Session, names: tuple[int, ...], patterns: Collection[Pattern]
) -> tuple[Elements, dict[Pattern, Postings]]:
    """Elements of these names, among them all that have a pattern, and the postings that refer to them."""
    kept, candidates = cache_of(session), cache(partial(candidates_for, session))
    hidden = kept.keep(("hidden", names), partial(_hidden_texts, session, names), _size_of_texts)

    def postings(pattern: Pattern, elements: Elements) -> Postings:
        found = Postings(*elements.count(*occurrences(session, pattern, candidates(pattern), elements)))
        return _with_hidden(found, pattern, hidden, elements) if hidden else found

    def places() -> Ints:
        return np.concatenate(
            [NO_INTS, ints(list(hidden)), *(candidates(pattern).places for pattern in patterns)]
        )

    if (some := elements_around(session, names, places)) is not None:
        return some, {pattern: postings(pattern, some) for pattern in patterns}
    elements = all_elements(session, names)
    return elements, {
        pattern: kept.keep(
            ("postings", names, pattern), partial(postings, pattern, elements), _size_of_postings
        )
        for pattern in patterns
    }


def postings_in(finders: Sequence[Finder], pattern: Pattern) -> Postings:
    """For texts that the word index does not have."""
    counts = ints([len(finder.find(pattern)) for finder in finders])
    holders = np.flatnonzero(counts)
    return Postings(holders, counts[holders])


def _hidden_texts(session: Session, names: tuple[int, ...]) -> dict[int, Finder]:
    """HTML's scripts and styles have no text rows, so the index does not know their words."""
    if not any(path.hidden and path.name_id in names for path in structure_of(session).nodes.values()):
        return {}
    rows = session.fetch(session.database.statement(_hidden), {"names": id_list(session, names)})
    return {element: Finder(text) for element, text in sorted(rows)}


def _with_hidden(
    found: Postings, pattern: Pattern, hidden: dict[int, Finder], elements: Elements
) -> Postings:
    positions, own = np.searchsorted(elements.ids, list(hidden)), postings_in(list(hidden.values()), pattern)
    counts = np.zeros(len(elements), np.int64)
    counts[found.holders] = found.counts
    counts[positions[own.holders]] = own.counts
    holders = np.flatnonzero(counts)
    return Postings(holders, counts[holders])


def _hidden(tables: Tables) -> Select[Any]:
    tag = tables.tag.c
    return select(tag.id, func.coalesce(tag.value, tag.long_value, "")).where(
        has_names(tables, tag.name), tag.words.is_not(None)
    )


def _size_of_texts(texts: dict[int, Finder]) -> int:
    return sum(500 + 2 * len(finder.text) for finder in texts.values())


def _size_of_postings(postings: Postings) -> int:
    return postings.holders.nbytes + postings.counts.nbytes
