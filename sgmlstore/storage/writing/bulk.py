"""Inserting many rows."""

from __future__ import annotations

from math import nan
from typing import TYPE_CHECKING

import numpy as np
from sqlalchemy import Table, TableClause

from sgmlstore.storage.shredding.columns import Array, Columns, cells, nulls

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session

# Few sizes of statement, so that each is prepared once.
_ROWS_PER_STATEMENT = (256, 16, 1)


def insert_rows(session: Session, table: TableClause, rows: Columns) -> None:
    if not rows.size:
        return
    is_null = {name: nulls(column) for name, column in rows.items()}
    rows = Columns({name: column for name, column in rows.items() if not is_null[name].all()})
    if session.database.backend == "sqlite":
        _insert_on_sqlite(session, table, rows, is_null)
    else:
        assert isinstance(table, Table)
        session.copy(table, list(rows), zip(*map(cells, rows.values()), strict=True))


def _insert_on_sqlite(session: Session, table: TableClause, rows: Columns, is_null: dict[str, Array]) -> None:
    grid = np.empty((rows.size, len(rows)), object)
    for place, (name, column) in enumerate(rows.items()):
        # sqlite3 looks for an adapter for every None and bool, which is slow. SQLite stores NaN as NULL.
        grid[:, place] = column.view(np.uint8) if column.dtype == bool else column
        grid[is_null[name], place] = nan
    names, marks = ", ".join(f'"{name}"' for name in rows), f"({','.join('?' * len(rows))})"
    cursor = session.dbapi.cursor()
    # Before a statement of several rows, FTS5 writes out what it has gathered, as one more segment.
    for size in _ROWS_PER_STATEMENT if isinstance(table, Table) else (1,):
        whole = len(grid) - len(grid) % size
        if whole:
            # OR FAIL spares each statement a journal of its own; the transaction is undone anyway.
            sql = f"INSERT OR FAIL INTO {table.name} ({names}) VALUES {','.join([marks] * size)}"
            cursor.executemany(sql, grid[:whole].reshape(-1, size * len(rows)).tolist())
        grid = grid[whole:]
    cursor.close()


def remove_from_fts(session: Session, table: TableClause, rows: Columns) -> None:
    """A contentless FTS5 table forgets a row when it is told again what the row held."""
    insert_rows(session, table, Columns({table.name: np.full(rows.size, "delete", object)}, **rows))
