"""Markdown's blocks. Each has its text, and can be split into valid blocks of a limited length."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from textwrap import wrap

from sgmlstore.markdown import inline
from sgmlstore.markdown.packing import pack

# Any block can be split into pieces this short.
SHORTEST_PIECE = 20

_WORD = re.compile(f"[^ {inline.BREAK}]+[ {inline.BREAK}]?")
_NOTE_MARK = re.compile(rf"\[\^{inline.NOTE}\d+\]")
_FILLED_LINE = re.compile(r"\n(?!\n)")


class MarkdownBlock:
    __slots__ = ("element", "text")
    element: int  # the id of the element that it was made from
    text: str

    def within(self, length: int) -> Iterable[MarkdownBlock]:
        """The block itself if it has at most `length` characters, else its pieces."""
        return (self,) if len(self.text) <= length else self._split(length)

    def elements(self) -> Iterable[int]:
        return (self.element,)

    def _split(self, length: int) -> Iterable[MarkdownBlock]:
        raise NotImplementedError


class Paragraph(MarkdownBlock):
    __slots__ = ("draft",)

    def __init__(self, element: int, draft: str) -> None:
        self.element, self.draft, self.text = element, draft, inline.finished(draft)

    def _split(self, length: int) -> Iterator[MarkdownBlock]:
        for parts in pack(_sentences(self.draft, length), length, _finished_size, str):
            if draft := inline.collapsed("".join(parts)):
                yield Paragraph(self.element, draft)


class Lead(Paragraph):
    """A term, a speaker or a caption. A chunk never ends between it and the block that it introduces."""

    __slots__ = ()


class Heading(MarkdownBlock):
    """Level 0 is a page's title, which stands above its `h1`."""

    __slots__ = ("draft", "level", "title")

    def __init__(self, element: int, draft: str, level: int) -> None:
        self.element, self.draft, self.level = element, draft, level
        self.title = inline.one_line(inline.plain(draft))
        # A heading's trailing number signs would be taken for decoration.
        text = re.sub(r"(?<![^ ])#+$", r"\\\g<0>", inline.finished(draft, starts_line=False))
        self.text = f"{'#' * min(max(level, 1), 6)} {text}"

    def _split(self, length: int) -> Iterable[MarkdownBlock]:
        return Paragraph(self.element, self.draft).within(length)


class Code(MarkdownBlock):
    __slots__ = ("_code", "_language")

    def __init__(self, element: int, code: str, language: str) -> None:
        self.element, self._code, self._language = element, code, language
        fence = inline.fence(code, 3)
        self.text = f"{fence}{language}\n{code}\n{fence}"

    def _split(self, length: int) -> Iterator[MarkdownBlock]:
        room = length - (len(self.text) - len(self._code))
        for lines in pack(self._code.split("\n"), room + 1, lambda line: len(line) + 1, str):
            code = "\n".join(lines).strip("\n")
            if len(code) > room >= SHORTEST_PIECE:
                for part in wrap(code, room, expand_tabs=False, break_on_hyphens=False):
                    yield Code(self.element, part, self._language)
            elif len(code) > room:
                yield from Paragraph(self.element, inline.collapsed(code)).within(length)
            elif code.strip():
                yield Code(self.element, code, self._language)


class Table(MarkdownBlock):
    """Rows are lists of drafts. Each piece of a split table repeats the header."""

    __slots__ = ("_header", "_rows")

    def __init__(self, element: int, header: list[str], rows: list[list[str]]) -> None:
        self.element, self._header, self._rows = element, header, rows
        self.text = "\n".join([_row(header), "|" + " --- |" * len(header), *map(_row, rows)])

    def _split(self, length: int) -> Iterator[MarkdownBlock]:
        room = length - len(Table(self.element, self._header, []).text)
        sized = [(cells, _row(cells)) for cells in self._rows]
        # If no row fits together with the header, no piece would have the header, so it gets its own.
        if all(len(line) >= room for _, line in sized):
            yield from self._as_sentence(self._header).within(length)
        for rows in pack(sized, room, lambda row: len(row[1]) + 1, lambda row: row[1]):
            if len(rows[0][1]) < room:
                yield Table(self.element, self._header, [cells for cells, _ in rows])
            else:
                yield from self._as_sentence(rows[0][0]).within(length)

    def _as_sentence(self, cells: list[str]) -> Paragraph:
        return Paragraph(self.element, inline.BREAK.join(filter(None, cells)))


class BlockGroup(MarkdownBlock):
    """Consecutive blocks, such as a list's items. A tight group has no empty lines between them."""

    __slots__ = ("_blocks", "_is_tight")

    def __init__(self, blocks: Sequence[MarkdownBlock], is_tight: bool = False) -> None:
        self.element, self._blocks, self._is_tight = blocks[0].element, blocks, is_tight
        self.text = ("\n" if is_tight else "\n\n").join([block.text for block in blocks])

    def elements(self) -> Iterable[int]:
        return [element for block in self._blocks for element in block.elements()]

    def _split(self, length: int) -> Iterator[MarkdownBlock]:
        pieces = (piece for block in self._blocks for piece in block.within(length) if piece.text)
        whole = set(self._blocks)
        for blocks in packed_blocks(pieces, length):
            yield BlockGroup(blocks, self._is_tight and whole.issuperset(blocks))


class Annotated(BlockGroup):
    """A block and its footnotes. When it is split, each note follows the piece that has its mark."""

    __slots__ = ()

    def __init__(self, block: MarkdownBlock, notes: Sequence[MarkdownBlock]) -> None:
        super().__init__([block, *notes])

    def _split(self, length: int) -> Iterator[MarkdownBlock]:
        block, *notes = self._blocks
        waiting = {note.text.partition(":")[0]: note for note in notes}
        room = max(length * len(block.text) // len(self.text), length // 3, SHORTEST_PIECE)
        for piece in block.within(length if len(block.text) <= length else room):
            own = [waiting.pop(mark) for mark in _NOTE_MARK.findall(piece.text) if mark in waiting]
            yield from BlockGroup([piece, *own]).within(length)
        for note in waiting.values():
            yield from note.within(length)


class Indented(MarkdownBlock):
    """A quotation, a list's item or a footnote: `marker` begins its first line, and `indent` the others."""

    __slots__ = ("_content", "_indent", "_marker")

    def __init__(self, element: int, content: MarkdownBlock, marker: str, indent: str) -> None:
        self.element, self._content, self._marker, self._indent = element, content, marker, indent
        text = _FILLED_LINE.sub("\n" + indent, content.text)
        self.text = marker + (re.sub(r"\n(?=\n)", "\n>", text) if indent.strip() else text)

    def _split(self, length: int) -> Iterator[MarkdownBlock]:
        room = length - len(self._marker)
        if room < SHORTEST_PIECE:
            yield from self._content.within(length)
            return
        # The indentation takes room too. Only an item's first piece gets its bullet or number.
        share = len(self._content.text) / (len(self.text) - len(self._marker))
        for number, piece in enumerate(self._content.within(max(int(room * share), SHORTEST_PIECE))):
            marked = Indented(self.element, piece, self._marker, self._indent)
            is_marked = number == 0 or self._marker == self._indent
            yield marked if is_marked and len(marked.text) <= length else piece


def packed_blocks(blocks: Iterable[MarkdownBlock], length: int) -> Iterator[list[MarkdownBlock]]:
    """Runs of blocks that have at most `length` characters with an empty line between each two."""
    return pack(blocks, length + 2, lambda block: len(block.text) + 2, lambda block: block.text)


def _row(cells: list[str]) -> str:
    texts = [inline.finished(cell, starts_line=False).replace("|", "\\|") for cell in cells]
    return f"| {' | '.join(texts)} |"


def _finished_size(draft: str) -> int:
    """An upper bound for the length of a part of a draft as Markdown, with the space or break after it."""
    gap = 3 if draft.endswith(inline.BREAK) else draft.endswith(" ")
    return len(inline.finished(inline.collapsed(draft))) + gap


def _sentences(draft: str, length: int) -> Iterator[str]:
    """A draft's sentences and lines. One that is too long loses its markup, and then is cut into words."""
    for sentence in inline.sentences(draft):
        if _finished_size(sentence) <= length:
            yield sentence
        elif (bare := inline.plain(sentence)) != sentence:
            yield from _sentences(bare, length)
        else:
            # Escaping at most doubles a text.
            step = (length - 4) // 2
            for word in _WORD.findall(sentence):
                fits = _finished_size(word) <= length
                yield from [word] if fits else (word[at : at + step] for at in range(0, len(word), step))
