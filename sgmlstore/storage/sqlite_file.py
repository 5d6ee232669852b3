"""Opening a SQLite file of our own: never creating it by accident, and reading it where we cannot write."""

from __future__ import annotations

import os
import sqlite3
from pathlib import Path

from sgmlstore.errors import StoreError

PRAGMAS = (
    "synchronous = FULL",
    "fullfsync = ON",
    "cache_size = -32000",
    "mmap_size = 68719476736",
    "journal_size_limit = 16777216",
)
_SMALLEST_DATABASE = 512


class FileConnection(sqlite3.Connection):
    """A connection that knows its file.

    A reader of a WAL database has to create two files beside it. Where it cannot, or where they would be
    left behind for the owner to trip over, the file is opened as immutable, without locks. What is read
    then counts only if nobody wrote to the file meanwhile.
    """

    def __init__(self, path: Path, read_only: bool) -> None:
        self._path = path
        self._log = Path(f"{path}-wal")
        self._opened = path.stat()
        # SQLite would take a file of one byte for an empty database, and overwrite it.
        if 0 < self._opened.st_size < _SMALLEST_DATABASE:
            raise StoreError(f"{path} is not a store: file is not a database")
        effective = os.access in os.supports_effective_ids
        writable = all(os.access(each, os.W_OK, effective_ids=effective) for each in (path, path.parent))
        self.immutable = not writable and not self._log.exists() and not Path(f"{path}-journal").exists()
        mode = "immutable=1" if self.immutable else "mode=ro" if read_only else "mode=rw"
        super().__init__(f"{path.as_uri()}?{mode}", uri=True, check_same_thread=False, cached_statements=512)

    def is_current(self) -> bool:
        """Whether the path still leads to what this connection sees."""
        if not self._path.exists() or not os.path.samestat(self._opened, self._path.stat()):
            return False
        return not self.immutable or (self._is_unchanged() and not self._log.exists())

    def _is_unchanged(self) -> bool:
        now = self._path.stat()
        return (now.st_mtime_ns, now.st_size) == (self._opened.st_mtime_ns, self._opened.st_size)

    def require_unchanged(self) -> None:
        if not self._is_unchanged():
            raise StoreError(f"{self._path} was changed while it was being read without locks; try again")


def create_file(path: Path) -> None:
    # SQLite does it: closing a descriptor of ours would drop the locks that other threads hold on the file.
    if not path.parent.is_dir():
        raise StoreError(f"cannot create {path}: there is no folder {path.parent}")
    sqlite3.connect(path).close()
