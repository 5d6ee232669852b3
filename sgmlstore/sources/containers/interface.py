"""What a kind of archive has to provide, and what it is given."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from sgmlstore.sources.compression import Compression
from sgmlstore.sources.contents import Content, OnDisk


@dataclass(slots=True)
class Member:
    """A file in an archive. It has one of `content`, `chunks` and `link`; with none it is passed over."""

    name: str  # as the archive gives it
    size: int = 0
    content: Content | None = None  # if it can be read later, where it lies
    chunks: Iterator[bytes] | None = None  # if it can be read only now, before the next member
    link: str | None = None  # the name of the member that it stands for
    why_passed_over: str | None = None  # if there is more to say than that it is no document
    compression: Compression | None = None  # of the chunks, if their first bytes do not show it
    # A crawled page is named by its address, and has what its HTTP header says.
    is_crawled: bool = False
    charset: str | None = None
    media_suffix: str | None = None


class ArchiveFile(Protocol):
    """The archive, with its outer compression undone. Its methods raise ReadError."""

    @property
    def in_place(self) -> OnDisk | None:
        """The archive's bytes, if they lie uncompressed in a file."""

    def chunks(self) -> Iterator[bytes]:
        """The bytes from their start."""

    def seekable(self) -> OnDisk:
        """A file of the bytes alone: the archive itself if possible, or else a temporary copy."""


class Container(Protocol):
    # A file with such a suffix is taken for this kind of archive even if its first bytes are not recognised.
    SUFFIXES: frozenset[str]

    def recognises(self, head: bytes) -> bool:
        """Whether a file that starts with these bytes, 512 or more if it has them, is of this kind."""

    def members(self, archive: ArchiveFile) -> Iterator[Member]:
        """The files in the archive's order. At damage, raises ReadError after those that precede it."""
