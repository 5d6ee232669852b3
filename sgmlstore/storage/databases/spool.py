"""Reading an iterator ahead, to hand out its items later, in bounded memory."""

from __future__ import annotations

import pickle
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import islice
from math import inf
from typing import IO, Any, TypeVar

from sgmlstore.errors import StoreError

T = TypeVar("T")

_BATCHES_IN_MEMORY = 2


def spooled(batches: Iterable[T], shared: object = None, most_bytes: float = inf) -> Generator[T, None, None]:
    """The same batches, of which the first `most_bytes` have been read by the time that this returns.

    They must be picklable, but may refer to the object `shared`, which is not.
    """
    replay = _spool(iter(batches), most_bytes, shared)
    next(replay)
    return replay


def _spool(batches: Iterator[Any], most_bytes: float, shared: object) -> Generator[Any, None, None]:
    first = list(islice(batches, _BATCHES_IN_MEMORY))
    file: IO[bytes] | None = None
    written = 0
    with ExitStack() as stack:
        for batch in batches:
            try:
                if file is None:
                    from tempfile import TemporaryFile

                    file = TemporaryFile()  # noqa: SIM115
                    # On a full disk, closing fails as well, at what is left in the buffer.
                    stack.callback(_close_quietly, file)
                pickler = pickle.Pickler(file, pickle.HIGHEST_PROTOCOL)
                pickler.dispatch_table = {type(shared): lambda _: (_shared, ())}
                pickler.dump(batch)
                file.flush()
            except OSError as error:
                raise StoreError(
                    f"cannot keep the result in a temporary file: {error.strerror}; "
                    "make room in the temporary folder, or set TMPDIR to another"
                ) from None
            written += 1
            if file.tell() > most_bytes:
                break
        yield None  # `spooled` stops here
        while first:
            yield first.pop(0)
        if file is not None:
            file.seek(0)
            for _ in range(written):
                unpickler = _Unpickler(file)
                unpickler.shared = shared
                yield unpickler.load()
    yield from batches


def _close_quietly(file: IO[bytes]) -> None:
    with suppress(OSError):
        file.close()


def _shared() -> None:
    """Stands in the file for the one object that is not written to it."""


class _Unpickler(pickle.Unpickler):
    shared: object

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == (__name__, "_shared"):
            return lambda: self.shared
        return super().find_class(module, name)
