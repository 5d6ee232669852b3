"""Which files a document may make a reader open."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from sgmlstore.errors import ReadError

_SYSTEM_LITERAL = re.compile(
    rb"""(?:SYSTEM|PUBLIC\s*(?:"[^"]{0,999}"|'[^']{0,999}'))\s*["']([^"'\0]{1,999})["']""", re.IGNORECASE
)


class OutOfReach(ReadError):
    """A document names a file that it may not read."""


class Reach:
    """The document's folder, the folders that the user allows, and catalogued files with their modules."""

    def __init__(self, folder: Path | None, allow: Iterable[str] = ()) -> None:
        self._folders = [real_path(Path(each)) for each in (folder, *allow) if each is not None]
        self._catalogued: set[Path] = set()
        self._modules: set[Path] = set()

    def admit(self, path: Path) -> Path:
        """Take in a file that a trusted catalog names, and give its real path."""
        real = real_path(path)
        if real not in self._catalogued and os.path.isfile(real):
            self._catalogued.add(real)
            self._modules |= _modules_of(path, file_stamp(path))
        return real

    def is_catalogued(self, path: Path) -> bool:
        return path in self._catalogued

    def check(self, path: Path) -> Path:
        """The real path of a file that may be read. The answer does not tell whether others exist."""
        real = real_path(path)
        # Only the modules that a catalogued file spells out share its trust, not its whole folder.
        if real in self._modules:
            return self.admit(path)
        for folder in self._folders:
            if real.is_relative_to(folder) and not _is_hidden(real.relative_to(folder)):
                return real
        raise OutOfReach(
            f"{path} is hidden or outside the document's folder, and is not read; "
            "allow its folder with --allow"
        )


def real_path(path: Path) -> Path:
    """The path with its links resolved. Unlike Path.resolve, a loop of links is no exception."""
    return Path(os.path.realpath(path))


def file_stamp(path: Path) -> tuple[int, int, int]:
    """What changes when a file does; the key of caches of what was read from it."""
    status = path.stat()
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size


def _is_hidden(path: Path) -> bool:
    return any(part.startswith(".") for part in path.parts)


@lru_cache(maxsize=512)
def _modules_of(file: Path, stamp: object) -> frozenset[Path]:
    names = {os.fsdecode(name).removeprefix("file://") for name in _SYSTEM_LITERAL.findall(file.read_bytes())}
    folders = {file.parent, real_path(file).parent}
    return frozenset(real_path(folder / name) for name in names for folder in folders)
