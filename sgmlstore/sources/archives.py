"""From an archive to the sources in it. This is the part that all kinds of archive share.

Members that can be read where they lie, as in zip and plain tar files, are only listed. The others can be
reached only by decompressing all that precedes them, so as the archive streams past they are copied,
lightly compressed, into one temporary file. Either way a worker can then read any member on its own.
"""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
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
_MAX_LINKS_IN_A_ROW = 8


def classify(source: Source, is_named: bool = False) -> Container | bool:
    """The kind of archive that a file is, or else whether it is a document. One that was named always is."""
    if not is_named and (verdict := told_by_name(source)) is not None:
        return verdict
    head = head_of(source)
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
        path = source.path or Path(os.path.abspath(os.sep), f"<{source.name.replace(os.sep, ' ')}>")
        self._top = replace(source, path=path)
        self._listing = listing
        self._archive = Archive(str(path), lambda index: self._spool.append([index]))
        self._limit = expansion_limit(source.stored_size)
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
        growth = max(1, self._limit // (sum(source.stored_size for source in self._documents) or 1))
        for source in self._documents:
            archive = self._archive if source.path else None
            listing.add(replace(source, max_size=max(1, growth * source.stored_size), archive=archive))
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
        source = _named_source(member, parent, self._content_of(member))
        if source.location:
            self._listing.members.add(source.location)
        if member.link is not None:
            self._links[str(source.path)] = os.path.join(str(parent.path), *_steps(member.link))
        if source.content is None:
            self._listing.passed_over[source.name] = NO_DOCUMENT if member.link is None else "it is a link"
            return
        if source.path:
            self._archive.members[str(source.path)] = source
            if any(step.startswith(".") or step == "__MACOSX" for step in _steps(member.name)):
                self._listing.passed_over[source.name] = HIDDEN
                return
        kind = classify(source)
        if kind is False or (member.is_page and kind is not True):
            self._listing.passed_over[source.name] = NO_DOCUMENT
        elif member.size > self._limit:
            self._archive.members.pop(str(source.path), None)
            self._listing.failed.append(expands_too_much(source.name))
        else:
            if not isinstance(source.content, OnDisk | Compressed):
                self.count(member.size)  # the others were counted as they streamed past
            if kind is True:
                self._documents.append(source)
            else:
                self._list(source, kind, depth + 1)

    def _content_of(self, member: Member) -> Content | None:
        if member.chunks is None:
            return member.content
        head, chunks = peek(member.chunks, HEAD_BYTES)
        is_packed = member.compression or compression_of(head) or _container_of(head, "")
        is_document_by_name = member.media_suffix or told_by_name(Source(member.name))
        if is_binary(head) and not is_packed and not is_document_by_name:
            return None  # images and the like, which are often most of an archive
        content = self._spool.append_compressed(chunks)
        return Compressed(content, member.compression) if member.compression else content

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

    @cached_property
    def _spool(self) -> TemporaryFile:
        return self.temporary_file()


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


def _named_source(member: Member, parent: Source, content: Content | None) -> Source:
    steps = [member.name] if member.is_page else _steps(member.name)
    inner = printable(os.sep.join(steps).replace("\0", "\\0"))
    is_address = member.is_page and _ADDRESS.match(inner)
    # An address may be as long as an index allows, so a page's location has only a digest of it.
    place = sha256(inner.encode()).hexdigest()[:16] if is_address else inner
    return Source(
        inner if is_address else parent.name + os.sep + inner,
        None if member.is_page else Path(f"{parent.path}{os.sep}{os.sep.join(steps)}".replace("\0", "\\0")),
        content,
        member.size,
        location=parent.location and parent.location + os.sep + place,
        charset=member.charset,
        media_suffix=member.media_suffix,
    )


def _steps(name: str) -> list[str]:
    """A member's name as steps that stay inside its archive, whatever `..` or leading slash it has."""
    return posixpath.normpath("/" + name.replace("\\", "/").lstrip("/"))[1:].split("/") if name else [""]
