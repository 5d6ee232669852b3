"""What is particular to a connection to PostgreSQL."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Sequence
from itertools import count
from math import ceil, inf
from typing import Any
from zlib import crc32

from psycopg import AsyncConnection
from psycopg.errors import QueryCanceled
from psycopg.pq import TransactionStatus
from sqlalchemy import Connection, Table

from sgmlstore.storage.link import BATCH_ROWS, Link, Owner, Rows, Values
from sgmlstore.storage.statement import Statement

# Compiling a query to machine code takes longer than any of ours runs, and every row of a cursor is read.
_SETTINGS = {"jit": "off", "cursor_tuple_fraction": "1"}
_LOCK_SPACE = int.from_bytes(b"sgml")
_cursor_numbers = count()


class PostgresqlLink(Link):
    def __init__(self, connection: Connection, owner: Owner) -> None:
        super().__init__(connection, owner)
        self._limit = inf
        self._settings = [f"SET LOCAL {name} = {value}" for name, value in _SETTINGS.items()]
        if owner is Owner.STORE:
            self.may_linger = True
            self.driver.autocommit = True

    def _status(self) -> int:
        status: int = self.driver.pgconn.transaction_status
        return status

    def in_transaction(self) -> bool:
        return self._status() != TransactionStatus.IDLE

    def _autocommits(self) -> bool:
        return bool(self.driver.autocommit)

    def _begin(self, mode: str) -> str:
        self._keep, self._undo = ("COMMIT",), ("ROLLBACK",)
        # Unless it autocommits, psycopg sends a BEGIN of its own.
        return f"BEGIN {mode}" if self.driver.autocommit else f"SET TRANSACTION {mode}"

    def begin_read(self, probe: Statement) -> Rows:
        if self.owner is Owner.STORE or self._enter(writing=False):
            begin = self._begin("ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            # A rollback would make psycopg forget what it has prepared. A failed COMMIT rolls back.
            self._undo = self._keep
            self.run("; ".join([begin, *self._settings]))
        else:
            self._savepoint()
            self.run("; ".join(self._settings))
        return self.fetch(probe, probe.defaults)

    def begin_write(self, schema: str | None, on_wait: Callable[[], object]) -> None:
        if self.owner is Owner.STORE or self._enter(writing=True):
            self.run("; ".join([self._begin("ISOLATION LEVEL READ COMMITTED"), *self._settings]))
        else:
            self._savepoint()
        # An advisory lock also serves before the tables exist.
        schema = schema or self.connection.dialect.default_schema_name or ""
        key = _LOCK_SPACE << 32 | crc32(schema.encode())
        if self.run(f"SELECT pg_try_advisory_xact_lock({key})") != [(True,)]:
            on_wait()
            self.run(f"SELECT pg_advisory_xact_lock({key})")

    def _finish(self, keep: bool) -> None:
        keep_work, undo = self._keep, self._undo
        self._limit = inf
        if keep and self._status() == TransactionStatus.INERROR:
            # COMMIT would roll back and report success; any other statement reports the failure.
            try:
                self.run("SELECT 1")
            finally:
                self.run("; ".join(undo))
        elif commands := keep_work if keep else undo:
            self.run("; ".join(commands))

    def limit(self, seconds: float) -> None:
        # The server's limit is for each statement. Lowering it costs a round trip, so that is done in steps.
        if seconds < 0.9 * self._limit:
            self._limit = seconds
            self.run(f"SET LOCAL statement_timeout = {min(ceil(seconds * 1000), 2**31 - 1)}")

    def fetch(self, statement: Statement, values: Values) -> Rows:
        return self.run(statement.sql, values)

    def stream(self, statement: Statement, values: Values) -> Generator[Rows, None, None]:
        name = f"sgmlstore_{next(_cursor_numbers)}"
        self.run(f"DECLARE {name} NO SCROLL CURSOR FOR {statement.sql}", values)
        while len(rows := self.run(f"FETCH {BATCH_ROWS} FROM {name}")) == BATCH_ROWS:
            yield rows
        if rows:
            yield rows

    def copy(self, table: Table, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        preparer = self.connection.dialect.identifier_preparer
        target = preparer.format_table(table).replace("%%", "%")
        sql = f"COPY {target} ({', '.join(map(preparer.quote, columns))}) FROM STDIN"

        async def copy_async(driver: AsyncConnection[Any]) -> None:
            async with driver.cursor() as cursor, cursor.copy(sql) as copy:
                for row in rows:
                    await copy.write_row(row)

        if self.is_async:
            self.on_driver(copy_async)
        else:
            with self.driver.cursor() as cursor, cursor.copy(sql) as copy:
                for row in rows:
                    copy.write_row(row)

    def interruption(self, error: Exception) -> BaseException | None:
        return TimeoutError() if isinstance(error, QueryCanceled) and self._limit < inf else None

    def is_reusable(self, writing: bool) -> bool:
        return not self.driver.closed
