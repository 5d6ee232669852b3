"""Where sessions get their connections: from pools of the store's own, or from the application."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from contextlib import suppress
from enum import Enum
from math import inf
from threading import RLock
from time import monotonic, sleep
from weakref import WeakKeyDictionary, WeakSet

from sqlalchemy import URL, Connection, Engine, QueuePool, SingletonThreadPool, StaticPool, exc

from sgmlstore.errors import StoreError
from sgmlstore.storage.connections.cancellation import entered
from sgmlstore.storage.databases.forks import never_freed
from sgmlstore.storage.databases.lease import Lease, Owner
from sgmlstore.storage.databases.targets import Target, file_of, require_supported, url_of


class Purpose(Enum):
    """Each has a pool of its own, so that no reader queues behind writers that wait for their lock."""

    READ = "read"
    WRITE = "write"
    WRITE_UNLOCKED = "write without the writers' lock"
    OTHER = "plain use of the engine, outside sessions"


_POOL_SIZES = {Purpose.READ: 16, Purpose.WRITE: 4, Purpose.WRITE_UNLOCKED: 4, Purpose.OTHER: 4}
# Results that the user is still reading may hold this many connections. The others stay free for the
# queries that the user makes meanwhile.
_MOST_HELD_BY_RESULTS = 8
# Other results are read ahead, up to this many bytes.
_MOST_READ_AHEAD = 256 << 20
_SECONDS_FOR_A_FULL_SERVER = 30


def _lease_type(backend: str) -> type[Lease]:
    if backend == "sqlite":
        from sgmlstore.storage.databases.sqlite import SqliteLease

        return SqliteLease
    from sgmlstore.storage.databases.postgresql import PostgresqlLease

    return PostgresqlLease


class Connections(ABC):
    def __init__(self, url: URL) -> None:
        self.url = url
        self.lease_type = _lease_type(url.get_backend_name())

    @property
    @abstractmethod
    def engine(self) -> Engine: ...

    @abstractmethod
    def _connect(self, purpose: Purpose) -> Lease: ...

    @abstractmethod
    def _release(self, lease: Lease, reusable: bool) -> None: ...

    def bytes_to_read_ahead(self, lease: Lease) -> float:
        """How much of a result is read before the user gets it. The rest, if any, holds the connection."""
        return inf

    def drop_idle(self) -> None:  # noqa: B027
        """Close the idle connections that are ours."""

    def close(self) -> None:  # noqa: B027
        """Close the connections that are ours."""

    def take(self, purpose: Purpose) -> Lease:
        while True:
            lease = self._connect(purpose)
            never_freed.add(lease)
            try:
                if lease.set_up():
                    return lease
            except BaseException:
                self.give_back(lease, lease.owner is not Owner.STORE)
                raise
            self._replace(lease)

    def _replace(self, stale: Lease) -> None:
        if stale.process == os.getpid():
            self.give_back(stale, False)
        else:
            stale.connection.detach()

    def give_back(self, lease: Lease, reusable: bool) -> None:
        if lease in never_freed:
            self._release(lease, reusable)
            never_freed.discard(lease)


def _close(connection: Connection, reusable: bool) -> None:
    if not reusable and not connection.closed:
        connection.invalidate()
    connection.close()


class OwnPools(Connections):
    """Threads queue when all the connections of a pool are in use."""

    def __init__(self, url: URL) -> None:
        super().__init__(url)
        self._engines: dict[Purpose, Engine] = {}
        self._process = os.getpid()
        self._held_by_results: set[Lease] = set()
        self._is_closed = False
        if self.url.get_backend_name() == "sqlite":
            _sqlite_pools.add(self)

    @property
    def engine(self) -> Engine:
        return self._engine(Purpose.OTHER)

    def _leave_inherited(self) -> None:
        if self._process != os.getpid():
            never_freed.update(self._engines.values())
            self._engines, self._held_by_results, self._process = {}, set(), os.getpid()

    def _engine(self, purpose: Purpose) -> Engine:
        self._leave_inherited()
        return self._engines.get(purpose) or self._engines.setdefault(
            purpose,
            self.lease_type.create_engine(
                self.url,
                pool_size=_POOL_SIZES[purpose],
                max_overflow=0,
                pool_timeout=0.2,
                pool_use_lifo=True,  # the connection used last has the warmest caches
                pool_reset_on_return=None,  # sessions end their own transactions
            ),
        )

    def _connect(self, purpose: Purpose) -> Lease:
        engine, give_up = self._engine(purpose), inf
        while True:
            try:
                return self.lease_type(engine.connect(), Owner.STORE)
            except exc.TimeoutError:
                pass
            except exc.OperationalError as error:
                give_up = min(give_up, monotonic() + _SECONDS_FOR_A_FULL_SERVER)
                if not self.lease_type.is_overloaded(error) or monotonic() > give_up:
                    raise
                self.drop_idle(but=engine)
                sleep(0.05)
            except (KeyboardInterrupt, SystemExit):
                engine.dispose()  # the pool may have lost count of its connections
                raise
            for cancellation in entered.get():
                cancellation.check()

    def _release(self, lease: Lease, reusable: bool) -> None:
        engine = lease.connection.engine
        self._held_by_results.discard(lease)
        try:
            _close(lease.connection, reusable and lease.pool is engine.pool and not self._is_closed)
        except (KeyboardInterrupt, SystemExit):
            engine.dispose()
            raise

    def bytes_to_read_ahead(self, lease: Lease) -> float:
        if lease.blocks_writers:
            return inf
        self._held_by_results.add(lease)
        if len(self._held_by_results) <= _MOST_HELD_BY_RESULTS:
            return 0
        self._held_by_results.discard(lease)
        return _MOST_READ_AHEAD

    def drop_idle(self, but: Engine | None = None) -> None:
        """Connections in use are closed as their sessions end."""
        self._leave_inherited()
        for engine in list(self._engines.values()):
            if engine is not but and isinstance(engine.pool, QueuePool) and engine.pool.checkedin():
                engine.dispose()

    def close(self) -> None:
        self._is_closed = True
        self.drop_idle()

    def __del__(self) -> None:
        with suppress(Exception):  # the interpreter may be shutting down
            self.drop_idle()


_sqlite_pools: WeakSet[OwnPools] = WeakSet()


def _before_fork() -> None:
    """A forked process can use a SQLite file only if it inherits no connection to it."""
    with suppress(RuntimeError):  # another thread is opening a store, which the child will then refuse
        for pools in list(_sqlite_pools):
            pools.drop_idle()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork)


class ApplicationEngine(Connections):
    """A connection from the application's pool for each session."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine.url)
        self._engine = engine

    @property
    def engine(self) -> Engine:
        return self._engine

    def _connect(self, purpose: Purpose) -> Lease:
        return self.lease_type(self._engine.connect(), Owner.ENGINE)

    def _release(self, lease: Lease, reusable: bool) -> None:
        _close(lease.connection, reusable or not lease.is_broken)

    def bytes_to_read_ahead(self, lease: Lease) -> float:
        must_end = lease.is_async or isinstance(lease.pool, SingletonThreadPool) or lease.blocks_writers
        return inf if must_end else _MOST_READ_AHEAD


# Threads take turns on a single connection, whichever Store they reach it through.
_turns: WeakKeyDictionary[object, RLock] = WeakKeyDictionary()


class SingleConnection(Connections):
    """One connection for all sessions: the caller's, or the only one that an engine has."""

    def __init__(self, source: Connection | Engine, ours: bool = False) -> None:
        super().__init__(source.engine.url)
        self._source, self._ours = source, ours
        self._turn = _turns.setdefault(source if isinstance(source, Connection) else source.pool, RLock())
        self._connection: Connection | None = None
        self._sessions = 0

    @property
    def engine(self) -> Engine:
        return self._source.engine

    def _connect(self, purpose: Purpose) -> Lease:
        self._turn.acquire()
        self._sessions += 1
        try:
            if isinstance(self._source, Connection):
                return self.lease_type(self._source, Owner.CALLER)
            if self._connection is None or self._connection.invalidated:
                self._connection = self._source.connect()
            return self.lease_type(self._connection, Owner.ENGINE)
        except BaseException:
            self._end_turn()
            raise

    def _replace(self, stale: Lease) -> None:
        self._end_turn()
        raise StoreError("this connection was opened before the process was forked; open another")

    def _release(self, lease: Lease, reusable: bool) -> None:
        try:
            if lease.is_broken:
                lease.connection.invalidate()
        finally:
            self._end_turn()

    def _end_turn(self) -> None:
        self._sessions -= 1
        try:
            # Returning the connection rolls it back, which must wait for the outermost session.
            if self._connection is not None and not self._sessions:
                connection, self._connection = self._connection, None
                connection.close()
        finally:
            self._turn.release()

    def close(self) -> None:
        if self._ours:
            self._source = self.lease_type.create_engine(self.url)


def connections_to(target: Target) -> Connections:
    if isinstance(target, Engine | Connection):
        require_supported(target.engine)
        if isinstance(target, Connection) or isinstance(target.pool, StaticPool):
            return SingleConnection(target)
        return ApplicationEngine(target)
    url = url_of(target)
    if url.get_backend_name() == "sqlite":
        if (path := file_of(url)) is None:
            return SingleConnection(_lease_type("sqlite").create_engine(url), ours=True)
        # The working folder may change before the first connection is made.
        url = url.set(database=str(path))
    return OwnPools(url)
