"""For each pattern, the elements that have it and how often."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sqlalchemy import Select, func, select

from sgmlstore.ranking.arrays import Ints, ints
from sgmlstore.ranking.bm25 import Postings, postings_of
from sgmlstore.ranking.cache import cache_of
from sgmlstore.ranking.elements import Elements
from sgmlstore.ranking.finding import Finder
from sgmlstore.ranking.id_ranges import id_list, is_in_id_list
from sgmlstore.ranking.occurrences import all_places, candidates_for, occurrences
from sgmlstore.ranking.patterns import Pattern
from sgmlstore.ranking.stored_elements import all_elements, collection_of, elements_around
from sgmlstore.storage.session import Session
from sgmlstore.storage.structure import structure_of
from sgmlstore.storage.tables import Tables


def stored_postings(
    session: Session, names: tuple[int, ...], patterns: Collection[Pattern]
) -> tuple[Elements, dict[Pattern, Postings]]:
    """Elements of these names, including all that match a pattern, and each pattern's postings."""
    kept = cache_of(session)
    hidden = kept.keep(("hidden", names), partial(_hidden_texts, session, names), _size_of_texts)

    def postings(pattern: Pattern, elements: Elements) -> Postings:
        holders, counts = elements.count(*occurrences(session, pattern, elements))
        if hidden:
            every = np.zeros(len(elements), np.int64)
            every[holders] = counts
            every[elements.ids.searchsorted(list(hidden))] = counts_in(hidden.values(), pattern)
            holders = np.flatnonzero(every)
            counts = every[holders]
        return postings_of(holders, counts, elements.lengths, collection_of(session, names))

    def of_all(unread: list[Pattern]) -> Iterator[tuple[Pattern, Postings]]:
        candidates_for(session, unread)  # in one statement
        return ((pattern, postings(pattern, elements)) for pattern in unread)

    def places() -> Ints:
        return np.concatenate([ints(list(hidden)), all_places(session, patterns)])

    if (some := elements_around(session, names, places)) is not None:
        return some, {pattern: postings(pattern, some) for pattern in patterns}
    elements = all_elements(session, names)
    return elements, kept.keep_each(("postings", names), patterns, of_all, _size_of_postings)


def counts_in(finders: Iterable[Finder], pattern: Pattern) -> Ints:
    """How often each text has a pattern, for texts that the word index does not have."""
    return ints([len(finder.find(pattern)) for finder in finders])


def _hidden_texts(session: Session, names: tuple[int, ...]) -> dict[int, Finder]:
    """HTML's scripts and styles have no text rows, so the index does not know their words."""
    if not any(path.hidden and path.name_id in names for path in structure_of(session).nodes.values()):
        return {}
    rows = session.fetch(session.database.statement(_hidden), {"listed": id_list(session, names)})
    return {element: Finder(text) for element, text in sorted(rows)}


def _hidden(tables: Tables) -> Select[Any]:
    tag = tables.tag.c
    return select(tag.id, func.coalesce(tag.value, tag.long_value, "")).where(
        is_in_id_list(tables, tag.name), tag.words.is_not(None)
    )


def _size_of_texts(texts: dict[int, Finder]) -> int:
    return sum(500 + 2 * len(finder.text) for finder in texts.values())


def _size_of_postings(postings: Postings) -> int:
    return 3 * postings.holders.nbytes
