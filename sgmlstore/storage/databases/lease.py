"""What a session needs of its connection. sqlite.py and postgresql.py each implement it."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Sequence
from enum import Enum
from typing import Any, TypeAlias

from sqlalchemy import URL, Connection, Engine

from sgmlstore.storage.databases.statement import Rows, Statement, Values

Function: TypeAlias = Callable[..., Any]
# Is given a DB-API connection to SQLite; a function that gives the running statement's deadline, on the
# monotonic clock; and a wrapper for each SQL function, which carries its exceptions out through sqlite3.
DefineFunctions: TypeAlias = Callable[[Any, Callable[[], float], Callable[[Function], Function]], None]


class Owner(Enum):
    STORE = "we opened the connection and may tune it"
    ENGINE = "it is borrowed from the application's engine"
    CALLER = "the caller gave it, and ends its transactions"


class Lease(ABC):
    """One connection, for the length of one session. Statements go straight to its DB-API driver."""

    def __init__(self, connection: Connection, owner: Owner) -> None:
        self.connection, self.owner = connection, owner
        pooled = connection.connection
        self.dbapi: Any = pooled.dbapi_connection
        self.is_async = connection.dialect.is_async
        self.driver: Any = pooled.driver_connection if self.is_async else self.dbapi
        self.info = pooled.info
        self.pool = connection.engine.pool
        self.process = os.getpid()
        self.streams: list[Generator[Rows, None, None]] = []
        # Kept only in sessions that have a time limit or can be cancelled.
        self.is_running = False
        # The statements with which `finish` keeps the work, and undoes it.
        self._keep: Sequence[str] = ()
        self._undo: Sequence[str] = ()
        self._began_in_sqlalchemy = False

    @staticmethod
    @abstractmethod
    def create_engine(url: URL, **pool_options: Any) -> Engine:
        """An engine of the store's own, which has not connected yet."""

    @staticmethod  # noqa: B027
    def create_database(url: URL) -> None:
        """Create the database if it is a file that is missing."""

    @staticmethod
    def explain(error: BaseException) -> str:
        return str(error).strip()

    @staticmethod
    def is_overloaded(error: Exception) -> bool:
        """Whether connecting failed only because the server has too many connections."""
        return False

    @staticmethod
    @abstractmethod
    def is_read_only(error: BaseException) -> bool:
        """Whether a driver's error says that we have no right to write."""

    @abstractmethod
    def set_up(self) -> bool:
        """Get the connection ready. False if it is stale, and another must be taken."""

    @property
    @abstractmethod
    def is_broken(self) -> bool:
        """Whether the connection is lost, or in a state from which it cannot be brought back."""

    @property
    @abstractmethod
    def blocks_writers(self) -> bool:
        """Whether writers have to wait while a reader is open."""

    @abstractmethod
    def begin_read(self, first: Statement) -> Rows:
        """Take a snapshot, and return the rows that `first` gives in it."""

    @abstractmethod
    def begin_write(self, on_wait: Callable[[], object]) -> None: ...

    @abstractmethod
    def lock(self, schema: str | None, on_wait: Callable[[], object]) -> None:
        """Queue for the writers' lock, which lasts as long as the transaction."""

    def define_functions(self, define: DefineFunctions) -> None:  # noqa: B027
        """Only SQLite takes functions that are written in Python."""

    def require_utf8(self) -> None:  # noqa: B027
        """Refuse a database that would not order text by code point."""

    @abstractmethod
    def stream(self, statement: Statement, values: Values) -> Generator[Rows, None, None]: ...

    @abstractmethod
    def copy(self, table: str, columns: str, rows: Iterable[Sequence[Any]]) -> None: ...

    def copy_csv(self, table: str, columns: str, blocks: Iterable[bytes]) -> None:
        """Only PostgreSQL reads CSV."""
        raise NotImplementedError

    @abstractmethod
    def limit(self, seconds: float) -> None:
        """Stop statements that are still running this long from now."""

    @abstractmethod
    def interrupt(self) -> None:
        """Stop the running statement. This is called from another thread."""

    @abstractmethod
    def interruption(self, error: Exception) -> BaseException | None:
        """If a driver's error only stands for a timeout (TimeoutError), Ctrl-C or the like: that."""

    @abstractmethod
    def _in_transaction(self) -> bool:
        """Whether the database, as opposed to SQLAlchemy, has a transaction open."""

    @abstractmethod
    def _autocommits(self) -> bool: ...

    @abstractmethod
    def _finish(self, keep: bool) -> None: ...

    def finish(self, keep: bool) -> None:
        """End what `begin_read` or `begin_write` began, also where they failed."""
        try:
            while self.streams:
                self.streams.pop().close()
            self._finish(keep)
        finally:
            if self._began_in_sqlalchemy and not self.is_broken:
                self.connection.rollback()

    def execute(self, sql: str, values: Values | Sequence[Any] = ()) -> Rows:
        cursor = self.dbapi.cursor()
        try:
            cursor.execute(sql, values)
            rows: Rows = cursor.fetchall() if cursor.description else []
            return rows
        finally:
            cursor.close()

    @abstractmethod
    def fetch(self, statement: Statement, values: Values) -> Rows: ...

    def _begin_as_application(self, writing: bool) -> bool:
        """Begin through SQLAlchemy, so that the application's events fire. True if we end the transaction."""
        if self.owner is Owner.STORE:
            return True
        caller_commits = writing and self.owner is Owner.CALLER
        if self._in_transaction():
            # SQLAlchemy's commit does nothing unless it too knows that a transaction has begun.
            if caller_commits and not self.connection.in_transaction():
                self.connection.begin()
            return False
        if not self.connection.in_transaction():
            self.connection.begin()
            self._began_in_sqlalchemy = not caller_commits
        return not caller_commits or (self._autocommits() and not self._in_transaction())

    def _savepoint(self) -> None:
        self.execute("SAVEPOINT sgmlstore")
        self._keep = ("RELEASE sgmlstore",)
        self._undo = ("ROLLBACK TO sgmlstore", "RELEASE sgmlstore")
