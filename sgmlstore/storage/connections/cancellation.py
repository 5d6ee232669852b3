"""Stopping queries from another thread."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from threading import RLock
from typing import Self

from sgmlstore.errors import QueryCancelled

# The innermost `with` block is last.
entered: ContextVar[tuple[Cancellation, ...]] = ContextVar("cancellations", default=())


class Cancellation:
    """Covers the read sessions that are opened inside its `with` block, for as long as they last."""

    def __init__(self) -> None:
        self.cancelled = False
        self._interrupts: set[Callable[[], None]] = set()
        self._lock = RLock()

    def __enter__(self) -> Self:
        entered.set((*entered.get(), self))
        return self

    def __exit__(self, *exception: object) -> None:
        entered.set(entered.get()[:-1])

    def cancel(self) -> None:
        """Stop the statements that are running, and refuse later ones. Any thread may call this."""
        self.cancelled = True
        with self._lock:
            for interrupt in list(self._interrupts):
                interrupt()

    def check(self) -> None:
        if self.cancelled:
            raise QueryCancelled("the query was cancelled")

    def add(self, interrupt: Callable[[], None]) -> None:
        with self._lock:
            self._interrupts.add(interrupt)

    def discard(self, interrupt: Callable[[], None]) -> None:
        """Waits for a `cancel` in progress, which must not reach the connection's next user."""
        with self._lock:
            self._interrupts.discard(interrupt)
