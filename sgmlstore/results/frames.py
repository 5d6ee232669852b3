"""Rows as a pandas data frame. pandas is optional, so this is imported only when a frame is asked for."""

from collections.abc import Iterable, Sequence
from typing import Any

from sgmlstore.errors import Error
from sgmlstore.results.columns import ColumnType, typed_columns

try:
    import pandas
except ImportError:
    raise Error("to_pandas() needs pandas; install it with `pip install pandas`") from None

# With a missing value, pandas would make whole numbers floats, and round the long ones.
_NULLABLE = {ColumnType.INTEGER: "Int64", ColumnType.BOOLEAN: "boolean"}
_PLAIN = {ColumnType.INTEGER: "int64", ColumnType.REAL: "float64", ColumnType.LIST: "object"}


def data_frame(names: Sequence[str], kinds: Sequence[str], rows: Iterable[Sequence[Any]]) -> pandas.DataFrame:
    types, batches = typed_columns(kinds, rows)
    columns: list[list[Any]] = [[] for _ in names]
    for batch in batches:
        for column, values in zip(columns, batch, strict=True):
            column += values
    return pandas.DataFrame(dict(zip(names, map(_series, columns, types), strict=True)))


def _series(values: list[Any], type: ColumnType) -> pandas.Series:
    return pandas.Series(
        values, dtype=_NULLABLE[type] if type in _NULLABLE and None in values else _PLAIN.get(type)
    )
