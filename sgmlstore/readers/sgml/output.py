"""Gathers events, and applies SGML's rules for which line ends are data.

The first line end in an element is not, nor the last, nor one that ends a line with nothing but
comments, instructions or included elements on it. So a line end waits until data or a child follows.
"""

from enum import Enum, auto

from sgmlstore.readers.events import BATCH_CHARACTERS, BATCH_EVENTS, Event, Start, Verbatim


class Line(Enum):
    """What the current line holds so far."""

    MARKUP = auto()  # only markup, or the element's start tag: its end will be ignored
    NOTHING = auto()
    DATA = auto()


class Output:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self.characters = 0  # about how many the events hold
        self.pieces: list[str] = []  # of the character data that is being read
        self.line = Line.MARKUP
        self.waiting = False  # a line end
        self._outside_inclusions: list[tuple[Line, bool]] = []

    @property
    def is_full(self) -> bool:
        return len(self.events) + len(self.pieces) >= BATCH_EVENTS or self.characters >= BATCH_CHARACTERS

    def take(self) -> list[Event]:
        self.flush()
        events, self.events, self.characters = self.events, [], 0
        return events

    def flush(self) -> None:
        if text := "".join(self.pieces):
            self.events.append(text)
        self.pieces.clear()

    def data(self, text: str) -> None:
        """Characters that are data whatever they are."""
        self.pieces.append("\n" + text if self.waiting else text)
        self.characters += len(text)
        self.line, self.waiting = Line.DATA, False

    def lines(self, text: str) -> None:
        """Characters as they stand in the source."""
        if self.line is Line.MARKUP and text[0] == "\n":
            self.line, text = Line.NOTHING, text[1:]
        if text.endswith("\n"):
            self.data(text[:-1])
            self.line, self.waiting = Line.NOTHING, True
        elif text:
            self.data(text)

    def record_start(self) -> None:
        self.line = Line.NOTHING

    def markup(self, kept: str = "") -> None:
        if kept:
            self.flush()
            self.events.append(Verbatim(kept))
            self.characters += len(kept)
        if self.line is Line.NOTHING:
            self.line = Line.MARKUP

    def start(self, tag: Start, is_included: bool) -> None:
        if is_included:
            self._outside_inclusions.append((self.line, self.waiting))
        elif self.waiting:
            self.pieces.append("\n")
        self.flush()
        self.events.append(tag)
        self.characters += sum(map(len, tag[1]))
        self.line, self.waiting = Line.MARKUP, False

    def end(self, is_included: bool, is_empty: bool = False) -> None:
        self.flush()
        self.events.append(False if is_empty else None)
        if is_included:
            self.line, self.waiting = self._outside_inclusions.pop()
            self.markup()
        else:
            self.line, self.waiting = Line.DATA, False
