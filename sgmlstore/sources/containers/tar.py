"""Tar archives, read once from start to end."""

import posixpath
import tarfile
from collections import deque
from collections.abc import Iterator
from typing import Any

from sgmlstore.errors import ReadError
from sgmlstore.sources.containers.interface import ArchiveFile, Member
from sgmlstore.sources.limits import MAX_HEADER_BYTES
from sgmlstore.sources.streams import BLOCK_BYTES, as_file

SUFFIXES = frozenset({".tar", ".tgz", ".tbz", ".tbz2", ".txz", ".tzst"})

_CUT_SHORT = "the tar archive is cut short"


def recognises(head: bytes) -> bool:
    return head.startswith((b"ustar\0", b"ustar  \0"), 257)


def members(archive: ArchiveFile) -> Iterator[Member]:
    chunks = archive.chunks()
    file: Any = _ForwardFile(chunks)
    for entry in _entries(file):
        if entry.issym():
            yield Member(entry.name, link=posixpath.join(posixpath.dirname(entry.name), entry.linkname))
        elif entry.islnk():
            yield Member(entry.name, link=entry.linkname)
        elif not entry.isreg() or entry.issparse():
            if not entry.isdir():
                yield Member(entry.name)
        elif archive.in_place:
            file.seek(entry.offset_data + entry.size)  # to know that it is whole
            yield Member(entry.name, entry.size, archive.in_place.part(entry.offset_data, entry.size))
        else:
            yield Member(entry.name, entry.size, chunks=file.take(entry.size))
    deque(chunks, maxlen=0)  # a compressed file has its checksum at the very end


def _entries(file: Any) -> Iterator[tarfile.TarInfo]:
    try:
        with tarfile.TarFile(fileobj=file, encoding="utf-8") as tar:
            while entry := tar.next():
                if entry.size < 0:
                    raise ValueError("a size is negative")
                tar.members.clear()  # type: ignore[attr-defined]  # it would keep every header
                yield entry
    except (tarfile.TarError, ValueError, IndexError, OverflowError, RecursionError) as error:
        raise ReadError(f"the tar archive is damaged or cut short ({error})") from None
    # tarfile stops without a word at a bad header, as it does at the block of zeros that ends an archive.
    if file.last_read != bytes(tarfile.BLOCKSIZE):
        is_cut = len(file.last_read) < tarfile.BLOCKSIZE
        raise ReadError(_CUT_SHORT if is_cut else f"the tar archive is damaged near byte {file.tell():,}")


class _ForwardFile:
    """What tarfile reads headers from. It can seek only forwards."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._file = as_file(chunks)
        self.tell = self._file.tell
        self.last_read = b""

    def read(self, size: int) -> bytes:
        if not 0 <= size <= MAX_HEADER_BYTES:
            raise ValueError(f"a header is longer than {MAX_HEADER_BYTES:,} bytes")
        self.last_read = self._file.read(size)
        return self.last_read

    def seek(self, position: int) -> None:
        if position < self.tell():
            raise ValueError("its members overlap")
        deque(self.take(position - self.tell()), maxlen=0)

    def take(self, size: int) -> Iterator[bytes]:
        while size:
            if not (chunk := self._file.read(min(size, BLOCK_BYTES))):
                raise ReadError(_CUT_SHORT)
            size -= len(chunk)
            yield chunk
