"""From an archive to the sources in it. This is the part that all kinds of archive share.

Members that can be read where they lie, as in zip and plain tar files, are only listed. The others can be
reached only by decompressing all that precedes them, so as the archive streams past they are copied,
lightly compressed, into one temporary file. Either way a worker can then read any member on its own.
"""

import os
import posixpath
import re
from collections.abc import Iterator
from hashlib import sha256
from typing import cast

from sgmlstore.errors import ReadError
from sgmlstore.sources.compression import compression_of
from sgmlstore.sources.containers import tar, warc, zip
from sgmlstore.sources.containers.interface import Container, Member
from sgmlstore.sources.contents import Compressed, Content, OnDisk
from sgmlstore.sources.limits import MAX_NESTING, ExpandsTooMuch, expands_too_much, expansion_limit
from sgmlstore.sources.listing import HIDDEN, NO_DOCUMENT, Listing, Scope
from sgmlstore.sources.screening import (
    HEAD_BYTES,
    head_of,
    is_binary,
    is_document,
    starts_with_markup,
    told_by_name,
)
from sgmlstore.sources.source import Archive, Source, printable
from sgmlstore.sources.streams import peek
from sgmlstore.sources.temporary import TemporaryFile

CONTAINERS = cast(tuple[Container, ...], (zip, tar, warc))

_ADDRESS = re.compile(r"[a-z][a-z0-9+.-]+:", re.IGNORECASE)
_HIDDEN_STEP = re.compile(r"(?:\A|[/\\])(?:\.|__MACOSX[/\\])")
_MAX_LINKS_IN_A_ROW = 8


def classify(source: Source, is_named: bool = False, head: bytes = b"") -> Container | bool:
    """The kind of archive that a file is, or else whether it is a document. One that was named always is.

    `head` is the start of its decompressed bytes, if that is at hand.
    """
    if not is_named and (verdict := told_by_name(source)) is not None:
        return verdict
    head = head or head_of(source)
    return _container_of(head, source.suffix) or is_named or is_document(source, head)


def _container_of(head: bytes, suffix: str) -> Container | None:
    for container in CONTAINERS:
        if container.recognises(head):
            return container
    claimed = next((container for container in CONTAINERS if suffix in container.SUFFIXES), None)
    return None if claimed and starts_with_markup(head) else claimed


class ArchiveLister:
    """Adds the members of one archive, and of those inside it, to a listing."""

    def __init__(self, source: Source, listing: Listing) -> None:
        # An archive that came as a stream has no path, so its members get one that exists nowhere.
        path = str(source.file or os.path.abspath(f"{os.sep}<{source.name.replace(os.sep, ' ')}>"))
        self._top = source._replace(file=path)
        self._listing = listing
        self._limit = expansion_limit(source.stored_size)
        self._archive = Archive(path, source.name, self._limit, lambda index: listing.spool.append([index]))
        self._expanded = 0
        self._documents: list[Source] = []
        self._links: dict[str, str] = {}

    def list_members(self, container: Container) -> None:
        listing, top = self._listing, self._top
        failures = len(listing.failed)
        try:
            self._list(top, container, depth=1)
        except ExpandsTooMuch:
            listing.failed[failures:] = [expands_too_much(top.name)]
            return
        self._resolve_links()
        # Members that are compressed files themselves share the limit in proportion to their sizes.
        total = sum(source.stored_size for source in self._documents)
        self._archive.growth = max(1, self._limit // max(1, total))
        for source in self._documents:
            listing.add(source)
        if top.location:
            listing.scopes.append(Scope(top.location + os.sep, bool(self._documents)))
            if len(listing.failed) == failures:
                listing.whole_archives.add(top.location)

    def _list(self, source: Source, container: Container, depth: int) -> None:
        try:
            if depth > MAX_NESTING:
                raise ReadError(f"archives are nested more than {MAX_NESTING} deep")
            for member in container.members(_ArchiveFile(source, self)):
                self._add(member, source, depth)
        except ExpandsTooMuch:
            raise
        except ReadError as error:
            self._listing.failed.append(error.placed(source.name))
        except OSError as error:
            self._listing.failed.append(ReadError(error.strerror or str(error), source.name))

    def _add(self, member: Member, parent: Source, depth: int) -> None:
        listing, archive = self._listing, self._archive
        inner = member.name.replace("\0", "\\0") if member.is_page else _inner_path(member.name)
        content, head = self._content_of(member)
        source = _member_source(member, inner, content, parent, archive)
        path = str(source.file)
        if source.location:
            listing.members.add(source.location)
        if member.link is not None:
            self._links[path] = f"{parent.file}{os.sep}{_inner_path(member.link)}"
            listing.passed_over[source.name] = "it is a link"
        elif content is None:
            listing.passed_over[source.name] = member.why_passed_over or NO_DOCUMENT
        elif not member.is_page and _HIDDEN_STEP.search(inner):
            listing.passed_over[source.name] = HIDDEN
        elif (kind := classify(source, head=head)) is False or (member.is_page and kind is not True):
            listing.passed_over[source.name] = NO_DOCUMENT
        elif member.size > self._limit:
            listing.failed.append(expands_too_much(source.name))
        else:
            if not isinstance(content, OnDisk | Compressed):
                self.count(member.size)  # the others were counted as they streamed past
            if kind is True:
                self._documents.append(source)
            else:
                self._list(source, kind, depth + 1)
        if content and not member.is_page and member.size <= self._limit:
            archive.members[path] = content, member.size

    def _content_of(self, member: Member) -> tuple[Content | None, bytes]:
        """Where a member can be read from later, and its first bytes if they have been seen."""
        if member.chunks is None:
            return member.content, b""
        head, chunks = peek(member.chunks, HEAD_BYTES)
        head, is_compressed = head[:HEAD_BYTES], member.compression or compression_of(head)
        is_wanted = is_compressed or member.media_suffix or told_by_name(Source(member.name))
        if not is_wanted and is_binary(head) and not _container_of(head, ""):
            return None, b""  # images and the like, which are often most of an archive
        content = self._listing.spool.append_compressed(chunks)
        if member.compression:
            content = Compressed(content, member.compression)
        return content, b"" if is_compressed else head

    def _resolve_links(self) -> None:
        """A DTD or an entity may be named through a link to another member."""
        for path, target in self._links.items():
            for _ in range(_MAX_LINKS_IN_A_ROW):
                target = self._links.get(target, target)
            if target in self._archive.members:
                self._archive.members[path] = self._archive.members[target]

    def count(self, size: int) -> None:
        self._expanded += size
        if self._expanded > self._limit:
            raise expands_too_much()

    def temporary_file(self) -> TemporaryFile:
        return self._listing.temporary_file()


class _ArchiveFile:
    def __init__(self, source: Source, lister: ArchiveLister) -> None:
        self._source, self._lister = source, lister
        stored = source.stored
        self._is_compressed = compression_of(peek(stored.chunks(), HEAD_BYTES)[0]) is not None
        self.in_place: OnDisk | None = None
        if isinstance(stored, OnDisk) and not self._is_compressed:
            self.in_place = stored if stored.owner or stored.listed_as else stored.pinned()

    def chunks(self) -> Iterator[bytes]:
        for chunk in self._source.chunks():
            if self._is_compressed:
                self._lister.count(len(chunk))
            yield chunk

    def seekable(self) -> OnDisk:
        if self.in_place and not self.in_place.offset:
            return self.in_place
        return self._lister.temporary_file().append(self.chunks())


def _member_source(
    member: Member, inner: str, content: Content | None, parent: Source, archive: Archive
) -> Source:
    shown = printable(inner)
    is_address = member.is_page and _ADDRESS.match(inner)
    # An address may be as long as an index allows, so a page's location has only a digest of it.
    place = sha256(shown.encode()).hexdigest()[:16] if is_address else shown
    return Source(
        shown if is_address else parent.name + os.sep + shown,
        None if member.is_page else f"{parent.file}{os.sep}{inner}",
        content,
        member.size,
        parent.location and parent.location + os.sep + place,
        archive,
        charset=member.charset,
        media_suffix=member.media_suffix,
    )


def _inner_path(name: str) -> str:
    """A member's name as a path that stays inside its archive, whatever `..` or leading slash it has."""
    path = posixpath.normpath("/" + name.replace("\\", "/").lstrip("/"))[1:]
    return path.replace("/", os.sep).replace("\0", "\\0")
