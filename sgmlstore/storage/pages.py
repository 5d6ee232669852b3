"""Pages: a document's events in order, spelt out as markup, one piece for each id.

An element's markup is the join of the pieces from its start to its end. A page is a Zstandard frame of
its namespace changes (JSON), its kinds (a letter for each piece) and its pieces, with NUL between them.
"""

import json
import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from zstandard import ZstdCompressor, decompress

from sgmlstore.readers.events import Event, Start, Syntax, Verbatim

START, END, OMITTED_END, TEXT, RAW_TEXT, VERBATIM = "<>/trv"

# From this offset on, this xmlns attribute has this value; with None it is no longer in force.
NamespaceChange: TypeAlias = tuple[int, str, str | None]

_REFERENCES = {
    "&": "&amp;",
    "<": "&lt;",
    ">": "&gt;",
    '"': "&quot;",
    "\t": "&#9;",
    "\n": "&#10;",
    "\r": "&#13;",
}
# A parser would turn a literal tab or line end in an attribute, and a CR anywhere, into something else.
_ESCAPED_IN_TEXT = "&<>\r"
_ESCAPED_IN_ATTRIBUTE, _ESCAPED_IN_HTML_ATTRIBUTE = '&<"\t\n\r', '&<"\r'
_NAME = re.compile("<([^ />]*)")
_ATTRIBUTE = re.compile(' ([^ ][^ =]*)="([^"]*)"')
# Cutting a range out of a page costs a fifth of splitting all of it, so that waits for more to be asked.
_FEW_CUTS, _FEW_PIECES = 4, 8


def escape_text(text: str) -> str:
    return _escape(text, _ESCAPED_IN_TEXT)


def escape_attribute(value: str, syntax: Syntax) -> str:
    return _escape(value, _ESCAPED_IN_HTML_ATTRIBUTE if syntax == "html" else _ESCAPED_IN_ATTRIBUTE)


def _escape(text: str, characters: str) -> str:
    for character in characters:
        text = text.replace(character, _REFERENCES[character])
    return text


def _unescape(text: str) -> str:
    if "&" in text:
        for character, reference in reversed(_REFERENCES.items()):
            text = text.replace(reference, character)
    return text


def parse_start(piece: str) -> Start:
    """The event of a start tag's piece."""
    name = _NAME.findall(piece[: piece.find(" ")] if " " in piece else piece)[0]
    attributes: list[str] = []
    for attribute, value in _ATTRIBUTE.findall(piece, len(name) + 1):
        attributes += attribute, _unescape(value)
    return name, attributes


def pack_page(namespaces: Sequence[NamespaceChange], kinds: str, pieces: Iterable[str]) -> bytes:
    """The content of a page. What is in force at its start comes first in `namespaces`, at offset 0."""
    changes = json.dumps(namespaces, separators=(",", ":")) if namespaces else "[]"
    return ZstdCompressor(write_checksum=True).compress("\0".join((changes, kinds, *pieces)).encode())


class Page:
    """A row of the page table, unpacked. The piece and the kind of an id are at `id - first_id`."""

    __slots__ = (
        "_changes",
        "_cuts",
        "_in_force",
        "_offsets",
        "_pieces",
        "_spelt",
        "first_id",
        "kinds",
        "last_id",
    )

    def __init__(self, last_id: int, content: bytes) -> None:
        self._changes, kinds, self._spelt = decompress(content).split(b"\0", 2)
        self.kinds = kinds.decode()
        self.last_id = last_id
        self.first_id = last_id - len(kinds) + 1
        self._pieces: list[str] = []
        self._cuts = 0
        self._offsets: list[int] = []

    @property
    def pieces(self) -> list[str]:
        if not self._pieces:
            self._pieces = self._spelt.decode().split("\0")
        return self._pieces

    def markup(self, first_id: int, last_id: int) -> str:
        """The markup of as much of this range of ids, ends included, as lies in the page."""
        first, stop = max(first_id - self.first_id, 0), last_id - self.first_id + 1
        self._cuts += 1
        if self._pieces or self._cuts > _FEW_CUTS:
            return "".join(self.pieces[first:stop])
        start = self._skip(0, first)
        end = None if last_id >= self.last_id else self._skip(start, stop - first)
        return self._spelt[start:end].replace(b"\0", b"").decode()

    def _skip(self, place: int, count: int) -> int:
        """The place so many pieces further on. Most of the way is crossed by counting, in long strides."""
        spelt = self._spelt
        stride = len(spelt) / len(self.kinds)
        while count > _FEW_PIECES and stride >= 0.5 and place < len(spelt):
            ahead = place + int(count * stride * 0.9)
            if (passed := spelt.count(0, place, ahead)) < count:
                place, count = ahead, count - passed
            else:
                stride /= 2
        for _ in range(count):
            place = spelt.find(0, place) + 1
        return place

    def event(self, event_id: int) -> Event:
        """The event of an id in the page. Long character data is several events in a row."""
        kind, piece = self.kinds[event_id - self.first_id], self.pieces[event_id - self.first_id]
        if kind == START:
            return parse_start(piece)
        if kind == END:
            return None
        if kind == TEXT:
            return _unescape(piece)
        if kind == OMITTED_END:
            return False
        return piece if kind == RAW_TEXT else Verbatim(piece)

    def events(self, first_id: int = 0, last_id: int | None = None) -> list[Event]:
        """The events of as much of this range of ids, ends included, as lies in the page."""
        stop = self.last_id if last_id is None else min(last_id, self.last_id)
        return [self.event(event_id) for event_id in range(max(first_id, self.first_id), stop + 1)]

    def namespaces(self, element_id: int) -> dict[str, str]:
        """The xmlns attributes that an element which starts in the page inherits. Do not change the dict."""
        if not self._offsets:
            self._read_namespaces()
        return self._in_force[bisect_right(self._offsets, element_id - self.first_id) - 1]

    def _read_namespaces(self) -> None:
        offsets = [0]
        states: list[dict[str, str]] = [{}]
        for offset, attribute, value in json.loads(self._changes):
            if offset != offsets[-1]:
                offsets.append(offset)
                states.append(states[-1].copy())
            if value is None:
                del states[-1][attribute]
            else:
                states[-1][attribute] = value
        self._in_force, self._offsets = states, offsets
