"""The entities that are open, each a window on its text. A line end is always one "\\n"."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from sgmlstore.errors import ReadError
from sgmlstore.readers import limits
from sgmlstore.readers.decoding.line_ends import with_plain_line_ends
from sgmlstore.readers.decoding.text import decode
from sgmlstore.readers.locating.locator import Locator
from sgmlstore.readers.options import Findings, ReadOptions
from sgmlstore.readers.repairs import NUL, Repairs
from sgmlstore.sources.source import Source

# This much text is kept ahead of the position that any delimiter, with a name after it, can be seen whole.
LOOKAHEAD = 4 * limits.MAX_NAME_LENGTH
# Opening an entity takes time even if it is empty, so it costs this many characters of the budget.
REFERENCE_COST = 100
_FILE_COST = 5_000


class Input:
    """The text of one entity from about `position` on."""

    def __init__(
        self, entity: str, text: str = "", chunks: Iterator[str] | None = None, file: str = ""
    ) -> None:
        self.entity = entity
        self.text = text
        self.position = 0
        self.chunks = chunks  # None once all of the entity has been read
        self.is_file = chunks is not None
        self.file = file
        self.folder: Path | None = None
        # SGML puts a record start before each line. This says that one is due before `position`.
        self.record_start = self.is_file
        self._lines_before = 0
        self._holds: list[int] = []

    @property
    def line(self) -> int:
        return self._lines_before + self.text.count("\n", 0, self.position) + 1

    @property
    def safe_end(self) -> int:
        """A delimiter that starts before here is not cut off by the end of the window."""
        return len(self.text) if self.chunks is None else len(self.text) - LOOKAHEAD // 2

    def has_more(self) -> bool:
        if self.chunks is not None and len(self.text) - self.position < LOOKAHEAD:
            self._fill()
        return self.position < len(self.text)

    def peek(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Match at the position. A pattern for a long token must also match its beginning alone."""
        self.has_more()
        while (match := pattern.match(self.text, self.position)) and match.end() > self.safe_end:
            self._fill()
        if match and match.end() - self.position > limits.MAX_TOKEN_LENGTH:
            raise ReadError(limits.TOKEN_TOO_LONG)
        return match

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := self.peek(pattern):
            self.position = match.end()
        return match

    def hold(self) -> None:
        """Keep the text from here on, until `release`."""
        self._holds.append(self.position)

    def rewind(self) -> int:
        """Go back to where `hold` was called, and tell how far that is."""
        distance = len(self.release())
        self.position -= distance
        return distance

    def release(self) -> str:
        return self.text[self._holds.pop() : self.position]

    def _fill(self) -> None:
        start = min(self._holds, default=self.position)
        pieces = [self.text[start:]]
        if len(pieces[0]) > limits.MAX_TOKEN_LENGTH + LOOKAHEAD:
            raise ReadError(limits.TOKEN_TOO_LONG)
        wanted = max(len(pieces[0]), LOOKAHEAD)  # doubling keeps the rescans of a long token linear
        for chunk in self.chunks or ():
            pieces.append(chunk)
            wanted -= len(chunk)
            if wanted <= 0:
                break
        else:
            self.chunks = None
        self._lines_before += self.text.count("\n", 0, start)
        self.text = "".join(pieces)
        self.position -= start
        self._holds = [held - start for held in self._holds]


class Inputs:
    """The stack of open entities, with what all parts of the reader share."""

    def __init__(
        self,
        text: Iterable[str],
        source: Source,
        encoding: str,
        options: ReadOptions,
        findings: Findings,
    ) -> None:
        self.options = options
        self.encoding = encoding
        self.locator = Locator(source, options, findings)
        self.budget = limits.ExpansionBudget()
        self.repairs = Repairs(options.strict, self.locate)
        self.top = Input("", chunks=self._records(text, first_reading=True), file=source.name)
        self.top.folder = source.folder
        self.stack = [self.top]
        self.findings = findings
        self._files_read: set[Path] = set()

    @property
    def current_file(self) -> Input:
        return next(each for each in reversed(self.stack) if each.is_file)

    def locate(self) -> tuple[str, int]:
        return self.current_file.file, self.current_file.line

    def open_text(self, entity: str, text: str) -> None:
        self.budget.spend(len(text) if self.top.is_file else len(text) + REFERENCE_COST)
        self._push(Input(entity, text))

    def open_file(self, entity: str, path: Path, declarations: bool = False) -> None:
        first_reading = path not in self._files_read
        self._files_read.add(path)
        self.budget.spend(0 if first_reading else _FILE_COST)
        text = self._decode_declarations(path) if declarations else self._decode(path)
        self._push(Input(entity, chunks=self._records(text, first_reading), file=str(path)))
        self.top.folder = path.parent

    def close(self) -> None:
        self.stack.pop()
        self.top = self.stack[-1]

    def _push(self, opened: Input) -> None:
        if len(self.stack) > limits.MAX_ENTITY_DEPTH:
            raise ReadError(limits.ENTITIES_TOO_DEEP)
        if any(each.entity == opened.entity for each in self.stack):
            raise ReadError(f"the entity {opened.entity} refers to itself")
        self.stack.append(opened)
        self.top = opened

    def _decode(self, path: Path) -> Iterable[str]:
        return decode(self.locator.open(path), self.options.encoding, self.findings, self.encoding)

    def _decode_declarations(self, path: Path) -> Iterable[str]:
        """A catalogued DTD serves documents in every encoding, so --encoding does not apply to it."""
        if not self.locator.reach.is_catalogued(path):
            return self._decode(path)
        try:
            return list(decode(self.locator.open(path), None, Findings(), self.encoding))
        except ReadError:
            return decode(self.locator.open(path), "latin-1", Findings())

    def _records(self, chunks: Iterable[str], first_reading: bool) -> Iterator[str]:
        count = self.budget.earn if first_reading else self.budget.spend
        for text in with_plain_line_ends(chunks):
            count(len(text))
            if "\0" in text:
                self.repairs.add(*NUL)
                text = text.replace("\0", "\ufffd")
            yield text
