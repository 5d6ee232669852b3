"""The elements of some names as arrays, and which of them hold a place in the text."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from sgmlstore.ranking.arrays import (
    NO_INTS,
    Flags,
    Ints,
    SortedIds,
    sums_by_key,
    tally,
)
from sgmlstore.ranking.id_ranges import IdRange

# With fewer, a binary search is the quickest way to find the places among the elements.
MANY_ELEMENTS, MANY_PLACES = 20_000, 200


class Elements:
    """Elements in document order. Other arrays refer to them by position; -1 is none."""

    def __init__(self, ids: Ints, ends: Ints, lengths: Ints, documents: Ints, names: Ints) -> None:
        self.ids, self.ends, self.lengths, self.documents, self.names = ids, ends, lengths, documents, names

    def __len__(self) -> int:
        return len(self.ids)

    def size(self) -> int:
        """About how many bytes they take."""
        return 70 * len(self)

    def take(self, which: Any) -> Elements:
        columns = self.ids, self.ends, self.lengths, self.documents, self.names
        return Elements(*(column[which] for column in columns))

    def ranges(self) -> list[IdRange]:
        return list(map(IdRange, self.ids.tolist(), self.ends.tolist(), self.documents.tolist()))

    @cached_property
    def _is_inner(self) -> Flags:
        """Which elements lie inside another of these."""
        flags = np.zeros(len(self), np.bool_)
        flags[1:] = self.ids[1:] < np.maximum.accumulate(self.ends)[:-1]
        return flags

    @cached_property
    def is_nested(self) -> bool:
        return bool(self._is_inner.any())

    @cached_property
    def nesting(self) -> Flags:
        """Which elements contain another of these, or lie inside one. Often few do."""
        flags = self._is_inner.copy()
        flags[:-1] |= self._is_inner[1:]
        return flags

    @cached_property
    def outermost(self) -> Elements:
        return self.take(~self._is_inner) if self.is_nested else self

    @cached_property
    def depths(self) -> Ints:
        """For each element, how many of these elements are its ancestors."""
        depths, ids, ends = np.zeros(len(self), np.int64), self.ids[self.nesting], self.ends[self.nesting]
        depths[self.nesting] = np.arange(len(ids)) - np.sort(ends).searchsorted(ids)
        return depths

    @cached_property
    def parents(self) -> Ints:
        """For each element, the position of its nearest ancestor among these elements, or -1."""
        count, parents = len(self), np.full(len(self), -1)
        keys = self.depths * count + np.arange(count)
        ordered = np.sort(keys[self.nesting])
        parents[self._is_inner] = ordered[ordered.searchsorted(keys[self._is_inner] - count) - 1] % count
        return parents

    def levels(self) -> Iterator[Ints]:
        """The positions at each depth, from the deepest up to those just below the top."""
        order = np.argsort(-self.depths, kind="stable")
        return iter(np.split(order, np.flatnonzero(np.diff(self.depths[order])) + 1)[:-1])

    def between(self, places: Ints) -> Ints:
        """Of some ids in order, those that lie between the first start and the last end."""
        if not len(self):
            return NO_INTS
        return places[places.searchsorted(self.ids[0]) : places.searchsorted(self._last_end)]

    @cached_property
    def _last_end(self) -> int:
        return int(self.ends.max())

    def innermost(self, firsts: Ints, lasts: Ints) -> Ints:
        """The innermost element strictly around each range of ids."""
        are_many = len(self) >= MANY_ELEMENTS and len(firsts) >= MANY_PLACES
        found = (self._sorted_ids.count_below(firsts) if are_many else self.ids.searchsorted(firsts)) - 1
        if not len(self):
            return found
        if not self.is_nested:
            return np.where(self.ends[found] > lasts, found, -1)
        outside = np.flatnonzero((self.ends[found] <= lasts) & (found >= 0))
        while len(outside):
            found[outside] = self.parents[found[outside]]
            outside = outside[(self.ends[found[outside]] <= lasts[outside]) & (found[outside] >= 0)]
        return found

    @cached_property
    def _sorted_ids(self) -> SortedIds:
        return SortedIds(self.ids)

    def count(self, firsts: Ints, lasts: Ints) -> tuple[Ints, Ints]:
        """The elements around some ranges of ids, and how many of the ranges each has."""
        found = self.innermost(firsts, lasts)
        holders, counts = tally(found[found >= 0])
        levels = [(holders, counts)]
        # Flags are small, and so much quicker to look up than parents are.
        while self.is_nested and len(inner := self._is_inner.take(holders).nonzero()[0]):
            parents = self.parents[holders[inner]]
            holders = tally(parents)[0]
            counts = np.bincount(holders.searchsorted(parents), counts[inner]).astype(np.int64)
            levels.append((holders, counts))
        return sums_by_key([level[0] for level in levels], [level[1] for level in levels])
