"""A database that holds a store, and the sessions on it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any, TypeAlias, TypeVar

from sqlalchemy import ClauseElement, Connection, Dialect, Engine, TableClause, select, true
from sqlalchemy.dialects import registry
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from sgmlstore.errors import StoreError
from sgmlstore.storage.connections import connections_of
from sgmlstore.storage.link import Link, Rows
from sgmlstore.storage.revisions import REVISIONS, create_tables, stored_revision, upgrade, version_table
from sgmlstore.storage.session import Session
from sgmlstore.storage.sqlite import watch_of
from sgmlstore.storage.sqlite_file import create_file
from sgmlstore.storage.statement import Statement
from sgmlstore.storage.tables import Tables
from sgmlstore.storage.targets import Target, describe, file_of, own_engine, require_supported, url_of

__all__ = ["Database", "NoStore", "Statement", "Target", "register_functions"]

T = TypeVar("T")
Builder: TypeAlias = Callable[[Tables], ClauseElement]


def register_functions(connection: Connection) -> None:
    """Give an application's connection the SQL functions that queries call on SQLite."""
    if connection.dialect.name == "sqlite":
        watch_of(connection.connection.dbapi_connection, connection.info)


@lru_cache(maxsize=64)
def _shared_parts(backend: str, schema: str | None) -> tuple[Tables, Dialect, dict[Builder, Statement]]:
    """What does not depend on the connection is made once, so a Store for each request is cheap."""
    name, style = ("sqlite", "named") if backend == "sqlite" else ("postgresql.psycopg", "pyformat")
    return Tables(backend, schema), registry.load(name)(paramstyle=style), {}


def _shape_and_revision(tables: Tables) -> ClauseElement:
    version = version_table(tables.metadata.schema)
    return select(tables.state.c.shape, version.c.version_num).join_from(tables.state, version, true())


def _locked_shape(tables: Tables) -> ClauseElement:
    # A caller's snapshot may be older than the last writer's work; locking the row makes PostgreSQL say so.
    return select(tables.state.c.shape).with_for_update()


class Database:
    """Safe to share between threads. Nothing is opened or created until a session is asked for."""

    def __init__(self, target: Target = None, schema: str | None = None) -> None:
        source = target if isinstance(target, Engine | Connection) else own_engine(url_of(target))
        self.engine: Engine = source.engine
        require_supported(self.engine)
        self.backend = self.engine.name
        if schema is not None and self.backend == "sqlite":
            raise StoreError("schema= is for PostgreSQL; a SQLite database holds one store")
        self.schema = schema
        self.tables, self.dialect, self._statements = _shared_parts(self.backend, schema)
        self._ours = source is not target
        self._file = file_of(self.engine.url) if self._ours else None
        self.connections = connections_of(source, self._ours)
        self.driver_errors: tuple[type[Exception], ...] = (
            self.engine.dialect.loaded_dbapi.Error,
            SQLAlchemyError,
        )
        # Called when a write that names no function of its own has to wait for another.
        self.on_wait: Callable[[], object] = lambda: None
        self._cached: dict[object, Any] = {}
        self._probe = self.statement(_shape_and_revision)

    @cached_property
    def name(self) -> str:
        """What messages call this database; it holds no password."""
        return describe(self.engine.url) + (f" (schema {self.schema})" if self.schema else "")

    def is_same_as(self, other: Database) -> bool:
        """Whether both lead to one store, as far as their URLs tell."""
        url = self.engine.url
        has_address = self.backend != "sqlite" or file_of(url) is not None
        same_database = self.engine is other.engine or (has_address and url == other.engine.url)
        return same_database and self.schema == other.schema

    def prepare(self, clause: ClauseElement) -> Statement:
        """Values bound in the clause become defaults. There is no type processing or list expansion."""
        return Statement.compile(clause, self.dialect)

    def statement(self, build: Builder) -> Statement:
        """What a module-level function builds from the tables, compiled the first time only."""
        try:
            return self._statements[build]
        except KeyError:
            return self._statements.setdefault(build, self.prepare(build(self.tables)))

    def quoted(self, table: TableClause) -> str:
        """A table's name with its schema, for SQL that has no placeholders."""
        return self.dialect.identifier_preparer.format_table(table).replace("%%", "%")

    def cached(self, factory: Callable[[], T]) -> T:
        """What `factory` makes, kept until the next write, so that no deleted text stays in memory."""
        if (found := self._cached.get(factory)) is None:
            found = self._cached[factory] = factory()
        return found

    def guarded(self, statement: Statement, shape: int) -> Statement:
        """The same SELECT, which gives no rows unless the store has this shape and this release's tables."""
        check = f"SELECT 1 FROM ({self._probe.sql}) AS probe WHERE shape = {shape:d}"
        guard = f"EXISTS ({check} AND version_num = '{REVISIONS[-1]}')"
        return Statement(f"SELECT * FROM ({statement.sql}) AS guarded WHERE {guard}", statement.defaults)

    def read(self, timeout: float | None = None, assuming: int | None = None) -> Session:
        """One consistent snapshot. `timeout` limits the seconds that its statements take together.

        A session that is `assuming` a shape may put off the snapshot, and with it two round trips.
        """
        link = self._take(False)
        session = Session(self, link, False, timeout)
        if assuming is not None and link.runs_alone:
            session.shape, session.is_assumed = assuming, True
            return session
        try:
            if (shape := self.begin_read(link)) is not None:
                session.shape = shape
                return session
        except BaseException:
            session.close()
            raise
        session.close()
        return self._read_after_trouble(timeout)

    def begin_read(self, link: Link) -> int | None:
        """Take a snapshot and give its shape; None if it holds no store of this release."""
        try:
            for shape, revision in link.begin_read(self._probe):
                if revision == REVISIONS[-1]:
                    return int(shape)
        except self.driver_errors:
            pass
        return None

    def _read_after_trouble(self, timeout: float | None) -> Session:
        with Session(self, self._take(False), False) as session:
            session.link.begin_read(Statement("SELECT 1", {}))
            revision = stored_revision(session)
            self._require_known(revision)
            # Either the store was created just now, or this raises the real trouble.
            if revision == REVISIONS[-1]:
                self._only_row(session.fetch(self._probe))
        if revision != REVISIONS[-1]:
            with self.write():
                pass
        return self.read(timeout)

    def write(self, create: bool = False, on_wait: Callable[[], object] | None = None) -> Session:
        """One transaction that holds the writers' lock. `on_wait` is called if another writer has it."""
        self._cached.clear()
        link = self._take(True, create)
        session = Session(self, link, True)
        try:
            link.begin_write(self.schema, on_wait or self.on_wait)
            revision = stored_revision(session)
            if revision is None and create:
                create_tables(session)
            elif revision != REVISIONS[-1]:
                self._require_known(revision)
                upgrade(session.connection, self.schema)
            session.shape = self._only_row(session.fetch(self.statement(_locked_shape)))[0]
        except BaseException as error:
            session.__exit__(type(error), error, None)
            raise
        return session

    def _take(self, writing: bool, create: bool = False) -> Link:
        try:
            if self._file is not None and (writing or not self.connections.has_idle()):
                self._require_file(create)
            return self.connections.take(writing)
        except self.driver_errors as error:
            raise self.failure(error) from None
        except OSError as error:
            raise StoreError(f"{self.name}: {error.strerror}") from None

    def _require_file(self, create: bool) -> None:
        assert self._file is not None
        if self._file.is_dir():
            raise StoreError(f"{self._file} is a folder; a store is a file")
        if not self._file.exists():
            if not create:
                self._require_known(None)
            create_file(self._file)

    def _only_row(self, rows: Rows) -> tuple[Any, ...]:
        if len(rows) != 1:
            raise StoreError(f"{self.name} is damaged: sgmlstore_state has {len(rows)} rows instead of one")
        return rows[0]

    def _require_known(self, revision: str | None) -> None:
        if revision is None:
            raise NoStore(f"there is no store in {self.name}; loading a document creates one")
        if revision not in REVISIONS:
            raise StoreError(
                f"{self.name} was written by a newer release of sgmlstore (revision {revision}); "
                "upgrade sgmlstore to use it"
            )

    def failure(self, error: BaseException) -> StoreError:
        """The driver's error as ours, without the statement and its values."""
        cause = error.orig if isinstance(error, DBAPIError) else error
        verdict = " is not a store" if getattr(cause, "sqlite_errorname", "") == "SQLITE_NOTADB" else ""
        return StoreError(f"{self.name}{verdict}: {str(cause).strip()}")

    def close(self) -> None:
        """Close our connections; sessions still open close theirs as they end. The application's stay."""
        self.connections.close()
        if self._ours:
            self.engine.dispose()


class NoStore(StoreError):
    """The database holds no store yet."""
