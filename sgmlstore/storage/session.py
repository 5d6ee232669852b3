"""One snapshot to read from, or one transaction to write in."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import suppress
from time import monotonic
from types import MappingProxyType, TracebackType
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from sqlalchemy import Connection, Table
from sqlalchemy.exc import DBAPIError

from sgmlstore.errors import QueryTimeout, StoreError
from sgmlstore.storage.link import Link, Rows, Values
from sgmlstore.storage.spool import spooled
from sgmlstore.storage.statement import Statement

if TYPE_CHECKING:
    from sgmlstore.storage.database import Database

T = TypeVar("T")

_NO_VALUES: Values = MappingProxyType({})


if TYPE_CHECKING:
    SessionSource = Database
else:
    SessionSource = Any


class Reshaped(Exception):
    """A session took a shape for granted that the store no longer has."""


class Session:
    """A context manager. A writing session commits if its block succeeds; `close` never commits."""

    __slots__ = ("_link", "_streams", "_time_left", "_timeout", "_writing", "database", "is_assumed", "shape")

    def __init__(self, database: Database, link: Link, writing: bool, timeout: float | None = None) -> None:
        self.database = database
        self.shape = 0
        # Until it is confirmed, the session has no snapshot, and only takes the shape for granted.
        self.is_assumed = False
        self._link: Link | None = link
        self._writing = writing
        self._timeout = timeout
        # Only the time spent in the database counts, not what the caller takes between batches.
        self._time_left = timeout or 0.0
        self._streams: list[Generator[Rows, None, None]] = []

    @property
    def link(self) -> Link:
        if self._link is None:
            raise StoreError("this result was closed before all of it was read")
        return self._link

    @property
    def connection(self) -> Connection:
        return self.link.sqlalchemy_connection()

    @property
    def driver(self) -> Any:
        self.link.make_way()
        return self.link.driver

    @property
    def dbapi(self) -> Any:
        self.link.make_way()
        return self.link.dbapi

    def execute(self, sql: str, values: Values | Sequence[Any] = ()) -> Rows:
        return self.link.run(sql, values)

    def copy_from(
        self, table: Table, columns: Sequence[str], chunks: Iterable[Any], options: str = "FORMAT binary"
    ) -> None:
        names = ", ".join(f'"{column}"' for column in columns)
        sql = f"COPY {self.database.quoted(table)} ({names}) FROM STDIN ({options})"
        with self.driver.cursor() as cursor, cursor.copy(sql) as copy:
            for chunk in chunks:
                copy.write(chunk)

    def confirm(self) -> None:
        """Take the snapshot that was put off, if it was. Raises Reshaped."""
        if self.is_assumed:
            self.is_assumed = False
            if self.database.begin_read(self.link) != self.shape:
                raise Reshaped

    def fetch(self, statement: Statement, params: Values = _NO_VALUES) -> Rows:
        if self.is_assumed:
            self.confirm()
        return self.fetch_unconfirmed(statement, params)

    def fetch_unconfirmed(self, statement: Statement, params: Values) -> Rows:
        link = self._link or self.link
        try:
            if self._timeout is None:
                return link.fetch(statement, {**statement.defaults, **params})
            return self._timed(link.fetch, statement, {**statement.defaults, **params})
        except self.database.driver_errors as error:
            self.fail(error)

    def stream(self, statement: Statement, params: Values = _NO_VALUES) -> Generator[Rows, None, None]:
        """The rows in batches, none of them empty. `fetch` may be called between batches.

        This does not confirm the session, so that a statement from `Database.guarded` can run by itself.
        """
        batches = (self._link or self.link).stream(statement, {**statement.defaults, **params})
        self._streams.append(batches)
        try:
            while rows := next(batches, None) if self._timeout is None else self._timed(next, batches, None):
                yield rows
            # A stream that `close` cut short must not pass for a whole one.
            self.link  # noqa: B018
        except self.database.driver_errors as error:
            self.fail(error)
        finally:
            self._streams.remove(batches)
            batches.close()

    def copy(self, table: Table, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        """Insert many rows, on any driver."""
        self.link.copy(table, columns, rows)

    def deliver(self, batches: Iterable[T]) -> Generator[T, None, None]:
        """Hand to the user what is being read from this session, and close the session after it.

        The user may take their time, write meanwhile, or never finish. Where an open reader would be in
        the way of that (an application's connection, SQLite without WAL), all is read now, into a
        temporary file if there is much; so batches must be picklable, but for the Database.
        """
        if self.link.may_linger:
            return self._then_close(batches)
        with self:
            return spooled(batches, self.database)

    def _then_close(self, batches: Iterable[T]) -> Generator[T, None, None]:
        with self:
            yield from batches

    def _timed(self, call: Callable[..., T], *arguments: Any) -> T:
        if self._time_left <= 0:
            raise self._timed_out()
        started = monotonic()
        try:
            self.link.limit(self._time_left)
            return call(*arguments)
        finally:
            self._time_left -= monotonic() - started

    def _timed_out(self) -> QueryTimeout:
        return QueryTimeout(f"the query was stopped at its time limit of {self._timeout:g} s")

    def fail(self, error: Exception) -> NoReturn:
        """Raise what a driver's error means."""
        cause = error.orig if isinstance(error, DBAPIError) and isinstance(error.orig, Exception) else error
        interruption = self._link and self._link.interruption(cause)
        if isinstance(interruption, TimeoutError) and self._timeout is not None:
            raise self._timed_out() from None
        if interruption:
            raise interruption from None
        raise self.database.failure(cause) from cause

    def _end(self, keep: bool) -> None:
        link, self._link = self._link, None
        if link is None:
            return
        sound = False
        try:
            for stream in self._streams:
                stream.close()
            link.finish(keep)
            sound = True
        except self.database.driver_errors as error:
            # With nothing to keep, a connection that has died has ended its transaction too.
            if keep:
                self.fail(error)
        finally:
            self.database.connections.give_back(link, sound)

    def close(self) -> None:
        self._end(False)

    def __enter__(self) -> Session:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if error is None:
            self._end(self._writing)
            return
        try:
            if isinstance(error, self.database.driver_errors):
                self.fail(error)
        finally:
            self._end(False)

    def __del__(self) -> None:
        if self._link is not None:
            with suppress(Exception):
                self.close()
