"""Pages: a document's markup in its own syntax, in pieces, one for each id.

An element's markup is the join of the pieces from its start to its end. A page is a Zstandard frame of
its namespace changes (JSON), its kinds (a letter for each piece), its marks and its pieces. The marks say
where every 64th piece begins among the pieces, and where they end, each in four bytes, the lowest first.
A NUL ends the changes, the kinds and each piece.
"""

import json
import re
import struct
from bisect import bisect_right
from collections.abc import Sequence
from operator import itemgetter
from threading import local
from typing import TypeAlias

from zstandard import ZstdCompressor, ZstdDecompressor

from sgmlstore.readers.markup import Event, Start, Verbatim
from sgmlstore.readers.options import Syntax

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
_CHARACTERS = {reference: character for character, reference in _REFERENCES.items()}
_REFERENCE = re.compile("|".join(_CHARACTERS))
# A parser would turn a literal tab or line end in an attribute, and a CR anywhere, into something else.
_ESCAPED_IN_TEXT = "&<>\r"
_ESCAPED_IN_ATTRIBUTE, _ESCAPED_IN_HTML_ATTRIBUTE = '&<"\t\n\r', '&<"\r'
_NAME = re.compile("<([^ />]*)")
_ATTRIBUTE = re.compile(' ([^ ][^ =]*)="([^"]*)"')
_NAME_OR_ATTRIBUTE = re.compile(f"\0<([^ />\0]*)|{_ATTRIBUTE.pattern}")
PIECES_PER_MARK = 64
_read_mark = struct.Struct("<I").unpack_from
# Cutting a range out of a page costs a twentieth of splitting all of it, so that waits for more to be asked.
_FEW_CUTS = 20


def escape_text(text: str) -> str:
    return _escape(text, _ESCAPED_IN_TEXT)


def escape_attribute(value: str, syntax: Syntax) -> str:
    return _escape(value, _ESCAPED_IN_HTML_ATTRIBUTE if syntax == "html" else _ESCAPED_IN_ATTRIBUTE)


def _escape(text: str, characters: str) -> str:
    for character in characters:
        text = text.replace(character, _REFERENCES[character])
    return text


def unescape(text: str) -> str:
    return _REFERENCE.sub(lambda match: _CHARACTERS[match[0]], text) if "&" in text else text


def parse_start(piece: str) -> Start:
    """The event of a start tag's piece."""
    name = _NAME.findall(piece[: piece.find(" ")] if " " in piece else piece)[0]
    attributes: list[str] = []
    for attribute, value in _ATTRIBUTE.findall(piece, len(name) + 1):
        attributes += attribute, unescape(value)
    return name, attributes


def names_and_attributes(start_tags: Sequence[str]) -> tuple[Sequence[str], ...]:
    """Three columns: a row of name, "", "" for each tag, then "", name, escaped value for its attributes."""
    return tuple(zip(*_NAME_OR_ATTRIBUTE.findall("\0".join(["", *start_tags])), strict=True)) or ((), (), ())


class _Codecs(local):
    """Making one costs as much as a small page does, and threads cannot share it."""

    def __init__(self) -> None:
        self.compress = ZstdCompressor(write_checksum=True).compress
        self.decompress = ZstdDecompressor().decompress
        self.last_changes: tuple[bytes, list[NamespaceChange]] = b"[]", []


_codecs = _Codecs()


def pack_page(
    namespaces: Sequence[NamespaceChange], kinds: memoryview, marks: memoryview, pieces: memoryview
) -> bytes:
    """The content of a page. What is in force at its start comes first in `namespaces`, at offset 0."""
    changes = json.dumps(namespaces, separators=(",", ":")) if namespaces else "[]"
    return _codecs.compress(b"".join([changes.encode(), b"\0", kinds, b"\0", marks, pieces]))


def _namespace_changes(written: bytes) -> list[NamespaceChange]:
    """A document's pages mostly repeat the same few declarations, so a thread keeps the last that it read."""
    if written != _codecs.last_changes[0]:
        _codecs.last_changes = written, json.loads(written)
    return _codecs.last_changes[1]


class Page:
    """A row of the page table, unpacked. The piece and the kind of an id are at `id - first_id`."""

    __slots__ = (
        "_changes",
        "_content",
        "_cuts",
        "_marks_at",
        "_pieces",
        "_pieces_at",
        "_scope",
        "first_id",
        "kinds",
        "last_id",
    )

    def __init__(self, last_id: int, content: bytes) -> None:
        self._content = content = _codecs.decompress(content)
        kinds_at = content.index(0) + 1
        self._marks_at = content.index(0, kinds_at) + 1
        self.kinds = content[kinds_at : self._marks_at - 1].decode()
        self._pieces_at = self._marks_at + 4 * (-(-len(self.kinds) // PIECES_PER_MARK) + 1)
        self.last_id = last_id
        self.first_id = last_id - len(self.kinds) + 1
        self._pieces: list[str] = []
        self._cuts = 0
        self._changes: list[NamespaceChange] | None = None if kinds_at > len("[]\0") else []
        # The namespaces after so many of the changes, as they were last asked for.
        self._scope: tuple[int, dict[str, str]] = 0, {}

    @property
    def data(self) -> bytes:
        """The pieces in UTF-8, each with its NUL."""
        return self._content[self._pieces_at :]

    @property
    def pieces(self) -> list[str]:
        if not self._pieces:
            self._pieces = self._content[self._pieces_at : -1].decode().split("\0")
        return self._pieces

    def markup(self, first_id: int, last_id: int) -> str:
        """The markup of as much of this range of ids, ends included, as lies in the page."""
        if self._cuts > _FEW_CUTS:
            return "".join(self.pieces_between(first_id, last_id))
        return self._cut(first_id, last_id).translate(None, b"\0").decode()

    def pieces_between(self, first_id: int, last_id: int) -> list[str]:
        """The same as a list of pieces."""
        if self._cuts > _FEW_CUTS:
            return self.pieces[max(first_id - self.first_id, 0) : last_id - self.first_id + 1]
        return self._cut(first_id, last_id).decode().split("\0")[:-1]

    def _cut(self, first_id: int, last_id: int) -> bytes:
        """The pieces of a range, each with its NUL. They are cut out between two marks, and then trimmed."""
        self._cuts += 1
        content, count = self._content, len(self.kinds)
        first = first_id - self.first_id if first_id > self.first_id else 0
        stop = last_id - self.first_id + 1 if last_id < self.last_id else count
        if stop <= first:
            return b""
        last_group = -(-stop // PIECES_PER_MARK)
        (start,) = _read_mark(content, self._marks_at + 4 * (first // PIECES_PER_MARK))
        (end,) = _read_mark(content, self._marks_at + 4 * last_group)
        rest = content[self._pieces_at + start : self._pieces_at + end].split(b"\0", first % PIECES_PER_MARK)[
            -1
        ]
        extra = min(last_group * PIECES_PER_MARK, count) - stop
        return rest.rsplit(b"\0", extra + 1)[0] + b"\0" if extra else rest

    def event(self, event_id: int) -> Event:
        """The event of an id in the page. Long character data is several events in a row."""
        kind, piece = self.kinds[event_id - self.first_id], self.pieces[event_id - self.first_id]
        if kind == START:
            return parse_start(piece)
        if kind == END:
            return None
        if kind == TEXT:
            return unescape(piece)
        if kind == OMITTED_END:
            return False
        return piece if kind == RAW_TEXT else Verbatim(piece)

    def events(self, first_id: int = 0, last_id: int | None = None) -> list[Event]:
        """The events of as much of this range of ids, ends included, as lies in the page."""
        stop = self.last_id if last_id is None else min(last_id, self.last_id)
        return [self.event(event_id) for event_id in range(max(first_id, self.first_id), stop + 1)]

    def namespaces(self, element_id: int) -> dict[str, str]:
        """The xmlns attributes that an element which starts in the page inherits. Do not change the dict."""
        if self._changes is None:
            self._changes = _namespace_changes(self._content[: self._content.index(0)])
        if not self._changes:
            return self._scope[1]
        count = bisect_right(self._changes, element_id - self.first_id, key=itemgetter(0))
        done, in_force = self._scope
        if count != done:
            done, in_force = (done, in_force.copy()) if count > done else (0, {})
            for _, attribute, value in self._changes[done:count]:
                if value is None:
                    del in_force[attribute]
                else:
                    in_force[attribute] = value
            self._scope = count, in_force
        return in_force
