"""The elements of some names as arrays, and which of them hold a place in the text."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from sqlalchemy import Select, bindparam, func, select

from sgmlstore.ranking.arrays import (
    NO_INTS,
    Flags,
    Ints,
    SortedIds,
    ints,
    packed,
    sums_by_key,
    tally,
    unpacked,
)
from sgmlstore.ranking.bm25 import Collection
from sgmlstore.ranking.cache import cache_of
from sgmlstore.ranking.id_ranges import IdRange, Selection, fetch_in_ranges, id_list, is_in_id_list
from sgmlstore.storage.databases.statement import Values
from sgmlstore.storage.session import Session
from sgmlstore.storage.tables import Tables

_COLUMNS = ("id", "span", "word_count", "document", "name")
# A row that is fetched by itself costs as much as this many in a packed column.
_COST_OF_A_ROW = 3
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


def collection_of(session: Session, names: tuple[int, ...]) -> Collection:
    """All the stored elements of these names."""

    def read() -> Collection:
        [(count, length)] = session.fetch(
            session.database.statement(_totals), {"listed": id_list(session, names)}
        )
        return Collection(int(count or 0), float(length or 1) / float(count or 1))

    return cache_of(session).keep(("totals", names), read)


def all_elements(session: Session, names: tuple[int, ...]) -> Elements:
    def read() -> Elements:
        documents, columns = _all_documents(session), []
        for name in names:
            # Each column that is read adds a fifth to the time, so the last two are worked out here.
            [row] = session.fetch(session.database.statement(_of_name), {"name": name})
            ids, spans, lengths = map(unpacked, row)
            owners = documents.documents[documents.ends.searchsorted(ids)]
            columns.append([ids, spans, lengths, owners, np.full(len(ids), name)])
        return _in_order(np.hstack(columns) if columns else NO_INTS.reshape(len(_COLUMNS), 0))

    return cache_of(session).keep(("elements", names), read, Elements.size)


def packed_elements(tables: Tables) -> Select[Any]:
    """A SELECT for `read_elements`, to which the caller adds conditions."""
    columns: list[Any] = [packed(tables, tables.tag.c[column]) for column in _COLUMNS]
    return select(*columns)


def read_elements(session: Session, selection: Selection, values: Values) -> Elements:
    [row] = session.fetch(session.database.statement(selection), values)
    return _in_order(ints(list(map(unpacked, row))))


def elements_around(session: Session, names: tuple[int, ...], places: Callable[[], Ints]) -> Elements | None:
    """The elements of only the documents that have these ids, or None if it pays to read `all_elements`.

    That pays once the partial reads have together cost as much as one whole read. So one search for a
    rare word stays quick in a large store, and a server soon has everything at hand.
    """
    cache = cache_of(session)
    if cache.get(("elements", names)) is not None:
        return None
    documents = _all_documents(session)
    ids = places()
    chosen = documents.take(tally(documents.innermost(ids, ids))[0])
    share = (chosen.ends - chosen.ids).sum() / max(1, (documents.ends - documents.ids).sum())
    spent = (cache.get(("spent", names)) or 0) + _COST_OF_A_ROW * share
    if spent >= 1:
        return None
    cache.put(("spent", names), spent)
    rows = fetch_in_ranges(session, _of_names, chosen.ranges(), names)
    return _in_order(ints(rows).reshape(-1, len(_COLUMNS)).T)


def _all_documents(session: Session) -> Elements:
    """Each document's range of ids, as if it were an element."""

    def read() -> Elements:
        [row] = session.fetch(session.database.statement(_documents))
        ids, spans, documents = map(unpacked, row)
        return _in_order(ints([ids, spans, spans * 0, documents, spans * 0]))

    return cache_of(session).keep("documents", read, Elements.size)


def _in_order(columns: Ints) -> Elements:
    ids, spans, *others = columns
    elements = Elements(ids, ids + spans, *others)
    return elements if (ids[:-1] < ids[1:]).all() else elements.take(np.argsort(ids, kind="stable"))


def _totals(tables: Tables) -> Select[Any]:
    path = tables.structure.c
    totals = select(func.sum(path["count"]), func.sum(path.word_count))
    return totals.where(is_in_id_list(tables, path.name), ~path.is_attribute)


def _of_name(tables: Tables) -> Select[Any]:
    tag = tables.tag.c
    columns: list[Any] = [packed(tables, tag[column]) for column in _COLUMNS[:3]]
    return select(*columns).where(tag.name == bindparam("name"))


def _of_names(tables: Tables) -> Select[Any]:
    tag = tables.tag.c
    return select(*(tag[column] for column in _COLUMNS)).where(is_in_id_list(tables, tag.name))


def _documents(tables: Tables) -> Select[Any]:
    document = tables.document.c
    span = document.last_id - document.first_id
    columns: list[Any] = [packed(tables, column) for column in (document.first_id, span, document.id)]
    return select(*columns)
