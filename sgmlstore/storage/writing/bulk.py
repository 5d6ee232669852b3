"""Inserting many rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing
from io import BytesIO
from math import nan
from typing import TYPE_CHECKING

import numpy as np
from sqlalchemy import JSON, LargeBinary, Subquery, Table, Text, bindparam, cast, func, select

from sgmlstore.storage.shredding.columns import Array, Columns, cells, nulls

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session

# Few sizes of statement, so that each is prepared once.
_ROWS_PER_STATEMENT = (256, 16, 1)
# Arrow writes CSV several times as fast as psycopg writes rows, but a small load should not import it.
CSV_ROWS = 5_000


def insert_rows(
    session: Session, table: Table, rows: Columns, meanwhile: Callable[[], object] = lambda: None
) -> None:
    """`meanwhile` is called once, at best while a server takes the rows. It must not use the session."""
    on_sqlite = session.database.backend == "sqlite"
    has_bytes = any(isinstance(each.type, LargeBinary) for each in table.c)
    if rows.size >= CSV_ROWS and not (on_sqlite or has_bytes):
        session.copy_csv(table, list(rows), _as_csv(rows, meanwhile))
        return
    meanwhile()
    if rows.size and on_sqlite:
        _insert_on_sqlite(session, table, rows)
    elif rows.size:
        session.copy(table, list(rows), zip(*map(cells, rows.values()), strict=True))


def json_members(backend: str, parameter: str) -> Subquery:
    """A row with a `key` and a `value` for each member of a JSON object, to update many rows at once."""
    given = bindparam(parameter, type_=Text)
    members = func.json_each(given) if backend == "sqlite" else func.json_each_text(cast(given, JSON))
    # OFFSET keeps a planner with old statistics from parsing the JSON again for each stored row.
    return select(members.table_valued("key", "value", name="members")).offset(0).subquery(parameter)


def _as_csv(rows: Columns, then: Callable[[], object]) -> Iterator[bytes]:
    """In slices, so that the server works on one while the next is written."""
    import pyarrow as pa
    from pyarrow import csv

    for start in range(0, rows.size, CSV_ROWS):
        some, file = rows.take(slice(start, start + CSV_ROWS)), BytesIO()
        arrays = {name: pa.array(column, from_pandas=True) for name, column in some.items()}  # NaN is NULL
        csv.write_csv(pa.table(arrays), file, csv.WriteOptions(include_header=False))
        yield file.getvalue()
    then()


def _insert_on_sqlite(session: Session, table: Table, rows: Columns) -> None:
    bound = {name: values for name, column in rows.items() if (values := _to_bind(column)) is not None}
    width, done = len(bound), 0
    names, marks = ", ".join(f'"{name}"' for name in bound), f"({','.join('?' * width)})"

    def parameters(start: int, size: int) -> list[object]:
        flat: list[object] = [nan] * (size * width)
        for place, column in enumerate(bound.values()):
            flat[place::width] = column[start : start + size].tolist()
        return flat

    with closing(session.dbapi.cursor()) as cursor:
        for size in _ROWS_PER_STATEMENT:
            starts = range(done, rows.size - size + 1, size)
            # OR FAIL spares each statement a journal of its own; the transaction is undone anyway.
            sql = f"INSERT OR FAIL INTO {table.name} ({names}) VALUES {','.join([marks] * size)}"
            for start in starts:
                cursor.execute(sql, parameters(start, size))
            done += size * len(starts)


def _to_bind(column: Array) -> Array | None:
    """None if the column is all NULL.

    sqlite3 looks for an adapter for every None and bool, which is slow. SQLite stores NaN as NULL.
    """
    if column.dtype == bool:
        return column.view(np.uint8)
    is_null = nulls(column)
    if is_null.all():
        return None
    return np.where(is_null, np.array(nan, object), column) if is_null.any() else column
