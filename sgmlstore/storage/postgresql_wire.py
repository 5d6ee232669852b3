"""Statements sent straight through libpq.

psycopg's cursors offer a prepared plan or a result that streams, never both, and cost more than a quick
query does. libpq's chunked mode gives both in one round trip, and leaves the server free to use workers.
"""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Generator, Iterator
from itertools import count
from math import inf
from selectors import EVENT_READ, EVENT_WRITE, DefaultSelector
from time import monotonic
from typing import Any

from psycopg import Connection, OperationalError
from psycopg.adapt import PyFormat, Transformer
from psycopg.errors import QueryCanceled, error_from_result
from psycopg.pq import ExecStatus, Format, TransactionStatus
from psycopg.pq.abc import PGresult

from sgmlstore.storage.link import BATCH_ROWS, Rows, Values
from sgmlstore.storage.spool import spooled
from sgmlstore.storage.statement import Statement

_MOST_PREPARED = 256
_LONGEST_WAIT = 3600.0
_FAILED, _SYNC = int(ExecStatus.FATAL_ERROR), int(ExecStatus.PIPELINE_SYNC)
_BINARY = int(Format.BINARY)
_statement_numbers = count()


class _Numbering(dict[str, str]):
    def __missing__(self, name: str) -> str:
        return self.setdefault(name, f"${len(self) + 1}")


class _Known:
    """A statement in libpq's spelling, and its prepared names for the types that its values have had."""

    __slots__ = ("formats", "names", "parameters", "sql")

    def __init__(self, sql: str) -> None:
        numbering = _Numbering()
        self.sql = (sql % numbering).encode()
        self.parameters = list(numbering)
        self.formats = [PyFormat.AUTO] * len(numbering)
        self.names: dict[tuple[int, ...], bytes | None] = {}


class Wire:
    """Lives as long as its connection. One result at a time may be under way."""

    def __init__(self, driver: Connection[Any]) -> None:
        self._driver = driver
        self._pgconn = driver.pgconn
        self._transformer = Transformer(driver)
        self._selector = DefaultSelector()
        self._selector.register(self._pgconn.socket, EVENT_READ)
        self._known: OrderedDict[str, _Known] = OrderedDict()
        self._prepared: set[bytes] = set()
        # The stream that occupies the connection reads from the only item of this list.
        self._streaming: list[Generator[Rows, None, None]] | None = None
        self.prepares = False
        self.deadline = inf

    def begin(self, commands: list[str], statement: Statement, borrowed: bool) -> Rows:
        """Run some commands and then a statement without values, in one round trip."""
        self.make_way()
        known = self._know(statement.sql)
        if not borrowed:
            return self._rows(self._pipeline(commands, known.sql, self._prepared_name(known, ()))[-1])
        # After an application's rollback, psycopg deallocates all prepared statements, ours among them.
        one = next(iter(self._prepared), b"").decode()
        check = [f"SELECT FROM pg_prepared_statements WHERE name = '{one}'"] if one else []
        results = self._pipeline(commands + check, known.sql, None)
        if check and not results[-2].ntuples:
            self._known.clear()
            self._prepared.clear()
        return self._rows(results[-1])

    def _pipeline(self, commands: list[str], sql: bytes, name: bytes | None) -> list[PGresult]:
        pgconn = self._pgconn
        results = []
        pgconn.enter_pipeline_mode()
        try:
            for command in commands:
                pgconn.send_query_params(command.encode(), None)
            if name is None:
                pgconn.send_query_params(sql, None, None, None, _BINARY)
            else:
                pgconn.send_query_prepared(name, None, None, _BINARY)
            pgconn.pipeline_sync()
            self._flush()
            while (result := self._next_result()) is None or result.status != _SYNC:
                if result is not None:
                    results.append(result)
                elif self._driver.closed:
                    raise OperationalError("the connection is lost")
            pgconn.exit_pipeline_mode()
        except BaseException:
            # There is no telling how much of the pipeline is left.
            self._driver.close()
            raise
        for result in results:
            if result.status == _FAILED:
                raise error_from_result(result)
        return results

    def send_command(self, sql: str) -> None:
        """Its answer is collected by `make_way`."""
        self._pgconn.send_query(sql.encode())
        self._flush()

    def fetch(self, statement: Statement, values: Values) -> Rows:
        self._send(statement, values)
        [result] = self._results()
        return self._rows(result)

    def stream(self, statement: Statement, values: Values) -> Generator[Rows, None, None]:
        self._send(statement, values)
        self._pgconn.set_chunked_rows_mode(BATCH_ROWS)
        self._streaming = source = [self._batches()]
        try:
            while rows := next(source[0], None):
                yield rows
        finally:
            source[0].close()
            if self._streaming is source:
                self._streaming = None

    def make_way(self) -> None:
        """Free the connection. What an open stream has yet to give goes to a temporary file."""
        if (streaming := self._streaming) is not None:
            self._streaming = None
            # Should this fail, the stream must not seem to have reached its end.
            rest, streaming[0] = streaming[0], _cut_short()
            streaming[0] = spooled(rest)
        elif self.is_busy():
            for _ in self._results():
                pass

    def _send(self, statement: Statement, values: Values) -> None:
        self.make_way()
        known, transformer = self._know(statement.sql), self._transformer
        dumped = transformer.dump_sequence([values[name] for name in known.parameters], known.formats)
        types, formats = transformer.types or (), transformer.formats
        if (name := self._prepared_name(known, types)) is None:
            self._pgconn.send_query_params(known.sql, dumped, types, formats, _BINARY)
        else:
            self._pgconn.send_query_prepared(name, dumped, formats, _BINARY)
        self._flush()

    def _batches(self) -> Generator[Rows, None, None]:
        """The connection is free again before a short last batch is given."""
        last: Rows = []
        for result in self._results():
            rows = self._rows(result)
            if len(rows) == BATCH_ROWS:
                yield rows
            elif rows:
                last = rows
        if last:
            yield last

    def is_busy(self) -> bool:
        return self._pgconn.transaction_status == TransactionStatus.ACTIVE

    def cancel(self) -> None:
        """Stop what is running. That fails the transaction."""
        self.deadline = inf
        self._driver.cancel_safe()
        while self._next_result() is not None:
            pass

    def has_news(self) -> bool:
        """To an idle connection, the server speaks only to say that it is closing."""
        return bool(self._selector.select(0))

    def _know(self, sql: str) -> _Known:
        if (known := self._known.get(sql)) is not None:
            self._known.move_to_end(sql)
            return known
        while self.prepares and len(self._known) >= _MOST_PREPARED:
            for name in filter(None, self._known.popitem(last=False)[1].names.values()):
                self._prepared.discard(name)
                self._pgconn.send_close_prepared(name)
                self._flush()
                self.make_way()
        known = _Known(sql)
        if self.prepares:
            self._known[sql] = known
        return known

    def _prepared_name(self, known: _Known, types: tuple[int, ...]) -> bytes | None:
        """A statement is prepared at its second use."""
        if not self.prepares:
            return None
        if (name := known.names.get(types)) is None:
            if types in known.names:
                name = b"sgmlstore_%d" % next(_statement_numbers)
                self._pgconn.send_prepare(name, known.sql, types)
                self._flush()
                self.make_way()
                self._prepared.add(name)
            known.names[types] = name
        return name

    def _rows(self, result: PGresult) -> Rows:
        if not result.ntuples:
            return []
        self._transformer.set_pgresult(result)
        return self._transformer.load_rows(0, result.ntuples, tuple)

    def _results(self) -> Iterator[PGresult]:
        while (result := self._next_result()) is not None:
            if result.status == _FAILED:
                while not self._driver.closed and self._next_result() is not None:
                    pass
                raise error_from_result(result)
            yield result

    def _next_result(self) -> PGresult | None:
        pgconn = self._pgconn
        while pgconn.is_busy():
            if self.deadline == inf:
                self._selector.select()
            elif not self._selector.select(min(self.deadline - monotonic(), _LONGEST_WAIT)):
                if monotonic() >= self.deadline:
                    self.cancel()
                    raise QueryCanceled("the time limit was reached")
                continue
            pgconn.consume_input()
        return pgconn.get_result()

    def _flush(self) -> None:
        while self._pgconn.flush():
            self._selector.modify(self._pgconn.socket, EVENT_READ | EVENT_WRITE)
            try:
                self._selector.select()
            except BaseException:
                # Half a statement cannot be taken back.
                self._driver.close()
                raise
            self._selector.modify(self._pgconn.socket, EVENT_READ)
            self._pgconn.consume_input()


def _cut_short() -> Generator[Rows, None, None]:
    yield from ()
    raise OperationalError("the result was cut short by an earlier failure")
