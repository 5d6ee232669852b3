"""The state that an XML file shares with the DTDs, entities and includes that it pulls in."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from sgmlstore.errors import ReadError
from sgmlstore.readers import limits
from sgmlstore.readers.decoding.text import Text, decode
from sgmlstore.readers.options import Findings, ReadOptions
from sgmlstore.readers.repairs import Repairs

if TYPE_CHECKING:
    from sgmlstore.readers.locating.locator import Locator

# Opening a file again costs about as much time as reading this many characters.
_REOPENING_COST = 1_000


class XmlContext:
    """`is_trial` says that the file may not be XML at all, so that no fault in it is repaired."""

    def __init__(self, text: Text, options: ReadOptions, findings: Findings, is_trial: bool = False) -> None:
        self.options = options
        self.findings = findings
        self.is_trial = is_trial
        self.repairs = Repairs(options.strict and not is_trial)
        self.budget = limits.ExpansionBudget()
        self._text = text
        self._opened: set[Path] = set()

    @cached_property
    def locator(self) -> "Locator":
        from sgmlstore.readers.locating.locator import Locator

        return Locator(self._text.source, self.options, self.findings)

    def open(self, path: Path, within: tuple[Path, ...], encoding: str | None = None) -> Text:
        """The text of a file that the locator found. `within` are the files that lead to it."""
        if path in within:
            raise ReadError(f"{path} includes itself")
        if len(within) >= limits.MAX_ENTITY_DEPTH:
            raise ReadError(limits.ENTITIES_TOO_DEEP)
        source = self._text.source if path == self._text.source.path else self.locator.open(path)
        text = decode(source, encoding or self.options.encoding, self.findings, self._text.encoding)
        if path in self._opened:
            # Parsing it earns as much again, so that is taken back too.
            size = sum(len(chunk.encode()) for chunk in text)
            self.budget.spend(_REOPENING_COST + size)
            self.budget.earn(-size)
        self._opened.add(path)
        return text
