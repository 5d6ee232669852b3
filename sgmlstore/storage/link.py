"""What a session needs of one connection. sqlite.py and postgresql.py each fill it in."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Generator, Iterable, Mapping, Sequence
from enum import Enum
from typing import Any, TypeAlias

from sqlalchemy import Connection, Table

from sgmlstore.storage.statement import Statement

Rows: TypeAlias = list[tuple[Any, ...]]
Values: TypeAlias = Mapping[str, Any]

BATCH_ROWS = 1000


class Owner(Enum):
    STORE = "we opened the connection and may tune it"
    POOL = "it is borrowed from the application's engine"
    CALLER = "the caller gave it, and ends its transactions"


class Link(ABC):
    """One connection, used past SQLAlchemy's per-call machinery."""

    # Whether a reader may stay open for long without holding up anybody else.
    may_linger = False
    # Whether a statement can be streamed without `begin_read`, as a transaction of its own.
    runs_alone = False

    def __init__(self, connection: Connection, owner: Owner) -> None:
        self.connection = connection
        self.owner = owner
        self.dbapi: Any = connection.connection.dbapi_connection
        self.driver: Any = connection.connection.driver_connection
        self.is_async = connection.dialect.is_async
        # What `finish` runs to keep the work, and to undo it.
        self._keep: Sequence[str] = ()
        self._undo: Sequence[str] = ()
        self._ends_transaction = False

    @abstractmethod
    def begin_read(self, probe: Statement) -> Rows:
        """Take a snapshot, and return the rows of `probe` in it."""

    @abstractmethod
    def begin_write(self, schema: str | None, on_wait: Callable[[], object]) -> None:
        """Begin a transaction and queue for the writers' lock; call `on_wait` once if it is taken."""

    @abstractmethod
    def in_transaction(self) -> bool:
        """Whether the database, as opposed to SQLAlchemy, has a transaction open."""

    @abstractmethod
    def _finish(self, keep: bool) -> None: ...

    @abstractmethod
    def limit(self, seconds: float) -> None:
        """Stop statements that are still running this long from now."""

    @abstractmethod
    def fetch(self, statement: Statement, values: Values) -> Rows: ...

    @abstractmethod
    def stream(self, statement: Statement, values: Values) -> Generator[Rows, None, None]: ...

    @abstractmethod
    def copy(self, table: Table, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None: ...

    @abstractmethod
    def interruption(self, error: Exception) -> BaseException | None:
        """If a driver's error only stands for a timeout (TimeoutError), Ctrl-C or the like: that."""

    @abstractmethod
    def is_reusable(self, writing: bool) -> bool:
        """Whether this idle connection of ours can serve another session."""

    def finish(self, keep: bool) -> None:
        """End what `begin_read` or `begin_write` began, also where they failed."""
        try:
            self._finish(keep)
        finally:
            self._keep = self._undo = ()
            if self._ends_transaction:
                self._ends_transaction = False
                self.connection.rollback()

    def make_way(self) -> None:  # noqa: B027
        """Free the connection for another statement, should an open stream occupy it."""

    def sqlalchemy_connection(self) -> Connection:
        self.make_way()
        # Alembic commits by itself unless it is given a transaction.
        if not self.connection.in_transaction():
            self.connection.begin()
        return self.connection

    def close(self) -> None:
        self.connection.invalidate()
        if self.owner is Owner.STORE:
            self.driver.close()  # no pool is left to do it
        self.connection.close()

    def run(self, sql: str, values: Values | Sequence[Any] = ()) -> Rows:
        cursor = self.dbapi.cursor()
        try:
            cursor.execute(sql, values)
            rows: Rows = cursor.fetchall() if cursor.description else []
            return rows
        finally:
            cursor.close()

    def on_driver(self, call: Callable[[Any], Any | Awaitable[Any]]) -> Any:
        """Call a method that only the driver's own connection has, awaiting it if that is async."""
        return self.dbapi.run_async(call) if self.is_async else call(self.driver)

    def _enter(self, writing: bool) -> bool:
        """Begin as the application would, its events included. True if the transaction is ours to end."""
        callers = writing and self.owner is Owner.CALLER
        if self.in_transaction():
            # SQLAlchemy's commit does nothing unless it too knows that a transaction has begun.
            if callers and not self.connection.in_transaction():
                self.connection.begin()
            return False
        if not self.connection.in_transaction():
            self.connection.begin()
            self._ends_transaction = not callers
        return not callers or (self._autocommits() and not self.in_transaction())

    @abstractmethod
    def _autocommits(self) -> bool: ...

    def _savepoint(self) -> None:
        self.run("SAVEPOINT sgmlstore")
        self._keep = ("RELEASE sgmlstore",)
        self._undo = ("ROLLBACK TO sgmlstore", "RELEASE sgmlstore")
