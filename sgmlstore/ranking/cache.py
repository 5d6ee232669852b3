"""What searches have worked out about one state of the store."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable
from threading import Lock
from typing import Any, TypeVar

from sgmlstore.storage.session import Session

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)

MOST_BYTES = 256_000_000
_BYTES_OF_AN_ENTRY = 1_000


class Cache:
    """A least-recently-used cache. Two threads may both compute a missing value, which is harmless."""

    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._bytes = 0
        self._lock = Lock()

    def get(self, key: Hashable) -> Any:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: Hashable, value: Any, size: int = 0) -> None:
        with self._lock:
            self._bytes += size + _BYTES_OF_AN_ENTRY - self._entries.pop(key, (None, 0))[1]
            self._entries[key] = value, size + _BYTES_OF_AN_ENTRY
            while self._bytes > MOST_BYTES and len(self._entries) > 1:
                self._bytes -= self._entries.popitem(last=False)[1][1]

    def keep(self, key: Hashable, make: Callable[[], T], size: Callable[[T], int] = lambda _: 0) -> T:
        """The value under a key, made now if it is not there."""
        value: T | None = self.get(key)
        if value is None:
            value = make()
            self.put(key, value, size(value))
        return value

    def keep_each(
        self,
        kind: Hashable,
        keys: Iterable[K],
        make: Callable[[list[K]], Iterable[tuple[K, T]]],
        size: Callable[[T], int] = lambda _: 0,
    ) -> dict[K, T]:
        """Values of one kind. `make` is given all the keys that are missing, and gives their values."""
        found = {key: self.get((kind, key)) for key in keys}
        if missing := [key for key, value in found.items() if value is None]:
            for key, value in make(missing):
                found[key] = value
                self.put((kind, key), value, size(value))
        return found


class _Latest:
    def __init__(self) -> None:
        self.version_and_cache: tuple[int | None, Cache] = None, Cache()


def cache_of(session: Session) -> Cache:
    """The cache for the session's snapshot. Any commit, by any process, gives the store a new version."""
    latest = session.database.cached(_Latest)
    version, cache = latest.version_and_cache
    if version != session.version:
        cache = Cache()
        latest.version_and_cache = session.version, cache
    return cache
