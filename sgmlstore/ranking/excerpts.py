"""Reading the text around places that the word index names."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

import numpy as np

from sgmlstore.ranking.arrays import Ints
from sgmlstore.ranking.elements import Elements
from sgmlstore.ranking.finding import Finder, Span
from sgmlstore.ranking.id_ranges import IdRange, fetch_texts, merged_ranges
from sgmlstore.storage.session import Session

_PLACES_AT_ONCE = 5_000
_FIRST_MARGIN, _GROWTH = 8, 4


class Excerpt:
    """Text rows that follow each other, joined."""

    def __init__(self, ids: Sequence[int], texts: Sequence[str]) -> None:
        self._ids = ids
        self._starts = [0, *accumulate(map(len, texts))]
        self.text = "".join(texts)
        self.finder = Finder(self.text, self._starts[1:-1])

    def rows_of(self, span: Span) -> tuple[int, int]:
        """The ids of the text rows that have its first and its last character."""
        return self._ids[bisect_right(self._starts, span[0]) - 1], self._ids[
            bisect_left(self._starts, span[1]) - 1
        ]


def excerpts_around(
    session: Session,
    places: Ints,
    elements: Elements,
    is_enough: Callable[[str], bool],
    left_out: Elements | None = None,
) -> Iterator[Excerpt]:
    """The text on both sides of some ids, until it `is_enough` or the outermost of `elements` ends.

    Excerpts come in order and never overlap. They lack the text of the elements that are `left_out`.
    """
    bounds, places = elements.outermost, np.unique(places)
    holders = bounds.innermost(places, places)
    places, holders = places[holders >= 0], holders[holders >= 0]
    # A batch ends with an element, so that no excerpt is cut in two.
    cuts = np.unique(np.searchsorted(holders, holders[_PLACES_AT_ONCE::_PLACES_AT_ONCE]))
    for ids, around in zip(np.split(places, cuts), np.split(holders, cuts), strict=True):
        waiting = list(zip(ids.tolist(), bounds.take(around).ranges(), strict=True))
        yield from _read(session, waiting, is_enough, left_out)


def _read(
    session: Session,
    waiting: list[tuple[int, IdRange]],
    is_enough: Callable[[str], bool],
    left_out: Elements | None,
) -> Iterator[Excerpt]:
    """Reads a margin of ids around each place, and widens it where it gave too little text."""
    rows: dict[int, str] = {}
    done: list[IdRange] = []
    margin = _FIRST_MARGIN
    while waiting:
        windows = [
            IdRange(max(place - margin, bound.first), min(place + margin, bound.last), bound.document)
            for place, bound in waiting
        ]
        found = _without(fetch_texts(session, merged_ranges(windows)), left_out)
        ids, texts = list(found), list(found.values())
        rows.update(found)
        lacking = []
        for (place, bound), window in zip(waiting, windows, strict=True):
            before = texts[bisect_left(ids, window.first) : bisect_left(ids, place)]
            after = texts[bisect_right(ids, place) : bisect_right(ids, window.last)]
            if (window.first == bound.first or is_enough("".join(before))) and (
                window.last == bound.last or is_enough("".join(after))
            ):
                done.append(window)
            else:
                lacking.append((place, bound))
        waiting, margin = lacking, margin * _GROWTH
    ids = sorted(rows)
    for window in merged_ranges(done):
        inside = ids[bisect_left(ids, window.first) : bisect_right(ids, window.last)]
        yield Excerpt(inside, [rows[row] for row in inside])


def _without(rows: dict[int, str], left_out: Elements | None) -> dict[int, str]:
    """Drops the rows of excepted elements, but keeps a space, which may separate the words around them."""
    if left_out is None:
        return rows
    ids = np.fromiter(rows, np.int64, len(rows))
    kept, has_space = {}, False
    for (row, text), holder in zip(rows.items(), left_out.innermost(ids, ids).tolist(), strict=True):
        if holder >= 0:
            has_space = has_space or " " in text
        elif text:
            kept[row], has_space = f" {text.lstrip()}" if has_space else text, False
    return kept
