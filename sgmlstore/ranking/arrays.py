"""Columns of whole numbers from the database, without a Python object for each."""

from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Text, cast, func, literal_column

from sgmlstore.storage.tables import Tables

Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]
T = TypeVar("T", np.int64, np.float64)

NO_INTS: Ints = np.zeros(0, np.int64)


def packed(tables: Tables, column: ColumnElement[Any]) -> ColumnElement[str]:
    """An aggregate that gives a whole column as one text, with commas between its values."""
    if tables.backend == "sqlite":
        return func.group_concat(column)
    return func.string_agg(cast(column, Text), literal_column("','"))


def unpacked(text: str | None) -> Ints:
    return np.fromstring(text, np.int64, sep=",") if text else NO_INTS


def ints(values: Any) -> Ints:
    return np.array(values, np.int64)


def _are_firsts(values: Ints) -> Flags:
    """Which values begin a run of equal ones. One more flag marks the end."""
    flags = np.ones(len(values) + 1, np.bool_)
    np.not_equal(values[1:], values[:-1], out=flags[1:-1])
    return flags


def tally(values: Ints) -> tuple[Ints, Ints]:
    """As `np.unique` with counts, but several times as quick for values that are nearly in order."""
    values = np.sort(values, kind="stable")
    starts = _are_firsts(values).nonzero()[0]
    return values.take(starts[:-1]), starts[1:] - starts[:-1]


def sums_by_key(keys: Sequence[Ints], values: Sequence[NDArray[T]]) -> tuple[Ints, NDArray[T]]:
    """The distinct keys in order, and the sum of each one's values. Each array of keys is a set, in order."""
    if len(keys) == 1:
        return keys[0], values[0]
    all_keys = np.concatenate(keys)
    # A stable sort merges the runs that are already in order.
    order = all_keys.argsort(kind="stable")
    all_keys, all_values = all_keys.take(order), np.concatenate(values).take(order)
    is_first = _are_firsts(all_keys)[:-1]
    sums, repeats = all_values[is_first], (~is_first).nonzero()[0]
    np.add.at(sums, repeats - np.arange(1, len(repeats) + 1), all_values.take(repeats))
    return all_keys[is_first], sums


def is_among(values: Ints, ordered: Ints) -> Flags:
    """As `np.isin`, where the second array is already in order."""
    found: Flags = ordered.searchsorted(values, "right") > ordered.searchsorted(values)
    return found


class SortedIds:
    """Finds many places in a long array three times as fast as a binary search, which waits for memory."""

    def __init__(self, ids: Ints) -> None:
        self._ids, self._first = np.append(ids, np.iinfo(np.int64).max), ids[0]
        # The ids are cut into about as many blocks as there are of them.
        self._shift = max(int((ids[-1] - ids[0]) // len(ids)).bit_length() - 1, 0)
        self._before_block = np.bincount(((ids - ids[0]) >> self._shift) + 1).cumsum(dtype=np.int32)

    def count_below(self, values: Ints) -> Ints:
        blocks = (values - self._first) >> self._shift
        found: Ints = self._before_block.take(blocks, mode="clip").astype(np.int64)
        found += self._ids[found] < values
        crowded = (self._ids[found] < values).nonzero()[0]
        found[crowded] = self._ids.searchsorted(values[crowded])
        return found
