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


def _run_starts(values: Ints) -> Ints:
    """Where each run of equal values begins."""
    is_start = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=is_start[1:])
    return is_start.nonzero()[0]


def tally(values: Ints) -> tuple[Ints, Ints]:
    """As `np.unique` with counts, but several times as quick for values that are nearly in order."""
    values = np.sort(values, kind="stable")
    starts = _run_starts(values)
    counts = np.full(len(starts), len(values))
    counts[:-1] = starts[1:]
    return values[starts], counts - starts


def sums_by_key(keys: Sequence[Ints], values: Sequence[NDArray[T]]) -> tuple[Ints, NDArray[T]]:
    """The distinct keys in order, and the sum of each one's values. Each array of keys is a set, in order."""
    if len(keys) == 1:
        return keys[0], values[0]
    all_keys = np.concatenate(keys)
    # A stable sort merges the runs that are already in order.
    order = all_keys.argsort(kind="stable")
    all_keys = all_keys[order]
    starts = _run_starts(all_keys)
    return all_keys[starts], np.add.reduceat(np.concatenate(values)[order], starts)


def is_among(values: Ints, ordered: Ints) -> Flags:
    """As `np.isin`, where the second array is already in order."""
    found: Flags = ordered.searchsorted(values, "right") > ordered.searchsorted(values)
    return found
