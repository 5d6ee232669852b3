"""Rows held column by column, so that a step of a load is a few array operations for a whole batch."""

from collections.abc import Collection, Iterable
from itertools import count
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


class Columns(dict[str, Array]):
    """Arrays of one length, by name."""

    @property
    def size(self) -> int:
        return len(next(iter(self.values()), ()))

    def __reduce__(self) -> tuple[Any, ...]:
        # Integers would be over half of what a worker sends, so they travel in the fewest bytes.
        return _widened, ({name: _narrowed(column) for name, column in self.items()},)

    def take(self, rows: Array | slice) -> "Columns":
        return Columns({name: column[rows] for name, column in self.items()})

    def followed_by(self, more: "Columns") -> "Columns":
        """These rows, then `more`, with zeros in the columns that only these have."""
        if not self.size:
            return more
        size = more.size
        return Columns(
            {
                name: np.concatenate((column, more[name] if name in more else np.zeros(size, column.dtype)))
                for name, column in self.items()
            }
        )


def _narrowed(column: Array) -> Array:
    if column.dtype != np.int64 or column.min(initial=0) < 0:
        return column
    return column.astype(np.min_scalar_type(column.max(initial=0)))


def _widened(columns: dict[str, Array]) -> Columns:
    return Columns(
        {
            name: column.astype(np.int64) if column.dtype.kind == "u" else column
            for name, column in columns.items()
        }
    )


class Numbering(dict[Any, int]):
    """Numbers its keys from 0, in the order in which they are first asked for."""

    def __init__(self) -> None:
        self.keys_in_order: list[Any] = []

    def __missing__(self, key: Any) -> int:
        number = self[key] = len(self)
        self.keys_in_order.append(key)
        return number

    def numbers(self, keys: Iterable[Any]) -> Array:
        return np.fromiter(map(self.__getitem__, keys), np.int64)


def objects(values: Collection[Any]) -> Array:
    return np.fromiter(values, object, len(values))


def lengths(values: Collection[Any]) -> Array:
    return np.fromiter(map(len, values), np.int64, len(values))


def offsets(sizes: Array, start: int = 0) -> Array:
    """Where each of these sizes begins when they are laid end to end, and then where the last one ends."""
    return np.concatenate(([0], np.cumsum(sizes, dtype=np.int64))) + start


def run_starts(values: Array) -> Array:
    """For each value, whether it differs from the one before."""
    differs = np.ones(len(values), bool)
    differs[1:] = values[1:] != values[:-1]
    return differs


def covered(size: int, firsts: Array, lasts: Array) -> Array:
    """For each place below `size`, whether it lies in one of these ranges, ends included."""
    steps = np.bincount(firsts, minlength=size + 1) - np.bincount(lasts + 1, minlength=size + 1)
    return np.cumsum(steps[:size]) > 0


def nulls(column: Array) -> Array:
    """Where a column is NULL: None among objects, NaN among numbers."""
    found: Array = np.equal(column, np.array(None)) if column.dtype == object else np.isnan(column)
    return found


def cells(column: Array) -> list[Any]:
    """A column's values as a driver takes and gives them."""
    if column.dtype == float:
        column = np.where(np.isnan(column), np.array(None), column)
    found: list[Any] = column.tolist()
    return found


def numbered(keys: list[str]) -> tuple[list[str], Array]:
    """The distinct keys in order of first appearance, and each key's place among them."""
    first_places: dict[str, int] = {}
    firsts = np.fromiter(map(first_places.setdefault, keys, count()), np.int64, len(keys))
    return list(first_places), (np.cumsum(firsts == np.arange(len(keys))) - 1)[firsts]


def stable_order(numbers: Array) -> Array:
    """The order that sorts numbers from 0 up. numpy sorts small integers in linear time."""
    return np.argsort(numbers.astype(np.min_scalar_type(numbers.max(initial=0))), kind="stable")
