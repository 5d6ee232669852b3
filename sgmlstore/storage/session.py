"""One snapshot to read from, or one transaction to write in."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from time import monotonic
from traceback import clear_frames
from types import MappingProxyType, TracebackType
from typing import Any, NoReturn, Protocol, TypeVar

from sqlalchemy import ClauseElement, Connection, Dialect, TableClause, select
from sqlalchemy.exc import DBAPIError

from sgmlstore.errors import QueryTimeout, StoreError
from sgmlstore.storage.connections.cancellation import entered
from sgmlstore.storage.connections.pools import Connections, Purpose
from sgmlstore.storage.databases.batches import Batch, expanded, first_rows
from sgmlstore.storage.databases.lease import DefineFunctions, Lease, Owner
from sgmlstore.storage.databases.spool import spooled
from sgmlstore.storage.databases.statement import Rows, Statement, Values
from sgmlstore.storage.tables import Tables

T = TypeVar("T")

_NO_VALUES: Values = MappingProxyType({})


class SessionSource(Protocol):
    """A Database, as its sessions and their users know it."""

    backend: str
    schema: str | None
    tables: Tables
    dialect: Dialect
    connections: Connections
    writes_side_by_side: bool
    on_upgrade: Callable[[int, int], object]
    driver_errors: tuple[type[Exception], ...]

    @property
    def name(self) -> str: ...
    def is_same_as(self, other: SessionSource) -> bool: ...
    def prepare(self, clause: ClauseElement) -> Statement: ...
    def statement(self, build: Callable[[Tables], ClauseElement]) -> Statement: ...
    def quoted(self, table: TableClause) -> str: ...
    def cached(self, factory: Callable[[], T]) -> T: ...
    def failure(self, error: BaseException) -> StoreError: ...
    def read(self, timeout: float | None = None) -> Session: ...
    def write(
        self, create: bool = False, on_wait: Callable[[], object] | None = None, lock: bool = True
    ) -> Session: ...


def _locked_state(tables: Tables) -> ClauseElement:
    # A caller's snapshot may be older than the last writer's work; locking the row makes PostgreSQL say so.
    return select(tables.state.c.shape, tables.state.c.version).with_for_update()


def _quoted(columns: Sequence[str]) -> str:
    return ", ".join(f'"{column}"' for column in columns)


class Session:
    """A context manager. A writing session commits if its block succeeds; `close` never commits."""

    shape = version = 0
    _lease: Lease | None = None
    _is_locked = False
    _schema_map: Any = None

    def __init__(
        self,
        database: SessionSource,
        purpose: Purpose,
        timeout: float | None = None,
        on_wait: Callable[[], object] = lambda: None,
    ) -> None:
        self.database, self._timeout, self._on_wait = database, timeout, on_wait
        self._is_writing = purpose is not Purpose.READ
        # Only the time spent in the database counts, not what the caller takes between batches.
        self._time_left = timeout or 0.0
        self._cancellations = () if self._is_writing else entered.get()
        self._is_watched = timeout is not None or bool(self._cancellations)
        self._lease = lease = database.connections.take(purpose)
        for cancellation in self._cancellations:
            cancellation.add(lease.interrupt)

    @property
    def lease(self) -> Lease:
        if self._lease is None:
            raise StoreError("this result was closed before all of it was read")
        if self._lease.process != os.getpid():
            raise StoreError("this result was opened before the process was forked; run the query again")
        return self._lease

    @property
    def connection(self) -> Connection:
        connection = self.lease.connection
        # Alembic commits by itself unless it is given a transaction.
        if not connection.in_transaction():
            connection.begin()
        # The store's tables already carry the schema that the application's map gives.
        if schema_map := connection.get_execution_options().get("schema_translate_map"):
            self._schema_map = schema_map
            connection.execution_options(schema_translate_map=None)
        return connection

    @property
    def dbapi(self) -> Any:
        return self.lease.dbapi

    def define_functions(self, define: DefineFunctions) -> None:
        """On SQLite, have `define` give the connection SQL functions, unless it has done so before."""
        self.lease.define_functions(define)

    def take_lock(self) -> None:
        if not self._is_locked:
            self.lease.lock(self.database.schema, self._on_wait)
            self._is_locked = True

    def lock(self) -> None:
        """Hold the writers' lock from now until the transaction ends, and read the store's state."""
        self.take_lock()
        self.set_state(self.fetch(self.database.statement(_locked_state)))

    def set_state(self, rows: Rows) -> None:
        if len(rows) != 1:
            raise StoreError(
                f"{self.database.name} is damaged: sgmlstore_state has {len(rows)} rows instead of one"
            )
        self.shape, self.version = rows[0][:2]

    def execute(self, sql: str, values: Values | Sequence[Any] = ()) -> Rows:
        """Run SQL as the driver takes it. The driver's errors become ours only as the session ends."""
        return self.lease.execute(sql, values)

    def fetch(self, statement: Statement, params: Values = _NO_VALUES) -> Rows:
        return self._run(self.lease.fetch, statement, {**statement.defaults, **params})

    def stream(self, statement: Statement, params: Values = _NO_VALUES) -> Generator[Rows, None, None]:
        """The rows in batches of bounded size, none of them empty. `fetch` may be called between batches."""
        lease = self.lease
        batches = lease.stream(statement, {**statement.defaults, **params})
        lease.streams.append(batches)
        try:
            while rows := self._run(next, batches, None):
                yield rows
                self.lease  # noqa: B018  (a stream that `close` cut short must not pass for a whole one)
        finally:
            if batches in lease.streams and lease.process == os.getpid():
                lease.streams.remove(batches)
                batches.close()

    def copy(self, table: TableClause, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        """Insert many rows, on any driver."""
        self.lease.copy(self.database.quoted(table), _quoted(columns), rows)

    def copy_csv(self, table: TableClause, columns: Sequence[str], blocks: Iterable[bytes]) -> None:
        """The same for rows in CSV, on PostgreSQL."""
        self.lease.copy_csv(self.database.quoted(table), _quoted(columns), blocks)

    def deliver(self, batches: Iterable[T]) -> Generator[T, None, None]:
        """Hand to the user what is being read from this session, and close the session after it.

        The user may take their time, write meanwhile, or never finish. Where an open session would be in the
        way of that, batches are read ahead into a temporary file; so they must be picklable, but for the
        Database.
        """
        most_bytes = self.database.connections.bytes_to_read_ahead(self.lease)
        rest = self._then_close(batches)
        next(rest)
        try:
            return spooled(rest, self.database, most_bytes) if most_bytes else rest
        except BaseException:
            rest.close()
            raise

    def _then_close(self, batches: Iterable[Any]) -> Generator[Any, None, None]:
        with self:
            yield None  # `deliver` stops here, so that closing the generator always closes the session
            yield from batches

    def deliver_rows(
        self, statement: Statement, params: Values, finish: Callable[[Batch], Batch], expands: bool
    ) -> tuple[Batch, Generator[Batch, None, None] | None]:
        """`deliver` for one statement: its first rows, and the other batches unless those rows are all.

        Each batch is passed through `finish`. `expands` says that this can make rows much larger.
        """
        batches: Iterator[Batch] = self.stream(statement, params)
        if expands:
            batches, finish = expanded(batches, finish), lambda batch: batch
        first, second = first_rows(batches)
        first = first and finish(first)
        if second is None:
            self.close()
            return first, None
        return first, self.deliver(map(finish, chain([second], batches)))

    def _run(self, call: Callable[..., T], *arguments: Any) -> T:
        try:
            return self._run_watched(call, *arguments) if self._is_watched else call(*arguments)
        except self.database.driver_errors as error:
            self._fail(error)

    def _run_watched(self, call: Callable[..., T], *arguments: Any) -> T:
        lease, started = self.lease, monotonic()
        try:
            lease.is_running = True
            for cancellation in self._cancellations:
                cancellation.check()
            if self._timeout is not None:
                if self._time_left <= 0:
                    raise self._timed_out()
                lease.limit(self._time_left)
            return call(*arguments)
        finally:
            lease.is_running = False
            self._time_left -= monotonic() - started

    def _timed_out(self) -> QueryTimeout:
        return QueryTimeout(f"the query was stopped at its time limit of {self._timeout:g} s")

    def _fail(self, error: Exception) -> NoReturn:
        """Raise what a driver's error means."""
        cause = error.orig if isinstance(error, DBAPIError) and isinstance(error.orig, Exception) else error
        for cancellation in self._cancellations:
            cancellation.check()
        interruption = self._lease and self._lease.interruption(cause)
        if isinstance(interruption, TimeoutError) and self._timeout is not None:
            raise self._timed_out() from None
        if interruption:
            raise interruption from None
        raise self.database.failure(cause) from cause

    def _end(self, keep: bool, interrupted: bool = False) -> None:
        lease = self._lease
        if lease is None or lease.process != os.getpid():
            if keep and lease is not None:
                raise StoreError("a transaction that was begun before a fork cannot be committed after it")
            return
        reusable = False
        try:
            for cancellation in self._cancellations:
                cancellation.discard(lease.interrupt)
            if self._schema_map:
                lease.connection.execution_options(schema_translate_map=self._schema_map)
            lease.finish(keep)
            # Ctrl-C can strike anywhere in the driver, so such a connection is not trusted again.
            reusable = not (lease.is_broken or (interrupted and lease.owner is Owner.STORE))
        except self.database.driver_errors as error:
            # With nothing to keep, a connection that has died has ended its transaction too.
            if keep:
                raise self.database.failure(error) from error
        except (KeyboardInterrupt, SystemExit):
            # A second Ctrl-C must not leave the transaction open, with its locks.
            with suppress(*self.database.driver_errors):
                lease.finish(False)
            raise
        finally:
            self.database.connections.give_back(lease, reusable)
            self._lease = None

    def close(self) -> None:
        self._end(False)

    def __enter__(self) -> Session:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        try:
            if error is None:
                self._end(self._is_writing)
            elif isinstance(error, self.database.driver_errors):
                self._fail(error)
        finally:
            interrupted = isinstance(error, KeyboardInterrupt | SystemExit)
            self._end(False, interrupted)
            if interrupted:
                # SQLAlchemy has perhaps closed the connection. SQLite keeps its locks while a cursor is left.
                clear_frames(trace)

    def __del__(self) -> None:
        if self._lease is not None:
            with suppress(Exception):
                self.close()
