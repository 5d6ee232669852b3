"""Columns of whole numbers from the database, without a Python object for each."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Text, cast, func, literal_column

from sgmlstore.storage.tables import Tables

Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]

NO_INTS: Ints = np.zeros(0, np.int64)


def packed(tables: Tables, column: ColumnElement[Any]) -> ColumnElement[str]:
    """An aggregate that gives a whole column as one text."""
    space: ColumnElement[str] = literal_column("' '")
    if tables.backend == "sqlite":
        return func.group_concat(column, space)
    return func.string_agg(cast(column, Text), space)


def unpacked(text: str | None) -> Ints:
    return np.fromstring(text, np.int64, sep=" ") if text else NO_INTS


def ints(values: Any) -> Ints:
    return np.array(values, np.int64)
