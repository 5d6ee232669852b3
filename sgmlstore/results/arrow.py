"""Rows as Arrow record batches, as a pandas data frame and as a Parquet file."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import IO, TYPE_CHECKING, Any

import pyarrow

from sgmlstore.errors import Error
from sgmlstore.results.columns import ColumnType, as_text, typed_columns

if TYPE_CHECKING:
    import pandas

_TYPES = {
    ColumnType.TEXT: pyarrow.string(),
    ColumnType.INTEGER: pyarrow.int64(),
    ColumnType.REAL: pyarrow.float64(),
    ColumnType.BOOLEAN: pyarrow.bool_(),
    ColumnType.LIST: pyarrow.list_(pyarrow.string()),
}
_ROW_GROUP_BYTES = 1 << 25


def record_batches(
    names: Sequence[str], kinds: Sequence[str], rows: Iterable[Sequence[Any]]
) -> pyarrow.RecordBatchReader:
    types, batches = typed_columns(kinds, rows)
    schema = pyarrow.schema(zip(names, map(_TYPES.get, types), strict=True))
    arrays = ([*map(_array, columns, schema.types)] for columns in batches)
    return pyarrow.RecordBatchReader.from_batches(
        schema, (pyarrow.record_batch(each, schema=schema) for each in arrays)
    )


def _array(values: Sequence[Any], type: pyarrow.DataType) -> pyarrow.Array:
    try:
        return pyarrow.array(values, type)
    except pyarrow.ArrowTypeError:
        # Only a list can hold what its type does not: LIST(LENGTH(x)) has numbers.
        return pyarrow.array([items and [*map(as_text, items)] for items in values], type)


def data_frame(table: pyarrow.Table) -> pandas.DataFrame:
    try:
        import pandas
    except ImportError:
        raise Error("to_pandas() needs pandas; install it with `pip install pandas`") from None
    frame = table.to_pandas()
    for name, column in zip(table.column_names, table.columns, strict=True):
        if column.type == _TYPES[ColumnType.LIST]:
            # Arrow would give numpy arrays, which neither compare nor print as lists do.
            frame[name] = pandas.Series(column.to_pylist(), dtype=object)
        elif column.type == _TYPES[ColumnType.INTEGER] and column.null_count:
            # pandas would make them floats, and round the long ones.
            frame[name] = pandas.array(column.to_pylist(), dtype="Int64")
    return frame


def write_parquet(batches: pyarrow.RecordBatchReader, file: IO[bytes]) -> None:
    from pyarrow.parquet import ParquetWriter

    group: list[pyarrow.RecordBatch] = []
    size = 0
    with ParquetWriter(file, batches.schema, compression="zstd") as writer:
        for batch in batches:
            group.append(batch)
            size += batch.nbytes
            if size >= _ROW_GROUP_BYTES:
                writer.write_table(pyarrow.Table.from_batches(group))
                group, size = [], 0
        if group:
            writer.write_table(pyarrow.Table.from_batches(group))
