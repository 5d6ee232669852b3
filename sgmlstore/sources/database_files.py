"""Opening files without disturbing SQLite.

When a process closes any descriptor of a file, POSIX drops all the locks that the process holds on that
file. SQLite does not notice, and other processes may then overwrite its commits. So a database that this
process has open must never be opened a second time, even to see what kind of file it is.
"""

import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress

from sgmlstore.errors import ReadError

_HEADER = b"SQLite format 3\0"
# A database, one whose first page is not yet written, and the shared memory of a write-ahead log.
_LOCKED_FILE_HEADERS = (_HEADER, bytes(len(_HEADER)), (3_007_000).to_bytes(4, sys.byteorder))
_COMPANION_ENDINGS = ("-wal", "-shm", "-journal")
_DATABASE_SUFFIXES = (".db", ".db3", ".sqlite", ".sqlite3")
# Those files are made of whole pages, so nearly all other files are cleared by their size alone.
_SMALLEST_PAGE, _USUAL_PAGE = 512, 4096


class IsDatabase(ReadError):
    """A file belongs to a SQLite database."""


def open_unless_database(path: str) -> io.RawIOBase | io.BytesIO:
    """Opens a file to read it. Every file that a load reads is opened here."""
    refusal = IsDatabase("it is a file of a SQLite database, and is not read")
    status = os.stat(path)
    if path.endswith(_COMPANION_ENDINGS) and _is_made_of_pages(path.rpartition("-")[0]):
        raise refusal
    if not stat.S_ISREG(status.st_mode) or status.st_size % _SMALLEST_PAGE:
        return io.FileIO(path)
    if status.st_size == 0:
        return io.BytesIO()  # a new database is empty, and can be locked already
    if _looks_like_database(path, status) or any(map(_is_locked_kind, _descriptors_of(status))):
        raise refusal
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    if os.read(descriptor, len(_HEADER)) != _HEADER:
        os.lseek(descriptor, 0, os.SEEK_SET)
        return io.FileIO(descriptor)
    # If another thread has connected to it meanwhile, the descriptor has to stay open.
    if set(_descriptors_of(status)) <= {descriptor}:
        os.close(descriptor)
    raise refusal


def _is_made_of_pages(path: str) -> bool:
    return os.path.isfile(path) and os.path.getsize(path) % _SMALLEST_PAGE == 0


def _looks_like_database(path: str, status: os.stat_result) -> bool:
    if status.st_size % _USUAL_PAGE == 0 and path.lower().endswith(_DATABASE_SUFFIXES):
        return True
    return any(os.path.exists(path + ending) for ending in _COMPANION_ENDINGS)


def _descriptors_of(status: os.stat_result) -> Iterator[int]:
    """The descriptors through which this process has a file open. Windows lists none, and needs none."""
    for folder in ("/proc/self/fd", "/dev/fd"):
        if os.path.isdir(folder):
            for descriptor in map(int, os.listdir(folder)):
                with suppress(OSError):  # it was closed after it was listed
                    if os.path.samestat(os.fstat(descriptor), status):
                        yield descriptor
            return


def _is_locked_kind(descriptor: int) -> bool:
    """Looks through the existing descriptor, which neither moves its position nor touches its locks."""
    try:
        return os.pread(descriptor, len(_HEADER), 0).startswith(_LOCKED_FILE_HEADERS)
    except OSError:
        return False
