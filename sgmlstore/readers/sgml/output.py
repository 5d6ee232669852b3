"""Collects the normalised markup, and applies SGML's rules for which line ends are data.

The first line end in an element is not data. Nor is the last, nor one that ends a line with nothing but
comments, instructions or included elements on it. So a line end is held back until data or a child follows.
"""

from enum import Enum, auto

from sgmlstore.readers.markup import CHUNK_BYTES, escape_text, verbatim


class Line(Enum):
    """What the current line holds so far."""

    MARKUP = auto()  # only markup, or the element's start tag: its end will be ignored
    NOTHING = auto()
    DATA = auto()


class MarkupOutput:
    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.characters = 0  # about how many the pieces hold
        self.line = Line.MARKUP
        self.holds_line_end = False
        self._outside_inclusions: list[tuple[Line, bool]] = []

    @property
    def is_full(self) -> bool:
        return self.characters + len(self.pieces) >= CHUNK_BYTES

    def take(self) -> bytes:
        markup = "".join(self.pieces).encode()
        self.pieces, self.characters = [], 0
        return markup

    def data(self, text: str) -> None:
        """Adds characters that are data whatever they are."""
        self._add(escape_text("\n" + text if self.holds_line_end else text))
        self.line, self.holds_line_end = Line.DATA, False

    def lines(self, text: str) -> None:
        """Adds characters as they stand in the source, where a line end may not be data."""
        if self.line is Line.MARKUP and text[0] == "\n":
            self.line, text = Line.NOTHING, text[1:]
        if text.endswith("\n"):
            self.data(text[:-1])
            self.line, self.holds_line_end = Line.NOTHING, True
        elif text:
            self.data(text)

    def record_start(self) -> None:
        self.line = Line.NOTHING

    def markup(self, kept: str = "") -> None:
        """Notes markup other than a tag. `kept` is what export writes for it."""
        if kept:
            self._add(verbatim(kept))
        if self.line is Line.NOTHING:
            self.line = Line.MARKUP

    def start(self, tag: str, is_included: bool) -> None:
        if is_included:
            self._outside_inclusions.append((self.line, self.holds_line_end))
        elif self.holds_line_end:
            self._add("\n")
        self._add(tag)
        self.line, self.holds_line_end = Line.MARKUP, False

    def end(self, tag: str, is_included: bool) -> None:
        self._add(tag)
        if is_included:
            self.line, self.holds_line_end = self._outside_inclusions.pop()
            self.markup()
        else:
            self.line, self.holds_line_end = Line.DATA, False

    def _add(self, markup: str) -> None:
        self.pieces.append(markup)
        self.characters += len(markup)
