"""Where sessions get their connections: from our own stock, or on loan from the application."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from threading import RLock
from weakref import WeakKeyDictionary, WeakSet

from sqlalchemy import Connection, Engine, StaticPool

from sgmlstore.storage.link import Link, Owner

_MOST_IDLE = 8


def _link(connection: Connection, owner: Owner) -> Link:
    if connection.dialect.name == "sqlite":
        from sgmlstore.storage.sqlite import SqliteLink

        return SqliteLink(connection, owner)
    from sgmlstore.storage.postgresql import postgresql_link

    return postgresql_link(connection, owner)


class Connections(ABC):
    @abstractmethod
    def take(self, writing: bool) -> Link: ...

    @abstractmethod
    def give_back(self, link: Link, sound: bool) -> None:
        """`sound` says that the link's transaction was ended in good order."""

    def has_idle(self) -> bool:
        return False

    def close(self) -> None:  # noqa: B027
        """Keep no connection ready from now on."""


class Own(Connections):
    """Connections that stay open and ready between sessions. There are as many as are needed at once."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.idle: list[Link] = []
        self._keeps = _MOST_IDLE
        _stocks.add(self)

    def take(self, writing: bool) -> Link:
        while self.idle:
            try:
                link = self.idle.pop()
            except IndexError:  # another thread was quicker
                break
            if link.is_reusable(writing):
                return link
            link.close()
        connection = self._engine.connect()
        try:
            link = _link(connection, Owner.STORE)
        except BaseException:
            connection.invalidate()
            raise
        connection.detach()
        return link

    def give_back(self, link: Link, sound: bool) -> None:
        if sound and len(self.idle) < self._keeps:
            self.idle.append(link)
        else:
            link.close()

    def has_idle(self) -> bool:
        return bool(self.idle)

    def close(self) -> None:
        self._keeps = 0
        idle, self.idle = self.idle, []
        for link in idle:
            link.close()


_stocks: WeakSet[Own] = WeakSet()
_inherited: list[Link] = []


def _leave_to_parent() -> None:
    """A forked process must neither use nor close the connections that it inherits."""
    for stock in _stocks:
        _inherited.extend(stock.idle)
        stock.idle = []


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_to_parent)

# Threads take turns on a single connection, whichever Store they reach it through.
_turns: WeakKeyDictionary[object, RLock] = WeakKeyDictionary()


class Pooled(Connections):
    """A connection of the application's engine for each session."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def take(self, writing: bool) -> Link:
        connection = self._engine.connect()
        try:
            return _link(connection, Owner.POOL)
        except BaseException:
            connection.close()
            raise

    def give_back(self, link: Link, sound: bool) -> None:
        if sound:
            link.connection.close()
        else:
            link.close()


class Single(Connections):
    """One connection for all sessions: the caller's, or the only one that an engine has."""

    def __init__(self, source: Connection | Engine) -> None:
        self._source = source
        self._turn = _turns.setdefault(source if isinstance(source, Connection) else source.pool, RLock())
        self._connection: Connection | None = None
        self._sessions = 0

    def take(self, writing: bool) -> Link:
        self._turn.acquire()
        self._sessions += 1
        try:
            if isinstance(self._source, Connection):
                return _link(self._source, Owner.CALLER)
            self._connection = self._connection or self._source.connect()
            return _link(self._connection, Owner.POOL)
        except BaseException:
            self._end_turn()
            raise

    def give_back(self, link: Link, sound: bool) -> None:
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


def connections_of(source: Engine | Connection, ours: bool) -> Connections:
    if isinstance(source, Connection) or isinstance(source.pool, StaticPool):
        return Single(source)
    return Own(source) if ours else Pooled(source)
