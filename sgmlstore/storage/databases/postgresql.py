"""Connections to PostgreSQL, through psycopg."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing, suppress
from itertools import count, islice
from math import ceil, inf
from time import sleep
from typing import Any, NamedTuple
from zlib import crc32

from psycopg import AsyncConnection, Cursor, Error, ProgrammingError, capabilities
from psycopg.errors import DivisionByZero, InsufficientPrivilege, QueryCanceled, ReadOnlySqlTransaction
from psycopg.pq import TransactionStatus
from psycopg.rows import tuple_row
from sqlalchemy import URL, Engine, create_engine

from sgmlstore.errors import StoreError
from sgmlstore.storage.databases.batches import FIRST_ROWS, STEP_ROWS, batched, cell_sizes, next_batch_rows
from sgmlstore.storage.databases.lease import Lease, Owner
from sgmlstore.storage.databases.spool import spooled
from sgmlstore.storage.databases.statement import Rows, Statement, Values

_READING_SETTINGS = {
    "jit": "'off'",  # compiling to machine code takes longer than our queries run
    # Nearly every cursor is read to its end. At 1, long texts would be put together before a sort, not after.
    "cursor_tuple_fraction": "'0.99'",
    "random_page_cost": "'1.1'",  # a range of ids lies together, so a bitmap scan gains nothing
    "enable_memoize": "'off'",  # a join seldom seeks the same key twice, and the cache costs a tenth more
    # The compiler has fixed the plan, whatever the values. Citus needs them to choose the shards.
    "plan_cache_mode": "CASE WHEN current_setting('citus.version', true) IS NULL "
    "THEN 'force_generic_plan' ELSE 'auto' END",
}
_WRITING_SETTINGS = (
    "SET LOCAL jit = off; SET LOCAL plan_cache_mode = auto; "
    "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'"
)
_LOCK_SPACE = int.from_bytes(b"sgml")
_PLANS_KEPT = 256


class _Size(NamedTuple):
    rows: float
    row_bytes: float


# A result is small if it fits one of these. Each comes to the same number of bytes.
_CAPS = (_Size(8000, 16_000), _Size(1000, 128_000), _Size(32_000, 4000))
# How much of an earlier, larger result still counts after each smaller one.
_FADING = 0.9

_cursor_numbers = count()


def _reading_settings(local: bool) -> str:
    calls = (f"set_config('{name}', {value}, {local})" for name, value in _READING_SETTINGS.items())
    return f"SELECT {', '.join(calls)}"


def _capped(sql: str, cap: _Size) -> str:
    """A SELECT that gives one row more than the cap at most, and fails at a row too wide."""
    return (
        f"SELECT * FROM (SELECT * FROM ({sql}\n) AS whole LIMIT {cap.rows + 1}) AS head "
        f"WHERE 1 / CAST(pg_column_size(head.*) <= {cap.row_bytes} AS integer) = 1"
    )


class _State:
    """What is kept with a connection from one session to the next."""

    def __init__(self, process: int) -> None:
        self.process = process
        self.is_tuned = False
        self.has_citus: bool | None = None
        # The size of each statement's recent results.
        self.sizes: dict[str, _Size] = {}


class PostgresqlLease(Lease):
    blocks_writers = False
    _limit = inf
    _is_reading = False
    _client_encoding: str | None = None

    @staticmethod
    def create_engine(url: URL, **pool_options: Any) -> Engine:
        options = {"client_encoding": "utf8", "prepare_threshold": 1}
        # Looking up hstore, which no table here has, would cost each new connection several round trips.
        return create_engine(url, connect_args=options, use_native_hstore=False, **pool_options)

    @staticmethod
    def is_overloaded(error: Exception) -> bool:
        # libpq gives no error code for a connection that failed.
        return "too many c" in str(error) or "connection slots" in str(error)

    @staticmethod
    def is_read_only(error: BaseException) -> bool:
        return isinstance(error, InsufficientPrivilege | ReadOnlySqlTransaction)

    def set_up(self) -> bool:
        self._state: _State = self.info.get(_State) or self.info.setdefault(_State, _State(self.process))
        # Another process's connection is not ours to use, or to close.
        is_inherited, self.process = self._state.process != self.process, self._state.process
        if is_inherited or (self.owner is Owner.STORE and self._in_transaction()):
            return False
        if self.owner is Owner.STORE and not self.driver.autocommit:
            self.driver.autocommit = True
        self._cursor: Any = (
            self.dbapi.cursor() if self.is_async else Cursor(self.driver, row_factory=tuple_row)
        )
        return True

    @property
    def is_broken(self) -> bool:
        return self.driver.pgconn.transaction_status in (TransactionStatus.ACTIVE, TransactionStatus.UNKNOWN)

    def _in_transaction(self) -> bool:
        return bool(self.driver.pgconn.transaction_status != TransactionStatus.IDLE)

    def _autocommits(self) -> bool:
        return bool(self.driver.autocommit)

    def _send(self, sql: str, values: Values | None, **options: bool) -> None:
        # SQLAlchemy's cursor for async psycopg takes no options.
        self._cursor.execute(sql, values, **{} if self.is_async else options)

    def _command(self, sql: str) -> None:
        self._send(sql, None, prepare=False)

    def _begin(self, mode: str) -> str:
        # Unless it autocommits, psycopg sends a BEGIN of its own.
        return f"{'BEGIN' if self.driver.autocommit else 'SET TRANSACTION'} ISOLATION LEVEL {mode}"

    def _use_utf8(self) -> None:
        if (encoding := self.driver.info.parameter_status("client_encoding")) != "UTF8":
            self._command("SET LOCAL client_encoding = 'UTF8'")
            self._client_encoding = encoding

    def begin_read(self, first: Statement) -> Rows:
        self._is_reading = True
        commands = []
        if self._begin_as_application(writing=False):
            # A rollback would make psycopg forget what it has prepared. A failed COMMIT rolls back.
            self._undo = ("COMMIT",)
            commands.append(self._begin("REPEATABLE READ, READ ONLY"))
        else:
            self._savepoint()
        if self.owner is not Owner.STORE:
            self._command("; ".join([*commands, _reading_settings(local=True)]))
            self._use_utf8()
            commands = []
        elif not self._state.is_tuned:
            self._command(_reading_settings(local=False))
            self.driver.prepared_max = _PLANS_KEPT
            self._state.is_tuned = True
        self._command("; ".join([*commands, "SAVEPOINT sgmlstore_small"]))
        return self.fetch(first, first.defaults)

    def begin_write(self, on_wait: Callable[[], object]) -> None:
        if self._begin_as_application(writing=True):
            self._keep, self._undo = ("COMMIT",), ("ROLLBACK",)
            if not self._in_transaction():
                self._command(f"{self._begin('READ COMMITTED')}; {_WRITING_SETTINGS}")
        else:
            self._savepoint()
        self._use_utf8()

    def lock(self, schema: str | None, on_wait: Callable[[], object]) -> None:
        # An advisory lock also serves before the tables exist.
        schema = schema or self.connection.dialect.default_schema_name or ""
        key = _LOCK_SPACE << 32 | crc32(schema.encode())
        if self.execute(f"SELECT pg_try_advisory_xact_lock({key})") != [(True,)]:
            on_wait()
            self.execute(f"SELECT pg_advisory_xact_lock({key})")

    def _finish(self, keep: bool) -> None:
        if self.is_broken:
            # After Ctrl-C in the middle of a COPY, say, libpq would wait for ever on the next statement.
            self._cancel()
            if keep:
                raise StoreError("the connection to the database was lost")
            return
        if keep and self.driver.pgconn.transaction_status == TransactionStatus.INERROR:
            # COMMIT would roll back and report success; any other statement reports the failure.
            try:
                self._command("SELECT 1")
            finally:
                self._command("; ".join(self._undo))
        if keep and self._client_encoding:
            self._command(f"SET LOCAL client_encoding = '{self._client_encoding}'")
        if commands := self._keep if keep else self._undo:
            self._command("; ".join(commands))

    def limit(self, seconds: float) -> None:
        # The server's limit is for each statement. Lowering it costs a round trip, so that is done in steps.
        if seconds < 0.9 * self._limit:
            self._limit = seconds
            self._set_statement_timeout()

    def _set_statement_timeout(self) -> None:
        if self._limit < inf:
            self._command(f"SET LOCAL statement_timeout = {min(ceil(self._limit * 1000), 2**31 - 1)}")

    def interrupt(self) -> None:
        # A request that arrives just before the statement is ignored, so it is repeated.
        while self.is_running and self._cancel():
            sleep(0.01)

    def _cancel(self) -> bool:
        with suppress(Error):
            self.driver.cancel() if self.is_async else self.driver.cancel_safe(timeout=5)
            return True
        return False

    def interruption(self, error: Exception) -> BaseException | None:
        return TimeoutError() if isinstance(error, QueryCanceled) and self._limit < inf else None

    def fetch(self, statement: Statement, values: Values) -> Rows:
        return self._fetch(statement.sql, values)

    def _fetch(self, sql: str, values: Values) -> Rows:
        self._send(sql, values, binary=True)
        try:
            rows: Rows = self._cursor.fetchall()
        except ProgrammingError:  # the statement gives no rows; `description` is slow to say so
            return []
        return rows

    def stream(self, statement: Statement, values: Values) -> Generator[Rows, None, None]:
        """A cursor is planned anew each time, which takes longer than most queries run. So a statement whose
        recent results were small is first tried as a prepared statement, capped in case this one is not.
        """
        sizes = self._state.sizes
        recent = sizes.pop(statement.sql, None)
        # Going back to the savepoint after a failed try would close the cursors of other streams.
        may_try = self._is_reading and len(self.streams) <= 1
        fitting = (
            cap for cap in _CAPS if recent and recent.rows <= cap.rows and recent.row_bytes <= cap.row_bytes
        )
        cap = next(fitting, None) if may_try else None
        if recent and cap and (rows := self._if_within(cap, statement.sql, values)) is not None:
            sizes[statement.sql] = recent
            if rows:
                yield rows
            return
        count = widest = 0
        for rows in self._through_cursor(statement.sql, values):
            count, widest = count + len(rows), max(widest, max(cell_sizes(rows), default=0))
            yield rows
        if self._is_reading and not self._has_citus():
            # A result that breaks its cap is worked out twice, so the larger size is remembered for a while.
            before = recent or _Size(0, 0)
            broken = 2 * cap.row_bytes if cap and count <= cap.rows else 0
            sizes[statement.sql] = _Size(
                max(count, _FADING * before.rows), max(2 * widest, broken, _FADING * before.row_bytes)
            )
            if len(sizes) > _PLANS_KEPT:
                del sizes[next(iter(sizes))]

    def _if_within(self, cap: _Size, sql: str, values: Values) -> Rows | None:
        try:
            rows = self._fetch(_capped(sql, cap), values)
        except DivisionByZero:
            self._command("ROLLBACK TO sgmlstore_small")
            self._set_statement_timeout()
            return None
        return rows if len(rows) <= cap.rows else None

    def _has_citus(self) -> bool:
        """Citus would gather a capped statement's rows on its coordinator, and plans each run anyway."""
        if self._state.has_citus is None:
            self._state.has_citus = bool(self.execute("SELECT 1 FROM pg_extension WHERE extname = 'citus'"))
        return self._state.has_citus

    def _through_cursor(self, sql: str, values: Values) -> Generator[Rows, None, None]:
        name = f"sgmlstore_{next(_cursor_numbers)}"
        self._send(f"DECLARE {name} NO SCROLL CURSOR FOR {sql}", values, prepare=False)
        wanted = FIRST_ROWS
        while True:
            fetched, rows = 0, []
            # Rows may be far wider than those before them. They then wait on disk, with the connection free.
            for rows in spooled(self._fetch_in_batches(f"FETCH {wanted} FROM {name}")):
                fetched += len(rows)
                yield rows
            if fetched < wanted:
                break
            wanted = next_batch_rows(wanted, rows[-STEP_ROWS:])
        if not self._is_reading:
            self._command(f"CLOSE {name}")  # an open cursor would block changes to its tables' indexes

    def _fetch_in_batches(self, sql: str) -> Generator[Rows, None, None]:
        if self.is_async:
            self._command(sql)
            yield from batched(self._cursor.fetchmany)
            return
        size = STEP_ROWS if capabilities.has_stream_chunked() else 1
        with closing(self._cursor.stream(sql, binary=True, size=size)) as rows:
            yield from batched(lambda count: list(islice(rows, count)))

    def copy(self, table: str, columns: str, rows: Iterable[Sequence[Any]]) -> None:
        self._copy(f"COPY {table} ({columns}) FROM STDIN", "write_row", rows)

    def copy_csv(self, table: str, columns: str, blocks: Iterable[bytes]) -> None:
        self._copy(f"COPY {table} ({columns}) FROM STDIN (FORMAT csv, ENCODING 'UTF8')", "write", blocks)

    def _copy(self, sql: str, method: str, items: Iterable[Any]) -> None:
        async def copy_async(driver: AsyncConnection[Any]) -> None:
            async with driver.cursor() as cursor, cursor.copy(sql) as copy:
                for item in items:
                    await getattr(copy, method)(item)

        if self.is_async:
            self.dbapi.run_async(copy_async)
            return
        with self.driver.cursor() as cursor, cursor.copy(sql) as copy:
            for item in items:
                getattr(copy, method)(item)
