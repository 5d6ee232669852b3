"""The documents of one XML file, each with a parser of its own."""

from codecs import BOM_UTF8
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain

from sgmlstore.errors import ReadError
from sgmlstore.readers.encoding import Text, declared_codec
from sgmlstore.readers.events import Event
from sgmlstore.readers.sources import BLOCK_BYTES
from sgmlstore.readers.xml.dtd import Declarations
from sgmlstore.readers.xml.input import Feed, Malformed, Reading
from sgmlstore.readers.xml.parser import Place, XmlParser

# What is parsed past a document's end is parsed again, so later documents begin with a small piece.
_RECORD_BYTES = 1024


def documents_of(text: Text, reading: Reading) -> Iterator[Iterator[list[Event]]]:
    """The events of each document, includes not followed."""
    documents = _documents(text, text, reading)
    events = next(documents)
    try:
        first = next(events)
    except Malformed as error:
        from sgmlstore.readers.xml.names import NameSwap, is_new_letter_at

        if error.file != text.source.name or not is_new_letter_at(text.head, error.line, error.column):
            raise
        swap = NameSwap(text)
        yield from map(swap.undo, _documents(map(swap.do, text), text, reading))
        return
    yield chain([first], events)
    yield from documents


def _documents(chunks: Iterable[str], text: Text, reading: Reading) -> Iterator[Iterator[list[Event]]]:
    feed = Feed(chunks)
    # Blank lines above the XML declaration break the standard, and are harmless.
    space = text.head[: len(text.head) - len(text.head.lstrip(" \t\r\n"))]
    if space:
        feed.take(len(space))
    start: Place | None = Place(1 + space.count("\n"), len(space) - space.rfind("\n"))
    declared, size = Declarations(), BLOCK_BYTES
    while start:
        parser = XmlParser(feed, text, reading, declared, start)
        events = parser.events(size)
        yield events
        deque(events, maxlen=0)
        if start := parser.next_document:
            feed.release(feed.position)
            size = _RECORD_BYTES
            opening = feed.peek(size).removeprefix(BOM_UTF8)
            if opening == b"\x1a":  # the end-of-file mark of DOS
                return
            # A bare element goes on under the DTD before it.
            if opening.startswith((b"<?", b"<!")):
                declared = Declarations()
                _check_encoding(opening, text, reading, start)


def _check_encoding(opening: bytes, text: Text, reading: Reading, place: Place) -> None:
    if reading.options.encoding or text.source.encoding or text.encoding.startswith(("utf-16", "utf-32")):
        return
    codec = declared_codec(opening, text.source)
    if codec not in (None, text.encoding):
        cause = f"this document declares {codec}, but the file began as {text.encoding}"
        raise ReadError(f"{cause}; split it, or give --encoding", text.source.name, *place)
