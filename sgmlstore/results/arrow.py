"""Rows as Arrow record batches and as a Parquet file."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import IO, Any

import pyarrow

from sgmlstore.results.columns import ColumnType, as_text, typed_columns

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
