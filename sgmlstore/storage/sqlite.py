"""What is particular to a connection to SQLite."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from math import inf
from time import monotonic
from typing import Any

from sqlalchemy import Connection, Table

from sgmlstore.storage.link import BATCH_ROWS, Link, Owner, Rows, Values
from sgmlstore.storage.sqlite_file import PRAGMAS, FileConnection
from sgmlstore.storage.statement import Statement
from sgmlstore.storage.tables import PREFIX
from sgmlstore.text.functions import sql_functions

_STEPS_BETWEEN_CHECKS = 50_000
# SQLite sleeps where no signal reaches it, so a long wait is made of short ones.
_WAIT_MILLISECONDS = 100


class Watch:
    """Stops a statement at its deadline, and keeps what our callbacks raise: sqlite3 swallows it."""

    def __init__(self, dbapi: Any) -> None:
        self.deadline = inf
        self.raised: BaseException | None = None
        for name, function in sql_functions(lambda: self.deadline).items():
            dbapi.create_function(name, -1, self._guarded(function), deterministic=True)

    def _guarded(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def guarded(*arguments: Any) -> Any:
            try:
                return function(*arguments)
            except BaseException as error:
                self.raised = error
                raise

        return guarded

    def progress_handler(self) -> Callable[[], bool]:
        # Signal handlers run as Python code is entered. Only a generator is entered inside a `try`.
        def checks() -> Iterator[bool]:
            while True:
                try:
                    while True:
                        yield monotonic() > self.deadline
                except GeneratorExit:
                    return
                except BaseException as error:
                    self.raised = error
                    yield True

        running = checks()
        next(running)
        return running.__next__


def watch_of(dbapi: Any, info: dict[Any, Any]) -> Watch:
    """The connection's Watch. The first call gives the connection our SQL functions."""
    if Watch not in info:
        info[Watch] = Watch(dbapi)
    watch: Watch = info[Watch]
    return watch


def _is_busy(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


class SqliteLink(Link):
    def __init__(self, connection: Connection, owner: Owner) -> None:
        super().__init__(connection, owner)
        self._watch = watch_of(self.dbapi, connection.info)
        self._watch.raised = None  # it may be left from a statement of the application's
        self._file = self.driver if isinstance(self.driver, FileConnection) else None
        self._on_wait: Callable[[], object] | None = None
        self._cursor = self._new_cursor()
        self._set_progress_handler(self._watch.progress_handler())
        if owner is Owner.STORE:
            self.driver.isolation_level = None
            self.runs_alone = True
            for pragma in PRAGMAS:
                self._patiently(f"PRAGMA {pragma}")
            self._note_journal_mode()

    def _new_cursor(self) -> Any:
        cursor = self.dbapi.cursor()
        if not self.is_async:
            cursor.row_factory = None
        return cursor

    def _set_progress_handler(self, handler: Callable[[], bool] | None) -> None:
        self.on_driver(lambda driver: driver.set_progress_handler(handler, _STEPS_BETWEEN_CHECKS))

    def _note_journal_mode(self) -> None:
        immutable = self._file is not None and self._file.immutable
        self.may_linger = immutable or self._patiently("PRAGMA journal_mode") == [("wal",)]

    def _patiently(self, sql: str, values: Values | tuple[()] = ()) -> Rows:
        """Run a statement, waiting for as long as another connection holds the lock that it needs."""
        while True:
            started = monotonic()
            try:
                self._cursor.execute(sql, values)
                rows: Rows = self._cursor.fetchall()
                return rows
            except sqlite3.OperationalError as error:
                # Inside a transaction, SQLite refuses at once where waiting could never help.
                hopeless = self.driver.in_transaction and monotonic() - started < _WAIT_MILLISECONDS / 2000
                if not _is_busy(error) or hopeless or monotonic() > self._watch.deadline:
                    raise
            if self._on_wait is not None:
                on_wait, self._on_wait = self._on_wait, None
                on_wait()

    def _queue(self, sql: str) -> None:
        [(before,)] = self._patiently("PRAGMA busy_timeout")
        self.run(f"PRAGMA busy_timeout = {_WAIT_MILLISECONDS}")
        try:
            self._patiently(sql)
        finally:
            self.run(f"PRAGMA busy_timeout = {before}")

    def in_transaction(self) -> bool:
        return bool(self.driver.in_transaction)

    def _autocommits(self) -> bool:
        return self.driver.isolation_level is None or getattr(self.driver, "autocommit", None) is True

    def begin_read(self, probe: Statement) -> Rows:
        if self.owner is Owner.STORE or self._enter(writing=False):
            self._undo = ("COMMIT",)
            if not self.driver.in_transaction:
                self._cursor.execute("BEGIN")
        return self._patiently(probe.sql, probe.defaults)

    def begin_write(self, schema: str | None, on_wait: Callable[[], object]) -> None:
        self._on_wait = on_wait
        if self._file is not None and self._patiently("PRAGMA page_count") == [(0,)]:
            # Only a file that we create: an application's own keeps its journal mode.
            self.run("PRAGMA page_size = 8192")  # rows of the page table leave less of it empty
            self._queue("PRAGMA journal_mode = WAL")
            self._note_journal_mode()
        ours = self.owner is Owner.STORE or self._enter(writing=True)
        begun = self.driver.in_transaction
        if ours or not begun:
            self._keep, self._undo = ("COMMIT",) if ours else (), ("ROLLBACK",)
        else:
            self._savepoint()
            if self.owner is Owner.POOL:
                # Nobody else will commit for us. With autocommit=False, sqlite3 keeps a transaction open.
                always_open = getattr(self.driver, "autocommit", None) is False
                self._keep = ("COMMIT", "BEGIN") if always_open else ("COMMIT",)
        if begun:
            self._lock_within_transaction()
        else:
            self._queue("BEGIN IMMEDIATE")

    def _lock_within_transaction(self) -> None:
        try:
            self._queue(f"UPDATE {PREFIX}state SET id = id WHERE 0")
        except sqlite3.OperationalError as error:
            # Where there is no store yet, creating it takes the lock.
            if error.sqlite_errorcode != sqlite3.SQLITE_ERROR:
                raise

    def _finish(self, keep: bool) -> None:
        self._watch.deadline = inf
        try:
            # After a full disk or an interrupt, SQLite may have rolled back by itself.
            if keep or self.driver.in_transaction:
                for sql in self._keep if keep else self._undo:
                    self._queue(sql) if keep else self._cursor.execute(sql)
        except BaseException:
            if keep:
                with suppress(sqlite3.Error):
                    self._finish(False)
            raise
        finally:
            self._on_wait = None
            if self.owner is not Owner.STORE:
                self._set_progress_handler(None)

    def limit(self, seconds: float) -> None:
        self._watch.deadline = monotonic() + seconds

    def fetch(self, statement: Statement, values: Values) -> Rows:
        self._cursor.execute(statement.sql, values)
        rows: Rows = self._cursor.fetchall()
        if self._file is not None and self._file.immutable:
            self._file.require_unchanged()
        return rows

    def stream(self, statement: Statement, values: Values) -> Generator[Rows, None, None]:
        # SQLAlchemy's ordinary cursor for aiosqlite would read the whole result at once.
        cursor = self.dbapi.cursor(server_side=True) if self.is_async else self._new_cursor()
        try:
            cursor.execute(statement.sql, values)
            while True:
                rows = cursor.fetchmany(BATCH_ROWS)
                if self._file is not None and self._file.immutable:
                    self._file.require_unchanged()
                if rows:
                    yield rows
                if len(rows) < BATCH_ROWS:
                    return
        finally:
            cursor.close()

    def copy(self, table: Table, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        names = ", ".join(f'"{column}"' for column in columns)
        marks = ", ".join("?" * len(columns))
        self._cursor.executemany(f"INSERT INTO {table.name} ({names}) VALUES ({marks})", rows)

    def interruption(self, error: Exception) -> BaseException | None:
        raised, self._watch.raised = self._watch.raised, None
        if raised is not None:
            return None if isinstance(raised, ValueError | TypeError) else raised
        if monotonic() > self._watch.deadline:
            return TimeoutError()
        # A function that failed before its guard began can only have met a signal.
        return KeyboardInterrupt() if str(error) == "user-defined function raised exception" else None

    def is_reusable(self, writing: bool) -> bool:
        return self._file is None or not (writing or self._file.immutable) or self._file.is_current()
