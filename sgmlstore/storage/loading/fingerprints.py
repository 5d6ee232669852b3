"""Whether a file is as it was: its bytes, those of every file that reading it touched, and the options."""

import json
import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from secrets import token_hex
from time import time_ns

from sgmlstore.errors import ReadError
from sgmlstore.readers.events import ReadOptions
from sgmlstore.readers.sources import Source


def content_digest(source: Source) -> str:
    digest = sha256()
    for block in source.blocks():
        digest.update(block)
    return digest.hexdigest()


def parts_of(fingerprint: str) -> list[str]:
    """The other files that were taken in whole."""
    parts: list[str] = json.loads(fingerprint)[1]
    return parts


class Fingerprints:
    """Makes those of one load, reading a DTD that many files share only once.

    A fingerprint is a JSON array: a digest, the files that were taken in whole, and those taken in part.
    """

    def __init__(self, options: ReadOptions) -> None:
        folders = [os.path.realpath(path) for path in (*options.catalogs, *options.allow)]
        self._settings = repr((options, folders, os.environ.get("SGML_CATALOG_FILES")))
        self._digests: dict[str, str] = {}
        self._began = time_ns()

    def make(self, source: Source, content: str, dependencies: set[str], excerpted: set[str]) -> str:
        paths = sorted(dependencies | excerpted)
        # The suffix may choose the syntax, and a text stream's encoding is known.
        parts = (
            self._settings,
            source.suffix,
            source.encoding,
            content,
            [self._digest(path) for path in paths],
        )
        digest = sha256(ascii(parts).encode()).hexdigest()[:32]
        return json.dumps(
            [digest, sorted(dependencies - excerpted), sorted(excerpted)], separators=(",", ":")
        )

    def is_unchanged(self, source: Source, fingerprint: str) -> bool:
        _, whole, excerpted = json.loads(fingerprint)
        try:
            return fingerprint == self.make(source, content_digest(source), set(whole), set(excerpted))
        except ReadError:
            return False

    def _digest(self, path: str) -> str:
        if path not in self._digests:
            self._digests[path] = ""
            with suppress(ReadError, OSError):
                if os.path.isfile(path):
                    self._digests[path] = content_digest(Source(path, Path(path)))
                    # It is hashed after it was read. If it changed in between, nothing may match this.
                    if self._began <= os.stat(path).st_ctime_ns <= time_ns():
                        self._digests[path] = token_hex()
        return self._digests[path]
