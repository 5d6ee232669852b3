"""Comparing what a load found with what is stored: which files are unchanged, renamed or gone."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from sgmlstore.errors import ReadError
from sgmlstore.sources.listing import Listing
from sgmlstore.sources.mounts import Mounts
from sgmlstore.sources.source import Source, system_path
from sgmlstore.storage.database import Database, NoStore
from sgmlstore.storage.documents.lookup import sources_under
from sgmlstore.storage.documents.metadata import read_metadata
from sgmlstore.storage.loading.fingerprints import Fingerprint, Fingerprints, content_digest
from sgmlstore.storage.loading.stored_sources import StoredSource, read_sources


class Rename(NamedTuple):
    """A stored source that was found under another name, or a crawled page that was found in another file."""

    old: StoredSource
    new: StoredSource


@dataclass(slots=True)
class LoadPlan:
    """What a load has to do with each file. The keys are the names of sources."""

    has_store: bool = True
    stored: dict[str, StoredSource] = field(
        default_factory=dict
    )  # the stored sources that the load also found
    metadata: dict[str, dict[str, str]] = field(default_factory=dict)
    unchanged: dict[str, Fingerprint] = field(default_factory=dict)  # these need no reading, at most a rename
    renames: dict[str, Rename] = field(default_factory=dict)  # by the new name
    vanished: dict[str, StoredSource] = field(default_factory=dict)
    prunable: set[str] = field(default_factory=set)  # those of them that cannot be on an unmounted disk

    def forget(self, name: str) -> None:
        """Treats a source as one that has to be read."""
        self.renames.pop(name, None)
        self.unchanged.pop(name, None)

    def old_fingerprints(self, names: Iterable[str]) -> dict[str, Fingerprint]:
        """Those of the stored versions, which stay in the store if the new ones cannot be read."""
        stored = self.stored | {name: move.new for name, move in self.renames.items()}
        return {name: stored[name].fingerprint for name in names if name in stored}

    def stored_name(self, name: str) -> str:
        return self.renames[name].old.name if name in self.renames else name


def compare(
    database: Database, listing: Listing, fingerprints: Fingerprints, with_metadata: bool
) -> LoadPlan:
    result = _read_stored(database, listing, with_metadata)
    mounts = Mounts()
    for name, old in result.vanished.items():
        if mounts.may_be_unmounted(system_path(old.location or name), old.fingerprint.mount_point):
            result.prunable.discard(name)
    renames = _RenameFinder(result.vanished.values())
    for name, source in listing.sources.items():
        stored = result.stored.get(name)
        if not stored and not renames.has_candidates:
            continue
        try:
            content = content_digest(source)
        except ReadError:
            continue  # reading it will report why
        if stored and stored.fingerprint.content == content:
            old, fingerprint = stored, stored.fingerprint
        elif source.location == name and (gone := renames.take(source, content)):
            old = result.vanished.pop(gone.name)
            fingerprint = fingerprints.moved(old.fingerprint, os.path.dirname(old.name), source)
        else:
            continue
        if (old.name, old.location) != (name, source.location):
            result.renames[name] = Rename(old, StoredSource(name, source.location, fingerprint))
        if fingerprints.matches(source, content, fingerprint):
            result.unchanged[name] = fingerprint
    return result


def _read_stored(database: Database, listing: Listing, with_metadata: bool) -> LoadPlan:
    result = LoadPlan()
    try:
        with database.read() as session:
            result.stored = read_sources(session, listing.sources)
            gone = set()
            for place in listing.scanned:
                for name, location in sources_under(session, place.prefix):
                    is_absent = name not in listing.sources
                    if is_absent and location and place.contains(location) and listing.has_gone(location):
                        gone.add(name)
                        if place.has_documents:
                            result.prunable.add(name)
            if gone:
                result.vanished = dict(sorted(read_sources(session, gone).items()))
            if with_metadata:
                result.metadata = read_metadata(session, [*result.stored, *gone])
    except NoStore:
        result.has_store = False
    return result


class _RenameFinder:
    """Pairs new files with vanished ones of the same content, preferring one of the same file name."""

    def __init__(self, vanished: Iterable[StoredSource]) -> None:
        self._by_content: dict[str, dict[str, list[StoredSource]]] = {}
        for old in vanished:
            if old.location == old.name:  # a crawled page is not a file
                same = self._by_content.setdefault(old.fingerprint.content, {})
                same.setdefault(os.path.basename(old.name), []).append(old)
        for same in self._by_content.values():
            for olds in same.values():
                olds.reverse()  # they are taken from the end
        self.has_candidates = bool(self._by_content)

    def take(self, source: Source, content: str) -> StoredSource | None:
        if not (same := self._by_content.get(content)):
            return None
        file_name = os.path.basename(source.name)
        file_name = file_name if file_name in same else next(iter(same))
        old = same[file_name].pop()
        if not same[file_name]:
            del same[file_name]
        return old
