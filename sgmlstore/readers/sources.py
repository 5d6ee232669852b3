"""What a load is given (files, folders, globs, bytes, streams), as things that can be opened."""

import glob
import gzip
import io
import os
import re
import stat
import tempfile
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import IO, BinaryIO, TypeAlias, cast

from sgmlstore.errors import ReadError

Target: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | IO[str]

BLOCK_BYTES = 1 << 16
_GZIP_MAGIC = b"\x1f\x8b"

XML_SUFFIXES = frozenset({".xml", ".xhtml", ".xht", ".xsl", ".xslt", ".xsd", ".svg", ".rss", ".atom", ".rdf"})
HTML_SUFFIXES = frozenset({".html", ".htm", ".shtml"})
SGML_SUFFIXES = frozenset({".sgml", ".sgm"})
_DOCUMENT_SUFFIXES = (XML_SUFFIXES | HTML_SUFFIXES | SGML_SUFFIXES) - {".svg", ".xsl", ".xslt", ".xsd"}
# These may well hold tags, but they serve documents and are none themselves.
_AUXILIARY = re.compile(
    r"\.(dtd|ent|mod|dcl|decl?|cat|soc|dsl|xslt?|xsd|rng|svgz?|css|m?js|jsx|tsx?|json|md|rst|py|pl|sh|[ch]|pot?)"
)
# A line that starts with a tag or a declaration. Mail addresses and URLs in angle brackets are no tags.
_MARKUP_LINE = re.compile(r"^[ \t]*<(?:[!?]|[^\W\d][\w.:-]*(?:\s|/?>))", re.MULTILINE)
# What OFX, EDGAR and mail put above their markup: fields, their continuations, and an envelope's line.
_HEADER = re.compile(r"(?:\s*+(?:[\w-]++:|-----)[^\n]*+(?:\n[ \t]++\S[^\n]*+)*+)*+\s*+")
_TOP_NAME = re.compile(r"<(?:!doctype\s++)?([^\W\d][\w.:-]*+)", re.IGNORECASE)
# The start of a DTD's module or an entity set.
_DECLARATIONS = re.compile(r"(?:\s++|<\?[^>]*+>)*+<!(?:entity|element|attlist|notation)\s", re.IGNORECASE)
_COMMENT = re.compile(r"<!--(?:[^-]++|-(?!->))*+-->")
_CUT_TAG = re.compile(r"\s*+(?:<[\w.:-]*+)?")  # all that is left where long comments fill the start
_URL = re.compile(r"(?:https?|ftp)://", re.IGNORECASE)
_BYTES_LOOKED_AT = 8192


@dataclass(frozen=True, slots=True)
class Source:
    """One input. It can be opened any number of times, and pickled unless it came from a stream."""

    name: str
    path: Path | None = None
    in_folder: bool = False  # found by walking a folder or by a glob, not named by the user
    content: bytes | IO[bytes] = b""  # bytes as given, or the temporary copy of a stream
    encoding: str | None = None  # known where the stream gave text

    @property
    def suffix(self) -> str:
        """The file name's ending in lower case, `.gz` aside."""
        return _suffix(str(self.path or self.name))

    @property
    def folder(self) -> Path | None:
        return self.path.parent if self.path else None

    def open(self) -> BinaryIO:
        """The bytes from their start, with gzip undone."""
        location = self.path or (None if isinstance(self.content, bytes) else self.content.name)
        if location is None:
            assert isinstance(self.content, bytes)
            stream = io.BytesIO(self.content)
            return cast(BinaryIO, gzip.open(stream)) if self.content.startswith(_GZIP_MAGIC) else stream
        file = io.BufferedReader(io.FileIO(location))
        if not file.peek(2).startswith(_GZIP_MAGIC):
            return file
        file.close()
        return cast(BinaryIO, gzip.open(location))

    def blocks(self) -> Iterator[bytes]:
        """The bytes, a block at a time. Whatever keeps them from being read is a ReadError."""
        try:
            with self.open() as file:
                while block := file.read(BLOCK_BYTES):
                    yield block
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ReadError(f"the gzip data is damaged or cut short ({error})", self.name) from None
        except OSError as error:
            is_renamed = self.path and _printable(str(self.path)) != self.name
            where = f": {_printable(str(self.path))}" if is_renamed else ""
            raise ReadError((error.strerror or str(error)) + where, self.name) from None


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
            source = Source(name or _printable(path), Path(path), in_folder)
            is_asked_for = asked_suffix and path.endswith(asked_suffix)
            if not in_folder or is_asked_for or _is_document(source):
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
        folder, last = os.path.split(match)
        is_plain = last not in ("", ".", "..") and not os.path.islink(match)
        path = os.path.join(real_folder(folder), last) if is_plain else os.path.realpath(match)
        if os.path.isdir(path):
            yield from ((file, True) for file in _walk(path, passed_over))
        else:
            yield path, bool(matches)


def _steps(path: str) -> list[str]:
    return path.split(os.sep)


def _walk(folder: str, passed_over: list[str]) -> Iterator[str]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        yield folder  # reading it fails in the same way, and is reported like any bad file
        return
    for entry in entries:
        if entry.name.startswith("."):
            passed_over.append(_printable(entry.path))
        elif entry.is_dir(follow_symlinks=False):
            yield from _walk(entry.path, passed_over)
        elif entry.is_file():
            yield os.path.realpath(entry.path) if entry.is_symlink() else entry.path
        else:
            passed_over.append(_printable(entry.path))


def _is_document(source: Source) -> bool:
    suffix = source.suffix
    if suffix in _DOCUMENT_SUFFIXES:
        return True
    if _AUXILIARY.fullmatch(suffix) or source.name.endswith("~"):
        return False
    try:
        return _begins_with_tag(source) or _holds_a_document(source)
    except (OSError, ReadError):
        return True  # to be reported when it is read


def _holds_a_document(source: Source) -> bool:
    start = next(source.blocks(), b"")[:_BYTES_LOOKED_AT]
    encoding = "utf-16" if start.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    text = _COMMENT.sub("", start.decode(encoding, "replace"))
    markup = _MARKUP_LINE.search(text)
    if not markup:
        return len(start) == _BYTES_LOOKED_AT and _CUT_TAG.fullmatch(text) is not None
    if "\0" in text[: markup.end()] or _DECLARATIONS.match(text, markup.start()):
        return False
    if _HEADER.fullmatch(text, 0, markup.start()):
        return True
    # A README or a change log that quotes some markup has prose above it, and goes on after it.
    top = _TOP_NAME.search(text, markup.start())
    end = b"".join(deque(source.blocks(), maxlen=2)).replace(b"\0", b"").rstrip(b"\x1a \t\r\n")
    return top is not None and end.lower().endswith(f"</{top[1]}>".encode().lower())


def _begins_with_tag(source: Source) -> bool:
    """The common case, at a third of the cost: a folder's files are all looked at before any is loaded."""
    with io.FileIO(source.path or "") as file:
        start = file.read(64).decode("latin-1")
    return _MARKUP_LINE.match(start) is not None and not start.lstrip().startswith("<!")


def _suffix(name: str) -> str:
    return os.path.splitext(name.lower().removesuffix(".gz"))[1]


def _printable(path: str) -> str:
    """A path as a name that databases accept, even if its bytes are no UTF-8."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")
