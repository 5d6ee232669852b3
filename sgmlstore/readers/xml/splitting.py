"""The documents of one XML file, each with a parser of its own."""

from codecs import BOM_UTF8
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain

from sgmlstore.errors import ReadError
from sgmlstore.readers.decoding.text import Text, declared_codec
from sgmlstore.readers.xml.context import XmlContext
from sgmlstore.readers.xml.dtd import Declarations
from sgmlstore.readers.xml.faults import Malformed, MalformedSubset
from sgmlstore.readers.xml.parser import LineAndColumn, XmlFile, XmlParser
from sgmlstore.readers.xml.subset_repair import repair_subset

_OPENING_BYTES = 200


def documents_of(text: Text, context: XmlContext) -> Iterator[Iterator[bytes]]:
    """The markup of each document, in pieces. Includes are not followed."""
    documents = _documents(text, text, context)
    try:
        first = next(documents)
    except Malformed as error:
        from sgmlstore.readers.xml.names import NameSwap, is_new_letter_at

        if error.file != text.source.name or not is_new_letter_at(text.head, error.line, error.column):
            raise
        swap = NameSwap(text)
        yield from (map(swap.undo, pieces) for pieces in _documents(map(swap.do, text), text, context))
        return
    yield first
    yield from documents


def _documents(chunks: Iterable[str], text: Text, context: XmlContext) -> Iterator[Iterator[bytes]]:
    file = XmlFile.of(text, iter(chunks), context)
    # Blank lines above the XML declaration break the standard, and are harmless.
    space = text.head[: len(text.head) - len(text.head.lstrip(" \t\r\n"))]
    file.feed.position = len(file.feed.peek(len(space)))
    start: LineAndColumn | None = LineAndColumn(1 + space.count("\n"), len(space) - space.rfind("\n"))
    declared = Declarations()
    while start:
        parser, pieces = _started(file, context, declared, start)
        yield pieces
        deque(pieces, maxlen=0)
        if start := parser.next_document:
            opening = file.feed.peek(_OPENING_BYTES).removeprefix(BOM_UTF8)
            if opening == b"\x1a":  # the end-of-file mark of DOS
                return
            # A bare element goes on under the DTD before it.
            if opening.startswith((b"<?", b"<!")):
                declared = Declarations()
                _check_encoding(opening, text, context, start)


def _started(
    file: XmlFile, context: XmlContext, declared: Declarations, start: LineAndColumn, may_repair: bool = True
) -> tuple[XmlParser, Iterator[bytes]]:
    """A parser that has got past the prolog, and all of its markup."""
    origin = file.feed.position
    parser = XmlParser(file, context, declared, start)
    pieces = parser.markup()
    try:
        return parser, chain([next(pieces)], pieces)
    except MalformedSubset as error:
        file.feed.position = origin
        if context.is_trial or not may_repair or not repair_subset(file.feed):
            raise
        remedy = "the broken parts, which give no entity or default, are kept as comments"
        context.repairs.add("a faulty internal subset", error.cause, remedy, (error.file, error.line))
    return _started(file, context, declared, start, may_repair=False)


def _check_encoding(opening: bytes, text: Text, context: XmlContext, position: LineAndColumn) -> None:
    source = text.source
    if context.options.encoding or source.encoding or source.charset:
        return
    codec = declared_codec(opening, source)
    if codec not in (None, text.encoding) and not text.encoding.startswith(("utf-16", "utf-32", "whatwg")):
        cause = f"this document declares {codec}, but the file began as {text.encoding}"
        raise ReadError(f"{cause}; split it, or give --encoding", source.name, *position)
