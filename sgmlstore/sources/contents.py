"""Where bytes are kept. Each kind can be pickled, and read any number of times in any process."""

import os
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

from sgmlstore.errors import ReadError
from sgmlstore.sources.compression import Compression, decompress
from sgmlstore.sources.database_files import open_unless_database
from sgmlstore.sources.streams import BLOCK_BYTES

CHANGED = "it changed while it was being read; load it again"


class Content(Protocol):
    def chunks(self) -> Iterator[bytes]:
        """The bytes from their start. Raises ReadError."""

    @property
    def stamp(self) -> Hashable:
        """A value that differs whenever the bytes may differ."""

    def __hash__(self) -> int: ...


@dataclass(frozen=True, slots=True)
class InMemory:
    data: bytes = field(repr=False)

    def chunks(self) -> Iterator[bytes]:
        return (self.data[start : start + BLOCK_BYTES] for start in range(0, len(self.data), BLOCK_BYTES))

    @property
    def stamp(self) -> Hashable:
        from hashlib import sha256

        return sha256(self.data).digest()


@dataclass(frozen=True, slots=True)
class OnDisk:
    """A file, or `size` bytes of it from `offset` on."""

    path: str
    offset: int = 0
    size: int | None = None
    # For a part of an archive: the file's stamp when it was listed. In any other the offset is wrong.
    listed_as: Hashable = None
    # For a temporary file: the object that deletes it when nothing refers to it any more.
    owner: object = field(default=None, compare=False)

    def chunks(self) -> Iterator[bytes]:
        try:
            with open_unless_database(self.path) as file:
                if self.offset:
                    file.seek(self.offset)
                left = self.size
                while chunk := file.read(BLOCK_BYTES if left is None else min(left, BLOCK_BYTES)):
                    if self.listed_as and self.listed_as != _stamp(os.fstat(file.fileno())):
                        raise ReadError(CHANGED)
                    left = left and left - len(chunk)
                    yield chunk
                if left:
                    raise ReadError("the archive is cut short")
        except NotADirectoryError:
            raise ReadError("there is no such file, nor such a document in an archive") from None
        except OSError as error:
            raise ReadError(error.strerror or str(error)) from None

    @property
    def stamp(self) -> Hashable:
        try:
            status = os.stat(self.path)
        except OSError:
            return self.path
        return self.path, self.offset, self.size, _stamp(status), status.st_ctime_ns

    def pinned(self) -> "OnDisk":
        """The whole file, which can no longer be read once it has changed."""
        status = os.stat(self.path)
        return OnDisk(self.path, 0, status.st_size, _stamp(status))

    def part(self, offset: int, size: int) -> "OnDisk":
        """These bytes of it, or as many of them as it has."""
        size = size if self.size is None else max(0, min(size, self.size - offset))
        return OnDisk(self.path, self.offset + offset, size, self.listed_as, self.owner)


@dataclass(frozen=True, slots=True)
class Compressed:
    packed: Content
    compression: Compression

    def chunks(self) -> Iterator[bytes]:
        return decompress(self.packed.chunks(), self.compression)

    @property
    def stamp(self) -> Hashable:
        return self.packed.stamp


def _stamp(status: os.stat_result) -> Hashable:
    return status.st_ino, status.st_size, status.st_mtime_ns
