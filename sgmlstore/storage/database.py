"""A database that holds a store, and the sessions on it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any, TypeAlias, TypeVar

from sqlalchemy import ClauseElement, Connection, Dialect, Engine, TableClause, select, true
from sqlalchemy.dialects import registry
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from sgmlstore.errors import StoreError
from sgmlstore.storage.connections.pools import Purpose, connections_to
from sgmlstore.storage.databases.lease import Owner
from sgmlstore.storage.databases.statement import Rows, Statement
from sgmlstore.storage.databases.targets import Target, describe, file_of, translated_schema
from sgmlstore.storage.revisions import (
    REVISIONS,
    create_tables,
    read_only_message,
    stored_revision,
    upgrade_store,
    version_table,
)
from sgmlstore.storage.session import Session, SessionSource
from sgmlstore.storage.tables import Tables

__all__ = ["Database", "NoStore", "Statement", "Target"]

T = TypeVar("T")
Builder: TypeAlias = Callable[[Tables], ClauseElement]

_NOTHING = Statement("SELECT 1", {})


class NoStore(StoreError):
    """The database holds no store yet."""


@lru_cache(maxsize=64)
def _shared_parts(backend: str, schema: str | None) -> tuple[Tables, Dialect, dict[Builder, Statement]]:
    """What does not depend on the connection is made once, so a Store for each request is cheap."""
    name, style = ("sqlite", "named") if backend == "sqlite" else ("postgresql.psycopg", "pyformat")
    return Tables(backend, schema), registry.load(name)(paramstyle=style), {}


def _state_and_revision(tables: Tables) -> ClauseElement:
    version = version_table(tables.metadata.schema)
    state = tables.state
    return select(state.c.shape, state.c.version, version.c.version_num).join_from(state, version, true())


class Database:
    """Safe to share between threads. Nothing is opened or created until a session is asked for."""

    def __init__(self, target: Target = None, schema: str | None = None, translate: bool = True) -> None:
        self.connections = connections_to(target)
        self.backend = self.connections.url.get_backend_name()
        self.application = target if isinstance(target, Engine | Connection) else None
        self._schema_source, self._given_schema = self.application if translate else None, schema
        self.schema = translated_schema(self._schema_source, schema)
        if self.schema is not None and self.backend == "sqlite":
            raise StoreError("schemas are for PostgreSQL; a SQLite database holds one store")
        self.tables, self.dialect, self._statements = _shared_parts(self.backend, self.schema)
        self.driver_errors: tuple[type[Exception], ...] = (self.dialect.import_dbapi().Error, SQLAlchemyError)
        self.writes_side_by_side = self.application is None and self.backend == "postgresql"
        # Called when a write that names no function of its own has to wait for another.
        self.on_wait: Callable[[], object] = lambda: None
        # Called with the work done and its total, while a store of an earlier release is upgraded.
        self.on_upgrade: Callable[[int, int], object] = lambda done, total: None
        self._cached: dict[object, Any] = {}
        self._state = self.statement(_state_and_revision)

    @property
    def engine(self) -> Engine:
        return self.connections.engine

    def through(self, connection: Connection) -> Database:
        """The same store, as an application's connection sees it."""
        return Database(connection, self.schema, translate=False)

    @cached_property
    def name(self) -> str:
        """What messages call this database; it holds no password."""
        return describe(self.connections.url) + (f" (schema {self.schema})" if self.schema else "")

    def is_same_as(self, other: SessionSource) -> bool:
        """Whether both lead to one store, as far as their URLs tell."""
        url = self.connections.url
        if self.backend == "sqlite" and file_of(url) is None:
            return self.engine is other.connections.engine
        return self.name == other.name and url.query == other.connections.url.query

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

    def read(self, timeout: float | None = None) -> Session:
        """One consistent snapshot. `timeout` limits the seconds that its statements take together."""
        while True:
            session, rows = self._begin(Purpose.READ, self._read_state, timeout=timeout)
            if len(rows) == 1 and rows[0][2] == REVISIONS[-1]:
                session.shape, session.version, _ = rows[0]
                return session
            session.close()
            self._upgrade_or_explain()

    def _read_state(self, session: Session) -> Rows:
        try:
            return session.lease.begin_read(self._state)
        except self.driver_errors as error:
            if session.lease.is_broken or session.lease.interruption(error):
                raise
            return []

    def _upgrade_or_explain(self) -> None:
        """Finds out why the state could not be read. Returns if it is worth trying again."""
        session, _ = self._begin(Purpose.READ, lambda session: session.lease.begin_read(_NOTHING))
        with session:
            revision = stored_revision(session)
            self._require_known(revision)
            if revision == REVISIONS[-1]:
                # Either the store was created just now, or this raises the real trouble.
                session.set_state(session.fetch(self._state))
                return
        try:
            with self.write():
                pass
        except StoreError as error:
            if error.__cause__ and self.connections.lease_type.is_read_only(error.__cause__):
                raise StoreError(read_only_message(self.name)) from error.__cause__
            raise

    def write(
        self, create: bool = False, on_wait: Callable[[], object] | None = None, lock: bool = True
    ) -> Session:
        """One transaction that holds the writers' lock. `on_wait` is called if another writer has it.

        Where writers can work side by side, `lock=False` puts off the lock until `Session.lock`.
        """
        self._cached.clear()
        if create and self.application is None:
            self.connections.lease_type.create_database(self.connections.url)
        on_wait = on_wait or self.on_wait
        purpose = Purpose.WRITE if lock or not self.writes_side_by_side else Purpose.WRITE_UNLOCKED

        def begin(session: Session) -> bool:
            session.lease.begin_write(on_wait)
            if purpose is Purpose.WRITE_UNLOCKED:
                return stored_revision(session) == REVISIONS[-1]
            session.take_lock()
            revision = stored_revision(session)
            if revision is None and create:
                session.lease.require_utf8()
                create_tables(session)
            elif revision != REVISIONS[-1]:
                self._require_known(revision)
                upgrade_store(session)
            session.lock()
            return True

        while True:
            session, is_up_to_date = self._begin(purpose, begin, on_wait=on_wait)
            if is_up_to_date:
                return session
            session.close()
            with self.write(create, on_wait):
                pass

    def _begin(self, purpose: Purpose, begin: Callable[[Session], T], **options: Any) -> tuple[Session, T]:
        """A session on which `begin` has been called, and what that gave."""
        source = self._schema_source
        if isinstance(source, Connection) and translated_schema(source, self._given_schema) != self.schema:
            raise StoreError("the connection's schema_translate_map has changed; open a new Store on it")
        may_retry = True
        while True:
            try:
                session = Session(self, purpose, **options)
            except FileNotFoundError:
                raise self._no_store() from None
            except OSError as error:
                raise StoreError(f"{self.name}: {error.strerror}") from None
            except self.driver_errors as error:
                raise self.failure(error) from None
            try:
                return session, begin(session)
            except BaseException as error:
                lease = session.lease
                was_lost = (
                    isinstance(error, Exception) and lease.is_broken and lease.owner is not Owner.CALLER
                )
                if not (was_lost and may_retry):
                    session.__exit__(type(error), error, None)
                    raise
            # The server has closed this connection while it was idle, and probably the pool's others too.
            session.close()
            self.connections.drop_idle()
            may_retry = False

    def _no_store(self) -> NoStore:
        return NoStore(f"there is no store in {self.name}; loading a document creates one")

    def _require_known(self, revision: str | None) -> None:
        if revision is None:
            raise self._no_store()
        if revision not in REVISIONS:
            raise StoreError(
                f"{self.name} was written by a newer release of sgmlstore (revision {revision}); "
                "upgrade sgmlstore to use it"
            )

    def failure(self, error: BaseException) -> StoreError:
        """The driver's error as ours, without the statement and its values."""
        cause = (error.orig or error) if isinstance(error, DBAPIError) else error
        return StoreError(f"{self.name}: {self.connections.lease_type.explain(cause)}")

    def close(self) -> None:
        """Close our connections; sessions still open close theirs as they end. The application's stay."""
        self._cached.clear()
        self.connections.close()
