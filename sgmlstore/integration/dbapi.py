"""DQL through PEP 249. Connections are read-only. Cells are strings, numbers, lists of strings and None."""

from __future__ import annotations

import datetime
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NoReturn, Self
from weakref import WeakSet

from sgmlstore import errors
from sgmlstore.integration.exceptions import (
    DatabaseError,
    DataError,
    Error,
    IntegrityError,
    InterfaceError,
    InternalError,
    NotSupportedError,
    OperationalError,
    ProgrammingError,
    Warning,
    translated,
)
from sgmlstore.results.result import Result
from sgmlstore.store import Store

__all__ = [
    "Connection",
    "Cursor",
    "DataError",
    "DatabaseError",
    "Error",
    "IntegrityError",
    "InterfaceError",
    "InternalError",
    "NotSupportedError",
    "OperationalError",
    "ProgrammingError",
    "Warning",
    "connect",
]

apilevel = "2.0"
threadsafety = 2  # threads may share connections, but not cursors
paramstyle = "named"  # and ? with a sequence

STRING, NUMBER, BINARY, DATETIME, ROWID = "STRING", "NUMBER", "BINARY", "DATETIME", "ROWID"
Date, Time, Timestamp, Binary = datetime.date, datetime.time, datetime.datetime, bytes
DateFromTicks, TimestampFromTicks = Date.fromtimestamp, Timestamp.fromtimestamp


def TimeFromTicks(ticks: float) -> datetime.time:
    return TimestampFromTicks(ticks).time()


READ_ONLY = "DQL only reads; change a store with Store.load and Store.delete"
# Pools and monitors send this to any database.
_HEALTH_CHECK = re.compile(r"\s*select\s+1\s*;?\s*", re.IGNORECASE)
_WRITING = re.compile(
    r"\s*(?:insert|update|delete|replace|merge|create|alter|drop|truncate)\b", re.IGNORECASE
)

_WHILE_FETCHING = (errors.QueryError, errors.QueryTimeout, errors.StoreError)

Row = tuple[Any, ...]
Parameters = Mapping[str, Any] | Sequence[Any] | None


def connect(target: Any = None, **options: Any) -> Connection:
    """Open a store. The arguments are those of `Store`."""
    try:
        return Connection(Store(target, **options))
    except errors.Error as error:
        raise translated(error) from error


class _Closing:
    closed = False

    def close(self) -> None:
        self.closed = True

    def _check_open(self) -> None:
        if self.closed:
            raise InterfaceError(f"the {type(self).__name__.lower()} is closed")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class Connection(_Closing):
    """Each query reads one snapshot of its own, so there is no transaction to end."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._cursors = WeakSet[Cursor]()

    def cursor(self) -> Cursor:
        self._check_open()
        cursor = Cursor(self)
        self._cursors.add(cursor)
        return cursor

    def commit(self) -> None:
        self._check_open()

    rollback = commit

    def close(self) -> None:
        super().close()
        for cursor in list(self._cursors):
            cursor.close()
        self.store.close()


class Cursor(_Closing):
    arraysize = 1
    rowcount = -1  # rows stream, so their number is not known ahead
    lastrowid = None
    description: tuple[tuple[Any, ...], ...] | None = None

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._result: Result | None = None
        self._rows: Iterator[Row] | None = None

    def execute(self, operation: str, parameters: Parameters = None, *, keep_empty: bool = False) -> Self:
        """Run a DQL query. `keep_empty` is that of `Store.query`."""
        self._check_open()
        self._drop_result()
        if _WRITING.match(operation):
            raise NotSupportedError(READ_ONLY)
        try:
            store = self.connection.store
            if _HEALTH_CHECK.fullmatch(operation):
                store.database.read().close()
                result = Result(("1",), ("number",), [(1,)])
            else:
                result = store.query(operation, parameters, elements="text", keep_empty=keep_empty)
        except errors.Error as error:
            raise translated(error) from error
        self._result, self._rows = result, result.tuples()
        self.description = tuple(
            (name, NUMBER if kind == "number" else STRING, None, None, None, None, True)
            for name, kind in zip(result.columns, result.kinds, strict=True)
        )
        return self

    def executemany(self, operation: str, seq_of_parameters: Iterable[Parameters]) -> None:
        raise NotSupportedError(READ_ONLY)

    def fetchone(self) -> Row | None:
        try:
            return next(self._rows or self._no_rows(), None)
        except _WHILE_FETCHING as error:
            raise translated(error) from error

    def fetchmany(self, size: int | None = None) -> list[Row]:
        return self._fetch(self.arraysize if size is None else size)

    def fetchall(self) -> list[Row]:
        return self._fetch(None)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.fetchone, None)

    def setinputsizes(self, sizes: object) -> None:
        """PEP 249 asks for this method, and lets it do nothing."""

    def setoutputsize(self, size: int, column: int | None = None) -> None:
        """PEP 249 asks for this method, and lets it do nothing."""

    def close(self) -> None:
        super().close()
        self._drop_result()

    def _fetch(self, count: int | None) -> list[Row]:
        try:
            return list(islice(self._rows or self._no_rows(), count))
        except _WHILE_FETCHING as error:
            raise translated(error) from error

    def _no_rows(self) -> NoReturn:
        self._check_open()
        raise ProgrammingError("there are no rows to fetch: no query has been executed")

    def _drop_result(self) -> None:
        if self._result is not None:
            self._result.close()
        self._result = self._rows = self.description = None
