"""Rows as columns that each have one type, as Arrow and SQL tables need."""

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from itertools import islice
from typing import Any, TypeAlias

from sgmlstore.storage.databases.batches import columns_of
from sgmlstore.storage.databases.spool import spooled

Columns: TypeAlias = list[Sequence[Any]]

_FIRST_BATCH_ROWS = 16
_MOST_BATCH_ROWS = 8192
_BATCH_CHARACTERS = 1 << 23
_INT64 = range(-(2**63), 2**63)
_EXACT_IN_A_DOUBLE = range(-(2**53), 2**53 + 1)


class ColumnType(Enum):
    TEXT = "text"
    INTEGER = "whole numbers"
    REAL = "fractions"
    BOOLEAN = "truth values"
    LIST = "lists"  # of texts


def typed_columns(
    kinds: Sequence[str], rows: Iterable[Sequence[Any]]
) -> tuple[list[ColumnType], Iterator[Columns]]:
    """Each column's type, and the rows in batches of columns whose values have that type or are None.

    The type of a "number" or "any" column depends on all its values, so with one of those the rows are
    read at once, into a temporary file if there are many.
    """
    batches = _batches(kinds, iter(rows))
    evidence = {place: _Evidence() for place, kind in enumerate(kinds) if kind in ("number", "any")}
    if evidence:
        batches = spooled(_observed(batches, evidence))
    types = [
        evidence[place].type(kind)
        if place in evidence
        else ColumnType.LIST
        if kind == "list"
        else ColumnType.TEXT
        for place, kind in enumerate(kinds)
    ]
    mixed = [place for place in evidence if types[place] in (ColumnType.TEXT, ColumnType.LIST)]
    return types, (_unified(columns, types, mixed) for columns in batches)


def as_text(value: object) -> str | None:
    if isinstance(value, bool):
        return "true" if value else "false"
    return None if value is None else str(value)


class _Evidence:
    """What the values of one column have been so far."""

    def __init__(self) -> None:
        self._types: set[type] = set()
        self._least = self._greatest = 0

    def observe(self, values: Sequence[Any]) -> None:
        self._types.update(map(type, values))
        if integers := [value for value in values if type(value) is int]:
            self._least, self._greatest = min(self._least, *integers), max(self._greatest, *integers)

    def type(self, kind: str) -> ColumnType:
        """The narrowest type that holds every value exactly."""
        types = self._types - {type(None)}
        if not types:
            return ColumnType.INTEGER if kind == "number" else ColumnType.TEXT
        if types == {int} and self._least in _INT64 and self._greatest in _INT64:
            return ColumnType.INTEGER
        if (
            types <= {int, float}
            and self._least in _EXACT_IN_A_DOUBLE
            and self._greatest in _EXACT_IN_A_DOUBLE
        ):
            return ColumnType.REAL
        if types == {bool}:
            return ColumnType.BOOLEAN
        return ColumnType.LIST if list in types else ColumnType.TEXT


def _batches(kinds: Sequence[str], rows: Iterator[Sequence[Any]]) -> Iterator[Columns]:
    """Batches grow while they stay small in memory, so that whole books as cells come a few at a time."""
    count = _FIRST_BATCH_ROWS
    while batch := list(islice(rows, count)):
        columns = columns_of(batch)
        characters = 1
        for place, kind in enumerate(kinds):
            if kind == "element" and not {*map(type, columns[place])} <= {str, type(None)}:
                columns[place] = [None if cell is None else str(cell) for cell in columns[place]]
            if kind not in ("number", "any", "list"):
                characters += sum(map(len, filter(None, columns[place])))
        count = max(1, min(4 * count, _MOST_BATCH_ROWS, count * _BATCH_CHARACTERS // characters))
        yield columns


def _observed(batches: Iterator[Columns], evidence: dict[int, _Evidence]) -> Iterator[Columns]:
    for columns in batches:
        for place, seen in evidence.items():
            seen.observe(columns[place])
        yield columns


def _unified(columns: Columns, types: Sequence[ColumnType], mixed: Sequence[int]) -> Columns:
    for place in mixed:
        convert = _as_list if types[place] is ColumnType.LIST else as_text
        columns[place] = [*map(convert, columns[place])]
    return columns


def _as_list(value: object) -> object:
    return value if value is None or isinstance(value, list) else [as_text(value)]
