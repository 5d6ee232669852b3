"""Reading an iterator to its end now, to hand out its items later, in bounded memory."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Generator, Iterable
from itertools import islice
from typing import IO, Any, TypeVar

T = TypeVar("T")

_ITEMS_IN_MEMORY = 2


def _shared() -> None:
    """Stands in the file for the one object that is not written to it."""


def spooled(items: Iterable[T], shared: object = None) -> Generator[T, None, None]:
    """Items are batches of some size. They may refer to `shared`, which need not be picklable."""
    rest = iter(items)
    first = list(islice(rest, _ITEMS_IN_MEMORY))
    file: IO[bytes] | None = None
    written = 0
    for item in rest:
        if file is None:
            from tempfile import TemporaryFile

            file = TemporaryFile()  # noqa: SIM115  (closed by `_replay`)
        pickler = pickle.Pickler(file, pickle.HIGHEST_PROTOCOL)
        pickler.dispatch_table = {type(shared): lambda _: (_shared, ())}
        pickler.dump(item)
        written += 1
    replay = _replay(first, file, written, lambda: shared)
    next(replay)
    return replay


class _Unpickler(pickle.Unpickler):
    shared: Callable[[], object]

    def find_class(self, module: str, name: str) -> Any:
        return self.shared if (module, name) == (__name__, "_shared") else super().find_class(module, name)


def _replay(
    first: list[Any], file: IO[bytes] | None, written: int, shared: Callable[[], object]
) -> Generator[Any, None, None]:
    try:
        yield None  # taken by `spooled`, so that the file is closed even if no item is ever asked for
        yield from first
        if file is not None:
            file.seek(0)
            for _ in range(written):
                unpickler = _Unpickler(file)
                unpickler.shared = shared
                yield unpickler.load()
    finally:
        if file is not None:
            file.close()
