"""Which files a document may make a reader open."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from sgmlstore.errors import ReadError
from sgmlstore.readers.decoding.charsets import codec_by_signature
from sgmlstore.sources.source import Source
from sgmlstore.sources.suffixes import HTML_SUFFIXES, SGML_SUFFIXES, XML_SUFFIXES

_SYSTEM_LITERAL = re.compile(
    rb"""(?:SYSTEM|PUBLIC\s*(?:"[^"]{0,999}"|'[^']{0,999}'))\s*["']([^"'\0]{1,999})["']""", re.IGNORECASE
)
_ENTITY_SUFFIXES = frozenset({".dtd", ".ent", ".mod", ".elm", ".gml", ".dcl", ".dec", ".decl"})
_MARKUP_SUFFIXES = XML_SUFFIXES | HTML_SUFFIXES | SGML_SUFFIXES | _ENTITY_SUFFIXES
# A tag, a declaration or an entity reference. A script that starts with `<?php` is none of these.
_STARTS_WITH_MARKUP = re.compile(r"\ufeff?\s*(?:<(?:!|\?xml\s|[^\W\d][\w.:-]*[\s/>])|[%&][\w.-]+;|\Z)")
_modules: dict[object, frozenset[Path]] = {}  # by the path and stamp of a catalogued file


class OutOfReach(ReadError):
    """A document names a file that it may not read."""


class Reach:
    """Markup in the document's folder, any file in an allowed folder, and catalogued files."""

    def __init__(self, source: Source, allow: Iterable[str] = ()) -> None:
        self._source = source
        self._root = source.root and real_path(source.root)
        self._allowed = [real_path(Path(folder)) for folder in allow]
        self._catalogued: set[Path] = set()
        self._modules: set[Path] = set()

    def admit(self, path: Path) -> Path:
        """Trusts a file that a trusted catalog names, and gives its real path."""
        real = real_path(path)
        if real not in self._catalogued and (file := self._source.find(real)):
            self._catalogued.add(real)
            self._modules |= _modules_of(path, file)
        return real

    def is_catalogued(self, path: Path) -> bool:
        return path in self._catalogued

    def check(self, path: Path, *, is_catalog: bool = False) -> Path:
        """The real path of a file that may be read. A refusal does not tell what exists in other folders."""
        real = real_path(path)
        # Only the modules that a catalogued file names share its trust, not its whole folder.
        if real in self._modules:
            return self.admit(path)
        if any(_is_visible_in(folder, real) for folder in self._allowed):
            return real
        if not (self._root and _is_visible_in(self._root, real)):
            cause = "is hidden or outside the document's folder"
        elif is_catalog or (file := self._source.find(real)) is None or _is_markup(file):
            return real
        else:
            cause = "is not a markup or entity file"
        raise OutOfReach(f"{path} {cause}, and is not read; allow its folder with --allow")


def real_path(path: Path) -> Path:
    """The path with its links resolved. Unlike Path.resolve, this raises nothing for a loop of links."""
    return Path(os.path.realpath(path))


def _is_visible_in(folder: Path, path: Path) -> bool:
    return path.is_relative_to(folder) and not any(
        part.startswith(".") for part in path.relative_to(folder).parts
    )


def _is_markup(file: Source) -> bool:
    if file.suffix in _MARKUP_SUFFIXES:
        return True
    start = next(file.blocks(), b"")
    text = start.decode(codec_by_signature(start) or "utf-8", "replace")
    return _STARTS_WITH_MARKUP.match(text) is not None


def _modules_of(path: Path, file: Source) -> frozenset[Path]:
    key = path, file.stamp
    if (modules := _modules.get(key)) is None:
        names = {os.fsdecode(name).removeprefix("file://") for name in _SYSTEM_LITERAL.findall(file.read())}
        folders = {path.parent, real_path(path).parent}
        modules = _modules[key] = frozenset(real_path(folder / name) for name in names for folder in folders)
    return modules
