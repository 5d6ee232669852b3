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
from sgmlstore.sources.globs import matches_glob
from sgmlstore.sources.limits import MAX_NESTING, ExpandsTooMuch, expands_too_much, expansion_limit
from sgmlstore.sources.listing import HIDDEN, NO_DOCUMENT, Listing, ScannedPlace
from sgmlstore.sources.screening import (
    HEAD_BYTES,
    head_of,
    is_binary,
    is_document,
    starts_with_markup,
    told_by_name,
)
from sgmlstore.sources.source import Archive, Source, printable, system_path
from sgmlstore.sources.streams import peek
from sgmlstore.sources.temporary import TemporaryFile

CONTAINERS = cast(tuple[Container, ...], (zip, tar, warc))

_ADDRESS = re.compile(r"[a-z][a-z0-9+.-]+:", re.IGNORECASE)
_HIDDEN_STEP = re.compile(r"(?:\A|[/\\])(?:\.|__MACOSX[/\\])")
_MAX_LINKS_IN_A_ROW = 8


def classify(source: Source, is_named: bool = False, head: bytes = b"") -> Container | bool:
    """Gives the file's Container if it is an archive, and otherwise whether it is a document.

    A file that the user named always counts as a document. `head` is the start of its decompressed bytes, if
    that is at hand.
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
    """Adds the members of one archive, and of those inside it, to a listing.

    `wanted` is the path of one member or folder within the archive, or a glob for several.
    """

    def __init__(self, source: Source, listing: Listing, wanted: str = "") -> None:
        # An archive that came as a stream has no path, so its members get one that exists nowhere.
        path = str(source.file or os.path.abspath(f"{os.sep}<{source.name.replace(os.sep, ' ')}>"))
        self._top = source._replace(file=path)
        self._listing, self._wanted = listing, wanted
        self._limit = expansion_limit(source.stored_size)
        self._archive = Archive(path, source.name, self._limit, lambda index: listing.spool.append([index]))
        self._expanded = 0
        self._maybe_compressed = 0  # the bytes of those documents that may expand further
        self._documents: list[Source] = []
        self._links: dict[str, str] = {}
        self._listed_archives: list[str] = []  # the locations of this one and of those inside it

    def list_members(self, container: Container) -> bool:
        """Whether it added any document or failure."""
        listing, top = self._listing, self._top
        failures = len(listing.failed)
        try:
            self._list(top, container, depth=1)
        except ExpandsTooMuch:
            listing.failed[failures:] = [expands_too_much(top.name)]
            return True
        self._resolve_links()
        # Members that are compressed files themselves share the limit in proportion to their sizes.
        self._archive.growth = max(1, self._limit // max(1, self._maybe_compressed))
        for source in self._documents:
            listing.add(source)
        if top.location:
            listing.scanned.append(
                ScannedPlace(top.location + os.sep, bool(self._documents), self._wanted or "**")
            )
            if len(listing.failed) == failures:
                listing.whole_archives.update(self._listed_archives)
        return bool(self._documents) or len(listing.failed) > failures

    def _list(self, source: Source, container: Container, depth: int) -> None:
        try:
            if depth > MAX_NESTING:
                raise ReadError(f"archives are nested more than {MAX_NESTING} deep")
            for member in container.members(_ArchiveFile(source, self)):
                self._add(member, source, depth)
            self._listed_archives.append(source.location or "")
        except ExpandsTooMuch:
            raise
        except ReadError as error:
            self._listing.failed.append(error.placed(source.name))
        except OSError as error:
            self._listing.failed.append(ReadError(error.strerror or str(error), source.name))

    def _add(self, member: Member, parent: Source, depth: int) -> None:
        inner = _as_path(member.name) if member.is_crawled else _inner_path(member.name)
        content, head = self._content_of(member)
        source = _member_source(member, inner, content, parent, self._archive)
        if source.location:
            self._listing.members.add(source.location)
        if member.link is not None:
            self._links[str(source.file)] = f"{parent.file}{os.sep}{_inner_path(member.link)}"
        elif content and source.file and member.size <= self._limit:
            self._archive.members[str(source.file)] = content, member.size
        is_chosen = bool(self._wanted) and depth == 1
        if is_chosen and inner != self._wanted and not matches_glob(self._wanted, inner):
            return
        suffix = os.path.splitext(self._wanted)[1]
        is_named = is_chosen and (inner == self._wanted or (bool(suffix) and inner.endswith(suffix)))
        kind = _container_or_reason(member, source, inner, head, is_named)
        if isinstance(kind, str):
            self._listing.passed_over[source.name] = kind
        elif member.size > self._limit:
            self._listing.failed.append(expands_too_much(source.name))
        else:
            if not isinstance(content, OnDisk | Compressed):
                self.count(member.size)  # the others were counted as they streamed past
            if kind is None:
                self._documents.append(source)
                self._maybe_compressed += 0 if head else member.size
            else:
                self._list(source, kind, depth + 1)

    def _content_of(self, member: Member) -> tuple[Content | None, bytes]:
        """Where a member can be read from later, and its first bytes if it is known to be uncompressed."""
        if member.chunks is None:
            return member.content, b""
        head, chunks = peek(member.chunks, HEAD_BYTES)
        head, is_compressed = head[:HEAD_BYTES], member.compression or compression_of(head)
        # Servers often call an image a page, whereas a file's suffix is taken at its word.
        is_wanted = is_compressed or (not member.is_crawled and told_by_name(Source(member.name)))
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


def _container_or_reason(
    member: Member, source: Source, inner: str, head: bytes, is_named: bool
) -> Container | str | None:
    """Gives a Container for an archive, the reason as text for a member to pass over, None for a document."""
    if member.link is not None:
        return "it is a link"
    if source.content is None:
        return member.why_passed_over or NO_DOCUMENT
    if not is_named and not member.is_crawled and _HIDDEN_STEP.search(inner):
        return HIDDEN
    kind = classify(source, is_named, head)
    if kind is True:
        return None
    return NO_DOCUMENT if kind is False or member.is_crawled else kind


def _member_source(
    member: Member, inner: str, content: Content | None, parent: Source, archive: Archive
) -> Source:
    shown = printable(inner)
    is_address = member.is_crawled and _ADDRESS.match(inner)
    # An address may be as long as an index allows, so a page's location has only a digest of it.
    place = sha256(shown.encode()).hexdigest()[:16] if is_address else shown
    return Source(
        shown if is_address else parent.name + os.sep + shown,
        None if member.is_crawled else f"{parent.file}{os.sep}{inner}",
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
    return _as_path(path.replace("/", os.sep))


def _as_path(name: str) -> str:
    return system_path(name.replace("\0", "\\0"))
