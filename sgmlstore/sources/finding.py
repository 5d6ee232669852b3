"""From what a load is given (files, folders, globs, archives, bytes, streams) to a listing of sources."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import IO, TypeAlias

from sgmlstore.errors import ReadError
from sgmlstore.sources.archives import ArchiveLister, classify
from sgmlstore.sources.folders import Resolver, Walker
from sgmlstore.sources.globs import is_glob, split_glob
from sgmlstore.sources.listing import NO_DOCUMENT, Listing, ScannedPlace
from sgmlstore.sources.source import Source, printable
from sgmlstore.sources.streams import BLOCK_BYTES, peek

Stream: TypeAlias = IO[bytes] | IO[str]
Target: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | Stream

_URL = re.compile(r"(?:https?|ftp)://", re.IGNORECASE)
# A longer stream goes to a temporary file.
_STREAM_BYTES_HELD = 1 << 20


def find_sources(targets: Iterable[Target], name: str | None = None, allow: Iterable[str] = ()) -> Listing:
    """Every input that the targets stand for, each once.

    A path that does not exist is listed all the same. It fails when it is read, so that it does not keep
    the others from loading. `allow` names more folders that links may lead to.
    """
    finder = _Finder(name, tuple(allow))
    for target in targets:
        if isinstance(target, str | os.PathLike):
            finder.add_path(os.path.expanduser(target))
        else:
            finder.add_content(target, name)
    return finder.listing


class _Finder:
    def __init__(self, name: str | None, allow: tuple[str, ...]) -> None:
        self.listing = Listing()
        self._name, self._allow = name, allow
        self._is_loaded: dict[str, bool] = {}  # for each path that has been seen
        self._inputs = 0
        self._resolver = Resolver()

    def add_path(self, target: str) -> None:
        if "\0" in target or (target.lstrip().startswith("<") and not os.path.lexists(target)):
            raise ReadError(f"{target[:60]!r} is no path; give content as bytes")
        kind = _kind_of_file(target)
        if kind == stat.S_IFDIR:
            folder = os.path.realpath(target)
            found = self._add_files(self._walker(folder).walk(folder))
            self.listing.scanned.append(ScannedPlace(_as_prefix(folder), found))
        elif kind == stat.S_IFIFO:  # such as <(command) in a shell, which can be read only once
            with open(target, "rb") as pipe:
                self.add_content(pipe, self._name or target)
        elif kind or os.path.lexists(target):
            self._add_file(self._resolver.real_path(target), is_named=True)
        elif _URL.match(target):
            raise ReadError("nothing is fetched from a network; download it, and load the file", target)
        elif not (is_glob(target) and self._add_glob(target)) and not self._add_members(target):
            self._add_file(os.path.realpath(target), is_named=True)

    def add_content(self, target: bytes | bytearray | memoryview | Stream, name: str | None) -> None:
        is_bytes = isinstance(target, bytes | bytearray | memoryview)
        if not is_bytes and not hasattr(target, "read"):
            raise ReadError(f"a path, bytes or a file object can be loaded, not {type(target).__name__}")
        if not name:
            raise ReadError(
                "bytes and streams need a name to be stored under: give --name, or name= in Python"
            )
        if isinstance(target, bytes | bytearray | memoryview):
            self._add(Source.of_bytes(name, bytes(target)), is_named=True)
        else:
            self._add(self._copy_of(target, name), is_named=True)

    def _add_glob(self, target: str) -> bool:
        """Whether anything matched."""
        folder, pattern = split_glob(target)
        folder, passed_over = os.path.realpath(folder), len(self.listing.passed_over)
        if not os.path.isdir(folder):
            return False
        paths = list(self._walker(folder).matches(pattern))
        # A glob for one kind of file, such as *.svg, names each of them.
        found = self._add_files(paths, os.path.splitext(pattern)[1])
        self.listing.scanned.append(ScannedPlace(_as_prefix(folder), found, pattern))
        return bool(paths) or len(self.listing.passed_over) > passed_over

    def _add_members(self, target: str) -> bool:
        """For a path or a glob that goes on inside archives. Whether anything was found there."""
        for outer in map(str, PurePath(target).parents):
            if paths := self._files_at(outer):
                break
        else:
            return False
        found = False
        for source in map(Source.of_file, paths):
            if not isinstance(kind := classify(source, is_named=True), bool):
                wanted = str(PurePath(target).relative_to(outer))
                found |= ArchiveLister(self._named(source), self.listing, wanted).list_members(kind)
        return found

    def _files_at(self, path: str) -> list[str]:
        if os.path.isfile(path):
            return [os.path.realpath(path)]
        if not is_glob(path):
            return []
        folder, pattern = split_glob(path)
        return list(Walker(folder, self._allow, {}).matches(pattern, into_folders=False))

    def _add_files(self, paths: Iterable[str], named_suffix: str = "") -> bool:
        """Whether any of them is a document or an archive."""
        found = False
        for path in paths:
            found |= self._add_file(path, is_named=bool(named_suffix) and path.endswith(named_suffix))
        return found

    def _add_file(self, path: str, is_named: bool) -> bool:
        was_loaded = self._is_loaded.get(path)
        if was_loaded is None or (is_named and not was_loaded):
            self._is_loaded[path] = self._add(Source.of_file(path), is_named)
        return self._is_loaded[path]

    def _add(self, source: Source, is_named: bool) -> bool:
        kind = classify(source, is_named)
        if kind is False:
            self.listing.passed_over[source.name] = NO_DOCUMENT
            return False
        if kind is True:
            self.listing.add(self._named(source))
        else:
            ArchiveLister(self._named(source), self.listing).list_members(kind)
        return True

    def _named(self, source: Source) -> Source:
        if not self._name:
            return source
        self._inputs += 1
        if self._inputs > 1:
            raise ReadError(f"the name {self._name!r} can be given to one file only, and there are several")
        return source._replace(name=self._name, location=None)

    def _walker(self, folder: str) -> Walker:
        return Walker(folder, self._allow, self.listing.passed_over)

    def _copy_of(self, stream: Stream, name: str) -> Source:
        encoding = None

        def read() -> Iterator[bytes]:
            nonlocal encoding
            try:
                while chunk := stream.read(BLOCK_BYTES):
                    if isinstance(chunk, str):
                        encoding, chunk = "utf-8", chunk.encode("utf-8", "surrogatepass")
                    yield chunk
            except (OSError, UnicodeError) as error:
                raise ReadError(f"the stream cannot be read ({error})", name) from error

        head, chunks = peek(read(), _STREAM_BYTES_HELD)
        if len(head) < _STREAM_BYTES_HELD:
            return Source.of_bytes(name, head)._replace(encoding=encoding)
        copy = self.listing.temporary_file().append(chunks)
        return Source(name, content=copy, stored_size=copy.size or 0, encoding=encoding)


def _as_prefix(folder: str) -> str:
    return printable(os.path.join(folder, ""))


def _kind_of_file(path: str) -> int | None:
    try:
        return stat.S_IFMT(os.stat(path).st_mode)
    except (OSError, ValueError):
        return None
