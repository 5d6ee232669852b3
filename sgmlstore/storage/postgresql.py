"""What is particular to a connection to PostgreSQL."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Sequence
from functools import cache
from itertools import count
from math import ceil, inf
from time import monotonic
from typing import Any
from zlib import crc32

from psycopg import AsyncConnection, Error, capabilities
from psycopg.errors import QueryCanceled
from psycopg.pq import TransactionStatus
from sqlalchemy import Connection, Table, TableClause

from sgmlstore.storage.link import BATCH_ROWS, Link, Owner, Rows, Values
from sgmlstore.storage.postgresql_wire import Wire
from sgmlstore.storage.statement import Statement

_FOR_READING = {
    "jit": "'off'",  # compiling to machine code takes longer than our queries run
    "cursor_tuple_fraction": "'1'",  # every row of a cursor is read
    "random_page_cost": "'1.1'",  # a range of ids lies together, so a bitmap scan gains nothing
    # The compiler has fixed the plan, whatever the values. Citus needs them to choose the shards.
    "plan_cache_mode": "CASE WHEN current_setting('citus.version', true) IS NULL "
    "THEN 'force_generic_plan' ELSE 'auto' END",
}
# A load's tables grow under its plans.
_FOR_WRITING = ("SET LOCAL jit = off", "SET LOCAL plan_cache_mode = auto")
_SNAPSHOT = "ISOLATION LEVEL REPEATABLE READ, READ ONLY"
_DURABLE = (
    "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'"
)
_LOCK_SPACE = int.from_bytes(b"sgml")
_cursor_numbers = count()


@cache
def _reading_settings(local: bool) -> str:
    calls = (f"set_config('{name}', {value}, {local})" for name, value in _FOR_READING.items())
    return f"SELECT {', '.join(calls)}"


def postgresql_link(connection: Connection, owner: Owner) -> Link:
    direct = not connection.dialect.is_async and capabilities.has_stream_chunked()
    return (WireLink if direct else PostgresqlLink)(connection, owner)


def spelt_name(connection: Connection, table: TableClause) -> str:
    """A table's name with its schema, for SQL that has no placeholders."""
    return connection.dialect.identifier_preparer.format_table(table).replace("%%", "%")


class PostgresqlLink(Link):
    """Through the DB-API, which SQLAlchemy also offers over async psycopg."""

    def __init__(self, connection: Connection, owner: Owner) -> None:
        super().__init__(connection, owner)
        self._limit = inf
        self._settings = [_reading_settings(local=True)]
        if owner is Owner.STORE:
            self.may_linger = True
            self.driver.autocommit = True
            self._settings = []
            super().run(_reading_settings(local=False))

    def in_transaction(self) -> bool:
        return bool(self.driver.pgconn.transaction_status != TransactionStatus.IDLE)

    def _autocommits(self) -> bool:
        return bool(self.driver.autocommit)

    def _begin(self, mode: str) -> str:
        # Unless it autocommits, psycopg sends a BEGIN of its own.
        return f"BEGIN {mode}" if self.driver.autocommit else f"SET TRANSACTION {mode}"

    def begin_read(self, probe: Statement) -> Rows:
        if self.owner is Owner.STORE or self._enter(writing=False):
            # A rollback would make psycopg forget what it has prepared. A failed COMMIT rolls back.
            self._undo = ("COMMIT",)
            self.run("; ".join([self._begin(_SNAPSHOT), *self._settings]))
        else:
            self._savepoint()
            self.run("; ".join(self._settings))
        return self.fetch(probe, probe.defaults)

    def begin_write(self, schema: str | None, on_wait: Callable[[], object]) -> None:
        if self.owner is Owner.STORE or self._enter(writing=True):
            self._keep, self._undo = ("COMMIT",), ("ROLLBACK",)
            begin = self._begin("ISOLATION LEVEL READ COMMITTED")
            if not self.in_transaction():
                self.run("; ".join([begin, *_FOR_WRITING, _DURABLE]))
        else:
            self._savepoint()
        # An advisory lock also serves before the tables exist.
        schema = schema or self.connection.dialect.default_schema_name or ""
        key = _LOCK_SPACE << 32 | crc32(schema.encode())
        if self.run(f"SELECT pg_try_advisory_xact_lock({key})") != [(True,)]:
            on_wait()
            self.run(f"SELECT pg_advisory_xact_lock({key})")

    def _finish(self, keep: bool) -> None:
        self._limit = inf
        if keep and self.driver.pgconn.transaction_status == TransactionStatus.INERROR:
            # COMMIT would roll back and report success; any other statement reports the failure.
            try:
                self.run("SELECT 1")
            finally:
                self.run("; ".join(self._undo))
        elif commands := self._keep if keep else self._undo:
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
        names = ", ".join(f'"{column}"' for column in columns)
        sql = f"COPY {spelt_name(self.connection, table)} ({names}) FROM STDIN"

        async def copy_async(driver: AsyncConnection[Any]) -> None:
            async with driver.cursor() as cursor, cursor.copy(sql) as copy:
                for row in rows:
                    await copy.write_row(row)

        self.make_way()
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


class WireLink(PostgresqlLink):
    """Reads go straight through libpq."""

    def __init__(self, connection: Connection, owner: Owner) -> None:
        super().__init__(connection, owner)
        if Wire not in connection.info:
            connection.info[Wire] = Wire(self.driver)
        self._wire: Wire = connection.info[Wire]
        self._wire.prepares = owner is Owner.STORE
        self._reading = False
        if owner is Owner.STORE:
            # With plans of its own, psycopg would deallocate ours after each rollback.
            self.driver.prepare_threshold = None
            self.runs_alone = True

    def begin_read(self, probe: Statement) -> Rows:
        borrowed = self.owner is not Owner.STORE
        if not borrowed or self._enter(writing=False):
            self._undo = ("COMMIT",)
            begun = borrowed and self.in_transaction()
            begin = f"SET TRANSACTION {_SNAPSHOT}" if begun else f"BEGIN {_SNAPSHOT}"
        else:
            self._undo = ("ROLLBACK TO sgmlstore_read", "RELEASE sgmlstore_read")
            begin = "SAVEPOINT sgmlstore_read"
        self._reading = True
        # An application turns psycopg's preparing off where a pooler cannot follow it.
        self._wire.prepares = not borrowed or self.driver.prepare_threshold is not None
        return self._wire.begin([begin, *self._settings], probe, borrowed)

    def make_way(self) -> None:
        self._wire.make_way()

    def run(self, sql: str, values: Values | Sequence[Any] = ()) -> Rows:
        self._wire.make_way()
        return super().run(sql, values)

    def fetch(self, statement: Statement, values: Values) -> Rows:
        return self._wire.fetch(statement, values)

    def stream(self, statement: Statement, values: Values) -> Generator[Rows, None, None]:
        return self._wire.stream(statement, values)

    def limit(self, seconds: float) -> None:
        self._limit = seconds
        self._wire.deadline = monotonic() + seconds

    def _finish(self, keep: bool) -> None:
        wire, reading, self._reading = self._wire, self._reading, False
        self._limit = wire.deadline = inf
        wire.prepares = self.owner is Owner.STORE
        if wire.is_busy():
            wire.make_way() if keep else wire.cancel()
        if not reading:
            super()._finish(keep)
        elif self.in_transaction():
            wire.send_command("; ".join(self._undo))
            # On our own connection nobody need wait for the answer: the next session collects it.
            if self.owner is not Owner.STORE:
                wire.make_way()

    def is_reusable(self, writing: bool) -> bool:
        try:
            self._wire.make_way()
        except Error:
            return False
        return not (self.driver.closed or self._wire.has_news())
