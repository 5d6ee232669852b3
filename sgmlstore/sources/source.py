"""The one interface through which readers get bytes, whether from a file, an archive or a stream."""

from __future__ import annotations

import os
import pickle
import stat
import sys
from collections.abc import Callable, Hashable, Iterator
from functools import lru_cache
from hashlib import sha256
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias
from zlib import crc32

from sgmlstore.errors import ReadError
from sgmlstore.sources.compression import SIGNATURE_BYTES, compression_of, decompress
from sgmlstore.sources.contents import CHANGED, Content, InMemory, OnDisk
from sgmlstore.sources.limits import expands_too_much, expansion_limit
from sgmlstore.sources.streams import BLOCK_BYTES, in_blocks, peek
from sgmlstore.sources.suffixes import COMPRESSION_SUFFIXES, suffix_of

# A snapshot of up to this many blocks is held in memory.
_BLOCKS_HELD = (4 << 20) // BLOCK_BYTES
_USUAL_COMPRESSION_RATIO = 5
_GROWTH_WHILE_LISTING = 1_000  # the most that gzip achieves

_Members: TypeAlias = dict[str, tuple[Content, int]]  # by path: the content and its size


class Source(NamedTuple):
    """One file's worth of input. It can be pickled, and read any number of times."""

    name: str  # in the store and in messages
    # A member of an archive has a path below the archive's own: /data/manual.zip/intro.xml.
    file: str | Path | None = None
    content: Content | None = None  # by default that of the file on disk
    stored_size: int = 0  # before the file's own compression is undone
    # The path by which a later load notices that it has gone. A stream, or a file that was given a name,
    # has none.
    location: str | None = None
    archive: Archive | None = None
    encoding: str | None = None  # known for certain, because the stream gave text
    charset: str | None = None  # the label in a crawled page's HTTP header
    media_suffix: str | None = None  # the suffix that stands for a crawled page's media type

    @classmethod
    def of_file(cls, path: str | os.PathLike[str]) -> Source:
        """A file on disk. If there is none, that shows when it is read."""
        try:
            size = os.path.getsize(path)
        except (OSError, ValueError):
            size = 0
        name = printable(os.fspath(path))
        return cls(name, os.fspath(path), stored_size=size, location=name)

    @classmethod
    def of_bytes(cls, name: str, data: bytes) -> Source:
        return cls(name, content=InMemory(data), stored_size=len(data))

    @property
    def path(self) -> Path | None:
        return Path(self.file) if self.file else None

    @property
    def suffix(self) -> str:
        """The ending of the file's name in lower case, ignoring that of a compression."""
        return suffix_of(str(self.file or self.name)) if self.media_suffix is None else self.media_suffix

    @property
    def folder(self) -> Path | None:
        return Path(self.file).parent if self.file else None

    @property
    def root(self) -> Path | None:
        """The folder from which it may pull in other files: its own, or the whole of its archive."""
        return Path(self.archive.path) if self.archive and self.file else self.folder

    @property
    def size(self) -> int:
        """The number of bytes, which for a compressed file is an estimate."""
        is_compressed = str(self.file or self.name).endswith(COMPRESSION_SUFFIXES)
        return self.stored_size * (_USUAL_COMPRESSION_RATIO if is_compressed else 1)

    @property
    def stamp(self) -> Hashable:
        """A key under which to cache what was read from it."""
        return self.stored.stamp

    @property
    def stored(self) -> Content:
        """The bytes as they are kept, before the file's own compression is undone."""
        return self.content or OnDisk(str(self.file))

    def chunks(self) -> Iterator[bytes]:
        """The decompressed bytes in chunks of any size. All that precede an error are given before it."""
        try:
            if isinstance(self.content, _Snapshot):
                yield from self.content.chunks()
                return
            head, chunks = peek(self.stored.chunks(), SIGNATURE_BYTES)
            if compression := compression_of(head):
                chunks = decompress(chunks, compression)
            if self.archive and self.content:
                left = min(self.archive.limit, self.archive.growth * self.stored_size)
            else:
                left = expansion_limit(self.stored_size) if compression else sys.maxsize
            for chunk in chunks:
                if (left := left - len(chunk)) < 0:
                    raise expands_too_much()
                yield chunk
        except ReadError as error:
            if self.content is None and not error.file and printable(str(self.file)) != self.name:
                raise type(error)(f"{error.cause}: {printable(str(self.file))}", self.name) from None
            raise error.placed(self.name) from None

    def blocks(self) -> Iterator[bytes]:
        """The decompressed bytes, BLOCK_BYTES at a time. Raises only ReadError."""
        return in_blocks(self.chunks())

    def read(self) -> bytes:
        return b"".join(self.chunks())

    def find(self, path: str | os.PathLike[str]) -> Source | None:
        """The regular file at an absolute path, in this source's archive or on disk, if there is one."""
        if self.archive and (member := self.archive.member(os.path.normpath(path))):
            return member
        try:
            status = os.stat(path)
        except (OSError, ValueError):
            return None
        if not stat.S_ISREG(status.st_mode):
            return None
        # What a member reaches on disk, such as a catalogued DTD, may refer back into the archive.
        return Source(printable(os.fspath(path)), os.fspath(path), None, status.st_size, archive=self.archive)

    def snapshot(self) -> Source:
        """Reads the bytes as they are now. Later reads of the result give those bytes or raise ReadError."""
        return self if isinstance(self.content, _Snapshot) else self._replace(content=_Snapshot(self))

    def digest(self) -> str:
        """The SHA-256 of the decompressed bytes; for a snapshot, of the very bytes that it gives."""
        if isinstance(self.content, _Snapshot):
            return self.content.digest
        digest = sha256()
        for chunk in self.chunks():
            digest.update(chunk)
        return digest.hexdigest()


class Archive:
    """The members of an archive by their paths, so that they can find one another."""

    def __init__(self, path: str, name: str, limit: int, keep: Callable[[bytes], Content] = InMemory) -> None:
        self.path, self._name, self.limit = path, name, limit
        self.members: _Members = {}
        # How many times its size a member may reach, if it is a compressed file itself.
        self.growth = _GROWTH_WHILE_LISTING
        self._keep = keep
        self._index: Content | None = None

    def member(self, path: str) -> Source | None:
        if not self.members and self._index:
            self.members = _read_index(self._index)
        if path not in self.members:
            return None
        return Source(self._name + printable(path[len(self.path) :]), path, *self.members[path], archive=self)

    def __reduce__(self) -> tuple[Any, ...]:
        # Each member that is sent to a worker refers to this, so a long list stays behind in a file.
        if self._index is None:
            index = pickle.dumps(self.members)
            self._index = InMemory(index) if len(index) < BLOCK_BYTES else self._keep(index)
        return Archive, (self.path, self._name, self.limit), {"growth": self.growth, "_index": self._index}


@lru_cache(maxsize=4)
def _read_index(index: Content) -> _Members:
    """Runs only in worker processes, which end with their load."""
    members: _Members = pickle.loads(b"".join(index.chunks()))
    return members


class _Snapshot:
    """Holds a small file in memory. Of a large one it holds a checksum for each block."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._held: list[bytes] = []
        self._checksums: list[int] = []
        digest = sha256()
        for block in source.blocks():
            digest.update(block)
            self._checksums.append(crc32(block))
            if len(self._held) < _BLOCKS_HELD:
                self._held.append(block)
        self.digest = self.stamp = digest.hexdigest()

    def chunks(self) -> Iterator[bytes]:
        return iter(self._held) if len(self._held) == len(self._checksums) else self._read_again()

    def _read_again(self) -> Iterator[bytes]:
        for block, checksum in zip_longest(self._source.blocks(), self._checksums):
            if block is None or crc32(block) != checksum:
                raise ReadError(CHANGED)
            yield block


def printable(path: str) -> str:
    """A path as a name that databases accept, even if its bytes are not UTF-8."""
    return path if path.isascii() else os.fsencode(path).decode("utf-8", "backslashreplace")


def system_path(name: str) -> str:
    """The path for a name, which differs from it only where the locale's encoding is not UTF-8."""
    return name if name.isascii() else os.fsdecode(name.encode(errors="surrogateescape"))
