"""Connections to SQLite, through sqlite3 or aiosqlite."""

from __future__ import annotations

import gc
import os
import sqlite3
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import suppress
from itertools import chain
from math import inf
from pathlib import Path, PurePath
from time import monotonic
from typing import Any
from urllib.parse import quote
from weakref import WeakSet

from sqlalchemy import URL, Connection, Engine, QueuePool, StaticPool, create_engine

from sgmlstore.errors import StoreError
from sgmlstore.storage.databases.batches import batched
from sgmlstore.storage.databases.forks import never_freed
from sgmlstore.storage.databases.lease import DefineFunctions, Lease, Owner
from sgmlstore.storage.databases.statement import Rows, Statement, Values
from sgmlstore.storage.databases.targets import file_of
from sgmlstore.storage.tables import PREFIX

OLDEST_VERSION = (3, 40)
_PRAGMAS = (
    "synchronous = FULL",
    "fullfsync = ON",
    "cache_size = -32000",
    "mmap_size = 68719476736",
    "journal_size_limit = 16777216",
)
_SMALLEST_DATABASE = 512
_STEPS_BETWEEN_CHECKS = 50_000
# SQLite sleeps where no signal reaches it, so a long wait is made of short ones.
_WAIT_MILLISECONDS = 100
_EXPLANATIONS = {
    "SQLITE_NOTADB": "it is not a store, nor any SQLite database",
    "SQLITE_FULL": "the disk is full: the store's own, or that of the temporary folder, TMPDIR",
}
_FUNCTION_FAILED = "user-defined function raised exception"


def file_uri(path: PurePath) -> str:
    """Unlike `as_uri`, this keeps a UNC path's server in the path: SQLite accepts no host name."""
    name = path.as_posix()
    return "file://" + quote(os.fsencode(name if name.startswith("/") else f"/{name}"), safe="/:")


class _FileConnection(sqlite3.Connection):
    """A connection to a file of the store's own, which it never creates.

    A reader of a WAL database has to create two files beside it. Where it cannot, or where they would be
    left behind for the owner to trip over, the file is opened as immutable, without locks. What is read
    then counts only if nobody wrote to the file meanwhile.
    """

    def __init__(self, path: Path, read_only: bool) -> None:
        self._path, self._opened = str(path), path.stat()
        if not path.is_file():
            raise StoreError(f"{path} is a folder or a device; a store is a file")
        _require_own_locks(self._path)
        # SQLite would take a file of one byte for an empty database, and overwrite it.
        if 0 < self._opened.st_size < _SMALLEST_DATABASE:
            raise StoreError(f"{path} is not a store: file is not a database")
        effective = os.access in os.supports_effective_ids
        writable = all(os.access(each, os.W_OK, effective_ids=effective) for each in (path, path.parent))
        self.immutable = not writable and not any(
            os.path.exists(f"{path}-{end}") for end in ("wal", "journal")
        )
        mode = "immutable=1" if self.immutable else "mode=ro" if read_only else "mode=rw"
        super().__init__(
            f"{file_uri(path)}?{mode}",
            uri=True,
            check_same_thread=False,
            cached_statements=512,
        )

    def close(self) -> None:
        # While some cursor has a statement, SQLite puts off closing, and would keep the writers' lock.
        with suppress(sqlite3.Error):
            self.rollback()
        super().close()

    def is_current(self) -> bool:
        """Whether this connection is open and idle, and the path still leads to what it sees."""
        try:
            if self.in_transaction or not os.path.samestat(self._opened, os.stat(self._path)):
                return False
        except (FileNotFoundError, sqlite3.ProgrammingError):
            return False
        return not self.immutable or (self._is_unchanged() and not os.path.exists(f"{self._path}-wal"))

    def _is_unchanged(self) -> bool:
        now = os.stat(self._path)
        return (now.st_mtime_ns, now.st_size) == (self._opened.st_mtime_ns, self._opened.st_size)

    def require_unchanged(self) -> None:
        if not self._is_unchanged():
            raise StoreError(f"{self._path} was changed while it was being read without locks; try again")


class _MemoryConnection(sqlite3.Connection):
    """It lasts until it is freed. SQLAlchemy closes a connection after Ctrl-C, which would lose the store."""

    def __init__(self) -> None:
        super().__init__(":memory:", check_same_thread=False)
        # SQLAlchemy's own `info` is emptied at each such close.
        self.info: dict[Any, Any] = {}

    def close(self) -> None:
        self.rollback()


class _Callbacks:
    """Our SQL functions and progress handler. sqlite3 swallows what they raise, so it is kept here."""

    def __init__(self) -> None:
        self.deadline = inf
        self.is_cancelled = False
        self.raised: BaseException | None = None
        self.defined: set[DefineFunctions] = set()
        self.restart()

    def define(self, dbapi: Any, define: DefineFunctions) -> None:
        if define not in self.defined:
            define(dbapi, lambda: self.deadline, self._guarded)
            self.defined.add(define)

    def _guarded(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def guarded(*arguments: Any) -> Any:
            try:
                return function(*arguments)
            except BaseException as error:
                self.raised = error
                raise

        return guarded

    def must_stop(self) -> bool:
        return self.is_cancelled or monotonic() > self.deadline

    def restart(self) -> None:
        # Signal handlers run as Python code is entered. Only a generator is entered inside a `try`.
        def checks() -> Generator[bool, None, None]:
            try:
                while True:
                    yield self.must_stop()
            except GeneratorExit:
                raise
            except BaseException as error:
                self.raised = error

        # Once it has ended, the generator stops every statement, until it is replaced.
        self.progress: Any = checks()
        if next(self.progress, None) is None and self.raised:
            raise self.raised


def _callbacks_of(dbapi: Any, info: dict[Any, Any]) -> _Callbacks:
    if isinstance(dbapi, _MemoryConnection):
        info = dbapi.info
    callbacks: _Callbacks = info.get(_Callbacks) or info.setdefault(_Callbacks, _Callbacks())
    return callbacks


def register_functions(connection: Connection, define: DefineFunctions) -> None:
    """Give an application's connection the SQL functions that queries call."""
    dbapi = connection.connection.dbapi_connection
    _callbacks_of(dbapi, connection.info).define(dbapi, define)


class _OpenFile:
    """Which file a connection has open, and which process opened it.

    SQLite keeps one record of each file's locks for all connections of a process. A forked process inherits
    that record but not the locks, so even its new connections to the file would run unprotected.
    """

    all: WeakSet[_OpenFile] = WeakSet()  # noqa: RUF012

    def __init__(self, driver: Any, path: str) -> None:
        self.driver, self.path, self.process = driver, path, os.getpid()
        self._status = os.stat(path) if os.path.exists(path) else None
        self.uses_wal = True  # an idle connection holds locks only in WAL mode
        self.checked_by = self.process

    def __del__(self, process: Callable[[], int] = os.getpid, kept: set[Any] = never_freed) -> None:
        if self.process != process() and isinstance(self.driver, _FileConnection):
            kept.add(self.driver)

    def is_at(self, path: str) -> bool:
        return bool(self._status and os.path.exists(path) and os.path.samestat(self._status, os.stat(path)))

    def holds_locks(self) -> bool:
        try:
            return bool(self.driver.in_transaction) or self.uses_wal
        except (sqlite3.ProgrammingError, ValueError):  # it is closed
            return False


def _require_own_locks(path: str) -> None:
    def has_inherited_locks() -> bool:
        while True:
            with suppress(RuntimeError):  # another thread has opened a file meanwhile
                inherited = [file for file in _OpenFile.all if file.process != os.getpid()]
                return any(file.is_at(path) and file.holds_locks() for file in inherited)

    if has_inherited_locks():
        gc.collect()  # an engine that the application has disposed of may still hold its connections
        if has_inherited_locks():
            raise StoreError(
                f"cannot use {path}: it was in use when this process was forked, and SQLite's locks do not "
                "survive a fork. Before forking, finish open results, close the Store and dispose of your "
                "own engine; or start the process with multiprocessing's 'spawn' method"
            )


def _is_busy(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


class SqliteLease(Lease):
    is_broken = False
    _on_wait: Callable[[], object] | None = None

    @staticmethod
    def create_engine(url: URL, **pool_options: Any) -> Engine:
        if (path := file_of(url)) is None:
            memory = _MemoryConnection()
            return create_engine("sqlite://", poolclass=StaticPool, creator=lambda: memory)
        read_only = url.query.get("mode") == "ro"
        return create_engine(
            url.set(query={}),
            poolclass=QueuePool,
            creator=lambda: _FileConnection(path, read_only),
            **pool_options,
        )

    @staticmethod
    def create_database(url: URL) -> None:
        if (path := file_of(url)) is None or os.path.exists(path):
            return
        if not os.path.isdir(path.parent):
            raise StoreError(f"cannot create {path}: there is no folder {path.parent}")
        try:
            # SQLite does it: closing a descriptor of ours would drop the locks that other threads hold.
            sqlite3.connect(path).close()
        except sqlite3.Error as error:
            raise StoreError(f"cannot create {path}: {error}") from None

    @staticmethod
    def explain(error: BaseException) -> str:
        return _EXPLANATIONS.get(getattr(error, "sqlite_errorname", ""), str(error))

    @staticmethod
    def is_read_only(error: BaseException) -> bool:
        return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_READONLY

    def set_up(self) -> bool:
        own = self.driver if self.owner is Owner.STORE else None
        if own is not None and not own.is_current():
            return False
        self._immutable: _FileConnection | None = own if own is not None and own.immutable else None
        self._cursor = self._new_cursor()
        self._callbacks = callbacks = _callbacks_of(self.dbapi, self.info)
        callbacks.deadline, callbacks.is_cancelled, callbacks.raised = inf, False, None
        if callbacks.progress.gi_frame is None:
            callbacks.restart()
        self._set_progress_handler(callbacks.progress.__next__)
        try:
            self._file: _OpenFile = self.info.get(_OpenFile) or self._first_use()
            if self._file.checked_by != self.process:
                _require_own_locks(self._file.path)
                self._file.checked_by = self.process
        except BaseException:
            self._set_progress_handler(None)
            raise
        return True

    def _first_use(self) -> _OpenFile:
        if sqlite3.sqlite_version_info < OLDEST_VERSION:
            raise StoreError(
                f"sgmlstore needs SQLite {'.'.join(map(str, OLDEST_VERSION))} or later, and this Python has "
                f"SQLite {sqlite3.sqlite_version}; use a newer Python, or a store on PostgreSQL"
            )
        path = self._patiently("PRAGMA database_list")[0][2]
        _require_own_locks(path)
        file = _OpenFile(self.driver, path)
        _OpenFile.all.add(file)
        if self.owner is Owner.STORE:
            self.driver.isolation_level = None
            for pragma in _PRAGMAS:
                self._patiently(f"PRAGMA {pragma}")
        else:
            file.uses_wal = self._uses_wal()
        self.info[_OpenFile] = file
        return file

    def _new_cursor(self) -> Any:
        cursor = self.dbapi.cursor()
        if not self.is_async:
            cursor.row_factory = None
        return cursor

    def _set_progress_handler(self, handler: Callable[[], bool] | None) -> None:
        if self.is_async:
            self.dbapi.run_async(lambda driver: driver.set_progress_handler(handler, _STEPS_BETWEEN_CHECKS))
        else:
            self.driver.set_progress_handler(handler, _STEPS_BETWEEN_CHECKS)

    def _uses_wal(self) -> bool:
        return self._patiently("PRAGMA journal_mode") == [("wal",)]

    @property
    def blocks_writers(self) -> bool:
        return not (self._immutable or self._uses_wal())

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
                if not _is_busy(error) or hopeless or self._callbacks.must_stop():
                    raise
            if self._on_wait is not None:
                on_wait, self._on_wait = self._on_wait, None
                on_wait()

    def _queue(self, sql: str) -> None:
        [(before,)] = self._patiently("PRAGMA busy_timeout")
        try:
            self.execute(f"PRAGMA busy_timeout = {_WAIT_MILLISECONDS}")
            self._patiently(sql)
        finally:
            self.execute(f"PRAGMA busy_timeout = {before}")

    def _in_transaction(self) -> bool:
        return bool(self.driver.in_transaction)

    def _autocommits(self) -> bool:
        return self.driver.isolation_level is None or getattr(self.driver, "autocommit", None) is True

    def begin_read(self, first: Statement) -> Rows:
        if self._begin_as_application(writing=False):
            self._undo = ("COMMIT",)
            if not self.driver.in_transaction:
                self._cursor.execute("BEGIN")
        return self._patiently(first.sql, first.defaults)

    def begin_write(self, on_wait: Callable[[], object]) -> None:
        self._on_wait = on_wait
        if self.owner is Owner.STORE and self._patiently("PRAGMA page_count") == [(0,)]:
            # Only a file that we create: an application's own keeps its journal mode.
            self.execute("PRAGMA page_size = 16384")  # rows of the page table leave less of it empty
            self._queue("PRAGMA journal_mode = WAL")
        ours = self._begin_as_application(writing=True)
        if ours or not self.driver.in_transaction:
            self._keep, self._undo = ("COMMIT",) if ours else (), ("ROLLBACK",)
        else:
            self._savepoint()
            if self.owner is Owner.ENGINE:
                # Nobody else will commit for us. With autocommit=False, sqlite3 keeps a transaction open.
                always_open = getattr(self.driver, "autocommit", None) is False
                self._keep = ("COMMIT", "BEGIN") if always_open else ("COMMIT",)

    def lock(self, schema: str | None, on_wait: Callable[[], object]) -> None:
        if not self.driver.in_transaction:
            self._queue("BEGIN IMMEDIATE")
        else:
            try:
                self._queue(f"UPDATE {PREFIX}state SET id = id WHERE 0")
            except sqlite3.OperationalError as error:
                # Where there is no store yet, creating it takes the lock.
                if error.sqlite_errorcode != sqlite3.SQLITE_ERROR:
                    raise

    def define_functions(self, define: DefineFunctions) -> None:
        if define not in self._callbacks.defined:
            self.require_utf8()
            self._callbacks.define(self.dbapi, define)

    def require_utf8(self) -> None:
        [(encoding,)] = self.execute("PRAGMA encoding")
        if encoding != "UTF-8":
            raise StoreError(
                f"a store needs a database whose encoding is UTF-8, and this one's is {encoding}, "
                "in which text sorts wrongly; use another file (`sgmlstore copy` moves a store into one)"
            )

    def _finish(self, keep: bool) -> None:
        # The handler could stop the very statements that end the transaction.
        self._set_progress_handler(None)
        self._callbacks.deadline, self._callbacks.is_cancelled = inf, False
        try:
            if keep:
                for sql in self._keep:
                    self._queue(sql)
                self._undo = ()
        finally:
            # After a full disk or an interrupt, SQLite may have rolled back by itself.
            if self._undo and self.driver.in_transaction:
                for sql in self._undo:
                    self._cursor.execute(sql)

    def limit(self, seconds: float) -> None:
        self._callbacks.deadline = monotonic() + seconds

    def interrupt(self) -> None:
        self._callbacks.is_cancelled = True

    def interruption(self, error: Exception) -> BaseException | None:
        raised, self._callbacks.raised = self._callbacks.raised, None
        if raised is not None:
            return None if isinstance(raised, ValueError | TypeError) else raised
        if self._callbacks.must_stop():
            return TimeoutError()
        # A callback that failed outside its guard can only have met a signal.
        met_signal = self._callbacks.progress.gi_frame is None
        return KeyboardInterrupt() if met_signal or str(error) == _FUNCTION_FAILED else None

    def fetch(self, statement: Statement, values: Values) -> Rows:
        self._cursor.execute(statement.sql, values)
        rows: Rows = self._cursor.fetchall()
        if self._immutable:
            self._immutable.require_unchanged()
        return rows

    def stream(self, statement: Statement, values: Values) -> Generator[Rows, None, None]:
        # SQLAlchemy's ordinary cursor for aiosqlite would read the whole result at once.
        cursor = self.dbapi.cursor(server_side=True) if self.is_async else self._new_cursor()
        try:
            cursor.execute(statement.sql, values)
            for rows in batched(cursor.fetchmany):
                if self._immutable:
                    self._immutable.require_unchanged()
                yield rows
            if self._immutable:
                self._immutable.require_unchanged()
        finally:
            cursor.close()

    def copy(self, table: str, columns: str, rows: Iterable[Sequence[Any]]) -> None:
        rest = iter(rows)
        if (first := next(rest, None)) is not None:
            marks = ", ".join("?" * len(first))
            self._cursor.executemany(
                f"INSERT INTO {table} ({columns}) VALUES ({marks})", chain([first], rest)
            )
