"""Stopping work that is cancelled or too slow. It runs in Python, which no database limit reaches."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic

from sgmlstore.errors import QueryTimeout
from sgmlstore.storage.connections.cancellation import entered

# When the work began, and the seconds that it may take.
_limit: ContextVar[tuple[float, float] | None] = ContextVar("limit", default=None)


@contextmanager
def time_limit(seconds: float | None) -> Iterator[None]:
    token = _limit.set(None if seconds is None else (monotonic(), seconds))
    try:
        yield
    finally:
        _limit.reset(token)


def check_time() -> None:
    """Raises if the work is cancelled or out of time. The inner loops of extraction call it."""
    for cancellation in entered.get():
        cancellation.check()
    if limit := _limit.get():
        began, seconds = limit
        if monotonic() - began > seconds:
            raise QueryTimeout(f"work on the rule was stopped at the time limit of {seconds:g} s")
