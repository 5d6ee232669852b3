"""Looking ahead in a large file, to see whether elements that are still open turn out to have text."""

import pickle
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from tempfile import SpooledTemporaryFile, gettempdir
from typing import IO

import numpy as np
from zstandard import compress, decompress

from sgmlstore.errors import ReadError
from sgmlstore.storage.shredding.columns import Array
from sgmlstore.storage.shredding.pieces import Pieces
from sgmlstore.storage.shredding.texts import Runs

SPOOLED_IN_MEMORY = 16 << 20


class Lookahead(ExitStack):
    """Gives a file's pieces in order. Those that were looked at early wait in a temporary file."""

    def __init__(self, coming: Iterator[Pieces]) -> None:
        super().__init__()
        self._coming = coming
        self._file: IO[bytes] | None = None
        self._waiting: deque[tuple[int, int]] = deque()  # the offset and size of each

    def __iter__(self) -> Iterator[Pieces]:
        while pieces := self._fetch(*self._waiting.popleft()) if self._waiting else next(self._coming, None):
            yield pieces

    def content_of_open(self, depth: int, asked: Array) -> tuple[Array, Array]:
        """Whether the rest of the open elements at the `asked` depths has text of their own, and children.

        `depth` elements are open. The second answer is certain only where the first is false.
        """
        has_text, has_children = np.zeros(depth + 1, bool), np.zeros(depth + 1, bool)
        still_open = depth
        for pieces in self._ahead():
            steps = pieces.depth_steps
            depths = np.cumsum(steps, dtype=np.int64) + depth
            owners = np.minimum(np.minimum.accumulate(depths), still_open)
            has_children[owners[steps > 0]] = True
            runs = Runs(pieces, pieces.is_text & (depths == owners))
            has_text[owners[runs.places[~runs.is_blank]]] = True
            depth, still_open = depths[-1], owners[-1]
            if (has_text[asked] | (asked > still_open)).all():
                break
        return has_text[asked], has_children[asked]

    def _ahead(self) -> Iterator[Pieces]:
        for offset, size in self._waiting:
            yield self._fetch(offset, size)
        for pieces in self._coming:
            self._put_by(pieces)
            yield pieces

    def _put_by(self, pieces: Pieces) -> None:
        content = compress(pickle.dumps(pieces, pickle.HIGHEST_PROTOCOL), -1)
        offset = sum(self._waiting[-1]) if self._waiting else 0
        try:
            if self._file is None:
                self._file = SpooledTemporaryFile(SPOOLED_IN_MEMORY, buffering=0)  # noqa: SIM115
                self.callback(self._file.close)
            self._file.seek(offset)
            rest = memoryview(content)
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            raise ReadError(
                f"cannot write a temporary file in {gettempdir()}: {error.strerror}; "
                "set TMPDIR to a folder with more room"
            ) from None
        self._waiting.append((offset, len(content)))

    def _fetch(self, offset: int, size: int) -> Pieces:
        assert self._file is not None
        self._file.seek(offset)
        pieces: Pieces = pickle.loads(decompress(self._file.read(size)))
        return pieces
