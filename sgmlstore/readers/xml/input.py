"""What expat is fed, and the state that all files of one XML document share."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from pyexpat import ErrorString, ExpatError, errors
from typing import TYPE_CHECKING

from sgmlstore.errors import ReadError
from sgmlstore.readers import limits
from sgmlstore.readers.encoding import Text, decode
from sgmlstore.readers.events import Findings, ReadOptions
from sgmlstore.readers.notes import Notes
from sgmlstore.readers.sources import Source

if TYPE_CHECKING:
    from sgmlstore.readers.catalogs import Locator

# Opening a file again costs about as much time as reading this many characters.
_REOPENING_COST = 1_000

_PLAINER_CAUSES = {
    errors.XML_ERROR_INVALID_TOKEN: "this character cannot stand here",
    errors.XML_ERROR_SYNTAX: "this text cannot stand here",
    errors.XML_ERROR_NO_ELEMENTS: "the input ends before its top element is complete",
    errors.XML_ERROR_UNCLOSED_TOKEN: "the input ends inside the tag or comment that starts here",
    errors.XML_ERROR_TAG_MISMATCH: "this end tag is not that of the open element",
    errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT: "this text stands outside the top element",
    errors.XML_ERROR_ENTITY_DECLARED_IN_PE: "a standalone document must itself declare this entity",
}


class Malformed(ReadError):
    """Input that is not well-formed XML."""


def cause_of(error: ExpatError) -> str:
    cause = ErrorString(error.code)
    return f"not well-formed XML: {_PLAINER_CAUSES.get(cause, cause)}"


class Feed:
    """A text as UTF-8 in pieces of any size. What has not been released can be had again."""

    def __init__(self, chunks: Iterable[str]) -> None:
        self._chunks = iter(chunks)
        self._kept = b""
        self._kept_from = self._released = self.position = 0

    def take(self, size: int) -> bytes:
        """Up to `size` bytes more; none at the end."""
        missing = self.position + size - self._kept_from - len(self._kept)
        if missing > 0:
            parts = []
            for chunk in self._chunks:
                parts.append(chunk.encode())
                missing -= len(parts[-1])
                if missing <= 0:
                    break
            if parts:
                self._kept = b"".join((self._kept[self._released - self._kept_from :], *parts))
                self._kept_from = self._released
        data = self.between(self.position, self.position + size)
        self.position += len(data)
        return data

    def peek(self, size: int) -> bytes:
        data = self.take(size)
        self.position -= len(data)
        return data

    def between(self, start: int, stop: int) -> bytes:
        return self._kept[start - self._kept_from : stop - self._kept_from]

    def release(self, position: int) -> None:
        """Nothing before this position will be asked for again."""
        self._released = position


class Reading:
    """One source with the DTDs, entities and includes that it draws in."""

    def __init__(self, text: Text, options: ReadOptions, findings: Findings) -> None:
        self.options = options
        self.notes = Notes(options, findings)
        self.budget = limits.ExpansionBudget()
        self.has_malformed_dtd = False
        self._text = text
        self.findings = findings
        self._opened: set[Path] = set()

    @cached_property
    def locator(self) -> "Locator":
        from sgmlstore.readers.catalogs import Locator

        return Locator(self._text.source.folder, self.options, self.findings)

    def open(self, path: Path, within: tuple[Path, ...], encoding: str | None = None) -> Text:
        """The text of a file that the locator gave. `within` are the files that lead to it."""
        if path in within:
            raise ReadError(f"{path} includes itself")
        if len(within) >= limits.MAX_ENTITY_DEPTH:
            raise ReadError(limits.ENTITIES_TOO_DEEP)
        source = Source(str(path), path)
        text = decode(source, encoding or self.options.encoding, self.findings, self._text.encoding)
        if path in self._opened:
            # Parsing it earns as much again, so that is taken back too.
            size = sum(len(chunk.encode()) for chunk in text)
            self.budget.spend(_REOPENING_COST + size)
            self.budget.earn(-size)
        self._opened.add(path)
        return text
