"""Whether a file would be read as it was before.

That depends on its bytes, on those of every file that reading it looked for, on the load's options, and
on the version of the readers. Modification times play no part.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from hashlib import sha256
from secrets import token_hex
from time import time_ns
from typing import NamedTuple

from sgmlstore.errors import ReadError
from sgmlstore.readers.options import CATALOG_VARIABLES, READER_VERSION, Findings, ReadOptions
from sgmlstore.sources.mounts import Mounts
from sgmlstore.sources.source import Source, system_path
from sgmlstore.sources.suffixes import HTML_SUFFIXES, SGML_SUFFIXES, XML_SUFFIXES

_DIGEST_LENGTH = 32


class Fingerprint(NamedTuple):
    """Stored as a JSON array. Format 1 stored only the first three fields."""

    digest: str  # of all that decides how the file is read
    whole: list[str]  # the paths of the other files that were read whole, or looked for
    excerpted: list[str]  # those that were used only in part, or as plain text
    content: str = ""  # the digest of the file's own bytes, by which it is known under another name
    pulled_in: tuple[int, ...] = ()  # the positions in `dependencies` of the entities, includes and DTDs
    mount_point: str = ""  # of the file's disk, so that it is not pruned while that is unmounted

    @classmethod
    def parse(cls, stored: str) -> Fingerprint:
        return cls(*json.loads(stored))

    @property
    def dependencies(self) -> list[str]:
        return self.whole + self.excerpted

    @property
    def pulled_in_paths(self) -> list[str]:
        dependencies = self.dependencies
        return [dependencies[position] for position in self.pulled_in]

    def __str__(self) -> str:
        return json.dumps(self, separators=(",", ":"))


def content_digest(source: Source) -> str:
    return source.digest()[:_DIGEST_LENGTH]


class Fingerprints:
    """Makes the fingerprints of one load, hashing a DTD that many files share only once."""

    def __init__(self, options: ReadOptions, roles: Mapping[str, str] | None = None) -> None:
        folders = [os.path.realpath(path) for path in (*options.catalogs, *options.allow)]
        catalogs = [os.environ.get(variable) for variable in CATALOG_VARIABLES]
        self._settings = repr((READER_VERSION, options, folders, catalogs, sorted((roles or {}).items())))
        self._digests: dict[tuple[str, bool], str] = {}
        self._began = time_ns()
        self._mounts = Mounts()

    def make(self, source: Source, findings: Findings) -> str:
        """The fingerprint of a snapshot that has been read to its end."""
        excerpted = sorted(findings.excerpted)
        whole = sorted((findings.dependencies | findings.pulled_in) - findings.excerpted)
        paths, content = whole + excerpted, content_digest(source)
        pulled_in = tuple(number for number, path in enumerate(paths) if path in findings.pulled_in)
        digest = self._digest(source, content, paths)
        return str(Fingerprint(digest, whole, excerpted, content, pulled_in, self._mount_point(source)))

    def matches(self, source: Source, content: str, stored: Fingerprint) -> bool:
        """Whether a source with this content digest would be read as the stored one was."""
        return content == stored.content and stored.digest == self._digest(
            source, content, stored.dependencies
        )

    def moved(self, stored: Fingerprint, old_folder: str, source: Source) -> Fingerprint:
        """The fingerprint of a file that has moved, if the files that it refers to have moved with it."""

        def follow(path: str) -> str:
            new = os.path.normpath(os.path.join(source.folder or "", os.path.relpath(path, old_folder)))
            # A file elsewhere that has no counterpart was found through a catalog or an absolute path.
            return new if path.startswith(os.path.join(old_folder, "")) or source.find(new) else path

        return stored._replace(
            whole=[*map(follow, stored.whole)],
            excerpted=[*map(follow, stored.excerpted)],
            mount_point=self._mount_point(source),
        )

    def _mount_point(self, source: Source) -> str:
        return self._mounts.mount_point(system_path(source.location)) if source.location else ""

    def _digest(self, source: Source, content: str, dependencies: Iterable[str]) -> str:
        others = [self._dependency_digest(source, path) for path in dependencies]
        # The kind of suffix may choose the syntax.
        suffix = source.suffix
        kind = [suffix in suffixes for suffixes in (XML_SUFFIXES, HTML_SUFFIXES, SGML_SUFFIXES)]
        parts = self._settings, kind, source.encoding, source.charset, content, others
        return sha256(ascii(parts).encode()).hexdigest()[:_DIGEST_LENGTH]

    def _dependency_digest(self, source: Source, path: str) -> str:
        # A path inside an archive leads somewhere only for that archive's own members.
        key = path, bool(source.archive and path.startswith(source.archive.path))
        if key not in self._digests:
            self._digests[key] = ""
            with suppress(ReadError, OSError):
                if file := source.find(path):
                    self._digests[key] = content_digest(file)
                    # It is hashed after it was read. If it changed in between, nothing may match this.
                    if file.content is None and self._began <= os.stat(path).st_ctime_ns <= time_ns():
                        self._digests[key] = token_hex()
        return self._digests[key]
