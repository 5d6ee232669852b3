"""Markup cut into pieces, one for each id: start tags, end tags, runs of character data, and the rest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from sgmlstore.readers.markup import LEADING_NEWLINE, Caseless, as_written
from sgmlstore.readers.options import XML_SYNTAXES, Syntax
from sgmlstore.storage import pages
from sgmlstore.storage.shredding.columns import Array, offsets
from sgmlstore.text.words import UNSPACED

# Longer character data is cut, so that a match is checked again on a short row.
LONGEST_TEXT = 1_000

START, END, OMITTED_END, TEXT, RAW_TEXT, VERBATIM = map(
    ord, (pages.START, pages.END, pages.OMITTED_END, pages.TEXT, pages.RAW_TEXT, pages.VERBATIM)
)
_DEPTH_STEPS = np.zeros(256, np.int8)
_DEPTH_STEPS[[START, END, OMITTED_END]] = 1, -1, -1

# Text may be cut before one of these. None of them stands inside a character reference.
_PUNCTUATION = f'(?:[!"$-/:=?@、。]|{UNSPACED.pattern})'
_UP_TO_LAST_SPACE = re.compile(r".+(?=\s)", re.DOTALL)
_UP_TO_LAST_PUNCTUATION = re.compile(f".+(?={_PUNCTUATION})", re.DOTALL)
_UP_TO_NEXT_BREAK = re.compile(rf".*?(?=\s|{_PUNCTUATION}|\Z)", re.DOTALL)


class DocumentKind(NamedTuple):
    """What the shredder must know of a document beside its markup."""

    syntax: Syntax
    vocabulary: str
    caseless: Caseless


@dataclass(slots=True)
class Pieces:
    """Consecutive pieces as a page holds them. They may begin and end inside a document.

    A piece's place is its number here, from 0.
    """

    data: Array  # UTF-8 in the documents' own syntax, with a NUL after each piece
    offsets: Array  # where each piece begins in `data`, and where the last one ends
    kinds: Array
    documents: Sequence[DocumentKind]  # each one that has pieces here
    document_stops: Array  # for each that ends here, the place after its last piece

    @property
    def size(self) -> int:
        return len(self.kinds)

    @property
    def depth_steps(self) -> Array:
        steps: Array = _DEPTH_STEPS.take(self.kinds)
        return steps

    @property
    def is_text(self) -> Array:
        is_text: Array = (self.kinds == TEXT) | (self.kinds == RAW_TEXT)
        return is_text

    @property
    def is_indentation(self) -> Array:
        """Which pieces are character data that has only spaces and newlines, as a third of all pieces may."""
        data = self.data
        has_more = np.logical_or.reduceat(
            (data != ord(" ")) & (data != ord("\n")) & (data != 0), self.offsets[:-1]
        )
        is_indentation: Array = self.is_text & ~has_more
        return is_indentation

    def bytes_of(self, chosen: Array) -> Array:
        """The data of the pieces for which `chosen` is true."""
        data: Array = self.data[np.repeat(chosen, np.diff(self.offsets))]
        return data

    def piece(self, place: int) -> str:
        return str(self.data[self.offsets[place] : self.offsets[place + 1] - 1].data, "utf-8")


def join_pages(stored: Sequence[pages.Page], documents: Sequence[DocumentKind], stops: Array) -> Pieces:
    data = np.frombuffer(b"".join(page.data for page in stored), np.uint8)
    kinds = np.frombuffer("".join(page.kinds for page in stored).encode(), np.uint8)
    return Pieces(data, np.append(0, np.flatnonzero(data == 0) + 1), kinds, documents, stops)


def cut_markup(markups: Sequence[bytes], documents: Sequence[DocumentKind], last_ends: bool) -> Pieces:
    """Cuts the normalised markup of some documents. The first may have begun, and the last may go on."""
    markup = b"".join(markups)
    data = np.frombuffer(markup, np.uint8)
    bounds, kinds = _token_bounds(data)
    bounds, kinds = _with_long_texts_cut(markup, bounds, kinds)
    stops = np.searchsorted(bounds, list(accumulate(map(len, markups))))
    pieces = Pieces(
        np.insert(data, bounds[1:], 0),
        bounds + np.arange(len(bounds)),
        kinds,
        documents,
        stops if last_ends else stops[:-1],
    )
    _write_in_own_syntax(pieces)
    return pieces


def _token_bounds(data: Array) -> tuple[Array, Array]:
    """Where each piece begins and the last one ends, and their kinds. `<a/>` is the pieces `<a` and `/>`."""
    opens, closes = np.flatnonzero((data | 2) == ord(">")).reshape(-1, 2).T
    second = data[opens + 1]
    # Each token gives up to three pieces: itself, the end of an empty element, and the text after it.
    kinds: Array = np.empty((len(opens), 3), np.uint8)
    kinds[:] = START, END, TEXT
    kinds[second == ord("!"), 0] = VERBATIM
    kinds[second == ord("/"), 0] = END
    kinds[(second == ord("/")) & (closes == opens + 2), 0] = OMITTED_END
    exists = np.ones(kinds.shape, bool)
    exists[:, 1] = (kinds[:, 0] == START) & (data[closes - 1] == ord("/"))
    exists[:, 2] = closes + 1 < np.append(opens[1:], len(data))
    starts, kinds = np.stack((opens, closes - 1, closes + 1), axis=1)[exists], kinds[exists]
    if len(data) and data[0] != ord("<"):
        starts, kinds = np.append(0, starts), np.append(np.uint8(TEXT), kinds)
    return np.append(starts, len(data)), kinds


def _with_long_texts_cut(markup: bytes, bounds: Array, kinds: Array) -> tuple[Array, Array]:
    places, cuts = [], []
    for place in np.flatnonzero((np.diff(bounds) > LONGEST_TEXT) & (kinds == TEXT)).tolist():
        offset = int(bounds[place])
        for part in _cut_between_words(markup[offset : bounds[place + 1]].decode())[:-1]:
            offset += len(part.encode())
            places.append(place + 1)
            cuts.append(offset)
    return (np.insert(bounds, places, cuts), np.insert(kinds, places, TEXT)) if cuts else (bounds, kinds)


def _cut_between_words(text: str) -> list[str]:
    parts, start = [], 0
    while len(text) - start > LONGEST_TEXT:
        window = text, start + LONGEST_TEXT // 2, start + LONGEST_TEXT + 1
        found = (
            _UP_TO_LAST_SPACE.match(*window)
            or _UP_TO_LAST_PUNCTUATION.match(*window)
            or _UP_TO_NEXT_BREAK.match(text, start + LONGEST_TEXT)
        )
        assert found
        parts.append(text[start : found.end()])
        start = found.end()
    return [*parts, text[start:]] if start < len(text) else parts


def _write_in_own_syntax(pieces: Pieces) -> None:
    """Rewrites the few pieces that normalised markup writes otherwise than their document does."""
    data, kinds = pieces.data, pieces.kinds
    ampersands = np.flatnonzero(data == ord("&"))
    numeric = ampersands[data[ampersands + 1] == ord("#")]
    # These begin the references that stand for plain characters: &#38; &#60; &#62; and &#xA;.
    literal = numeric[np.isin(data[numeric + 2], list(b"36x"))]
    is_special = kinds == VERBATIM
    is_special[np.searchsorted(pieces.offsets, literal, "right") - 1] = True
    rewritten = dict.fromkeys(np.flatnonzero(kinds == OMITTED_END).tolist(), "")
    for place in np.flatnonzero(is_special).tolist():
        piece = pieces.piece(place)
        if kinds[place] == TEXT and piece.startswith(LEADING_NEWLINE):
            # The second newline goes with the start tag, as it is no part of the text.
            rewritten[place - 1] = rewritten.get(place - 1, pieces.piece(place - 1)) + "\n"
            piece = "\n" + piece.removeprefix(LEADING_NEWLINE)
        rewritten[place] = as_written(piece)
        if kinds[place] == TEXT and rewritten[place] != piece:
            kinds[place] = RAW_TEXT
    for place in _empty_xml_elements(pieces):
        rewritten[place], rewritten[place + 1] = rewritten.get(place, pieces.piece(place))[:-1], "/>"
    if rewritten:
        _replace(pieces, rewritten)


def _empty_xml_elements(pieces: Pieces) -> list[int]:
    """The places of XML's start tags that an end tag follows at once."""
    places = np.flatnonzero((pieces.kinds[:-1] == START) & (pieces.kinds[1:] == END))
    is_xml = np.array([document.syntax in XML_SYNTAXES for document in pieces.documents])
    places = places[is_xml[np.searchsorted(pieces.document_stops, places, "right")]]
    found: list[int] = places[pieces.data[pieces.offsets[places + 1]] == ord("<")].tolist()
    return found


def _replace(pieces: Pieces, rewritten: dict[int, str]) -> None:
    places = np.array(sorted(rewritten))
    new = [rewritten[place].encode() for place in places.tolist()]
    old, kept_from, kept_to = pieces.data.data, pieces.offsets[places + 1] - 1, pieces.offsets[places]
    parts: list[bytes | memoryview] = [b""] * (2 * len(new) + 1)
    parts[0::2] = [old[a:b] for a, b in zip([0, *kept_from.tolist()], [*kept_to.tolist(), None], strict=True)]
    parts[1::2] = new
    sizes = np.diff(pieces.offsets)
    sizes[places] = [len(piece) + 1 for piece in new]
    pieces.data, pieces.offsets = np.frombuffer(b"".join(parts), np.uint8), offsets(sizes)
