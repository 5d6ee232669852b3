"""What a load is given (files, folders, globs, bytes, streams), as things that can be opened."""

import glob
import gzip
import io
import os
import re
import stat
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import IO, TypeAlias, cast

from sgmlstore.errors import ReadError
from sgmlstore.readers.suffixes import suffix_of

Target: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | IO[str]

BLOCK_BYTES = 1 << 16
_GZIP_MAGIC = b"\x1f\x8b"
_URL = re.compile(r"(?:https?|ftp)://", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Source:
    """One input. It can be opened any number of times, and pickled unless it came from a stream."""

    name: str
    path: Path | None = None
    content: bytes | IO[bytes] = b""  # bytes as given, or the temporary copy of a stream
    encoding: str | None = None  # known where the stream gave text

    @property
    def suffix(self) -> str:
        """The file name's ending in lower case, `.gz` aside."""
        return suffix_of(str(self.path or self.name))

    @property
    def folder(self) -> Path | None:
        return self.path.parent if self.path else None

    def blocks(self) -> Iterator[bytes]:
        """The bytes with gzip undone, a block at a time. What keeps them from being read is a ReadError."""
        try:
            with self._open() as file:
                read = file.read
                block = read(BLOCK_BYTES)
                if block.startswith(_GZIP_MAGIC):
                    file.seek(0)
                    read = gzip.open(file).read  # noqa: SIM115 - it holds nothing but the file
                    block = read(BLOCK_BYTES)
                while block:
                    yield block
                    block = read(BLOCK_BYTES)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ReadError(f"the gzip data is damaged or cut short ({error})", self.name) from None
        except OSError as error:
            is_renamed = self.path and _printable(str(self.path)) != self.name
            where = f": {_printable(str(self.path))}" if is_renamed else ""
            raise ReadError((error.strerror or str(error)) + where, self.name) from None

    def _open(self) -> IO[bytes]:
        if self.path:
            return io.FileIO(self.path)
        return io.BytesIO(self.content) if isinstance(self.content, bytes) else io.FileIO(self.content.name)


def find_sources(
    targets: Target | Iterable[Target], name: str | None = None, passed_over: list[str] | None = None
) -> Iterator[Source]:
    """Every input that the targets stand for, each once.

    Files in folders that are no documents are added to `passed_over`. A path that does not exist is
    given all the same: it fails when it is read, so that it does not keep the others from loading.
    """
    sources = _all_sources(targets, name, [] if passed_over is None else passed_over)
    if name is None:
        yield from sources
        return
    first = next(sources, None)
    if next(sources, None):
        raise ReadError(f"the name {name!r} can be given to one file only, and there are several")
    if first:
        yield first


def _all_sources(
    targets: Target | Iterable[Target], name: str | None, passed_over: list[str]
) -> Iterator[Source]:
    from sgmlstore.readers.screening import is_document  # a load's workers do without it

    is_single = isinstance(targets, str | os.PathLike | bytes | bytearray | memoryview) or hasattr(
        targets, "read"
    )
    seen: set[str] = set()
    for target in cast(Iterable[Target], [targets] if is_single else targets):
        if not isinstance(target, str | os.PathLike):
            yield _from_memory(target, name)
            continue
        location = os.path.expanduser(target)
        if "\0" in location or (location.lstrip().startswith("<") and not os.path.lexists(location)):
            raise ReadError(f"{location[:60]!r} is no path; give content as bytes")
        if _URL.match(location) and not os.path.lexists(location):
            raise ReadError("nothing is fetched from a network; download it, and load the file", location)
        if _is_pipe(location):  # such as <(command) in a shell: it can be read only once
            with open(location, "rb") as pipe:
                yield _from_memory(pipe, name or location)
            continue
        asked_suffix = "" if os.path.isdir(location) else os.path.splitext(location)[1]  # as by *.svg
        for path, in_folder in _files(location, passed_over):
            if path in seen:
                continue
            seen.add(path)
            source = Source(name or _printable(path), Path(path))
            is_asked_for = asked_suffix and path.endswith(asked_suffix)
            if not in_folder or is_asked_for or is_document(path, source.blocks):
                yield source
            else:
                passed_over.append(source.name)


def _from_memory(target: bytes | bytearray | memoryview | IO[bytes] | IO[str], name: str | None) -> Source:
    if not isinstance(target, bytes | bytearray | memoryview) and not hasattr(target, "read"):
        raise ReadError(f"a path, bytes or a file object can be loaded, not {type(target).__name__}")
    if not name:
        raise ReadError("bytes and streams need a name to be stored under: give --name, or name= in Python")
    if isinstance(target, bytes | bytearray | memoryview):
        return Source(name, content=bytes(target))
    import tempfile

    copy = tempfile.NamedTemporaryFile(prefix="sgmlstore-")  # noqa: SIM115 - removed with its Source
    is_text = False
    while block := target.read(BLOCK_BYTES):
        is_text = isinstance(block, str)
        copy.write(block.encode("utf-8", "surrogatepass") if isinstance(block, str) else block)
    copy.flush()
    return Source(name, content=copy, encoding="utf-8" if is_text else None)


def _is_pipe(path: str) -> bool:
    return os.path.exists(path) and stat.S_ISFIFO(os.stat(path).st_mode)


def _files(target: str, passed_over: list[str]) -> Iterator[tuple[str, bool]]:
    """The resolved paths that a target stands for, each with whether it was found rather than named."""
    matches = [] if os.path.lexists(target) else sorted(glob.glob(target, recursive=True), key=_steps)
    real_folder = cache(os.path.realpath)
    for match in matches or [target]:
        path = _real_path(match, real_folder)
        if os.path.isdir(path):
            yield from ((file, True) for file in _walk(path, passed_over, real_folder))
        else:
            yield path, bool(matches)


def _steps(path: str) -> list[str]:
    return path.split(os.sep)


def _real_path(path: str, real_folder: Callable[[str], str]) -> str:
    """As os.path.realpath, without looking at every folder above the file again."""
    if os.path.islink(path):
        path = os.path.join(os.path.dirname(path), os.readlink(path))
    folder, last = os.path.split(path)
    if last in ("", ".", "..") or os.path.islink(path):
        return os.path.realpath(path)
    return os.path.join(real_folder(folder), last)


def _walk(folder: str, passed_over: list[str], real_folder: Callable[[str], str]) -> Iterator[str]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        yield folder  # reading it fails in the same way, and is reported like any bad file
        return
    for entry in entries:
        if entry.name.startswith("."):
            passed_over.append(_printable(entry.path))
        elif entry.is_dir(follow_symlinks=False):
            yield from _walk(entry.path, passed_over, real_folder)
        elif entry.is_file(follow_symlinks=False):
            yield entry.path
        elif os.path.isfile(entry.path):  # unlike the entry, it raises nothing for a link that leads nowhere
            yield _real_path(entry.path, real_folder)
        else:
            passed_over.append(_printable(entry.path))


def _printable(path: str) -> str:
    """A path as a name that databases accept, even if its bytes are no UTF-8."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")
