"""XML, by expat."""

from collections.abc import Iterator
from pyexpat import ErrorString, ExpatError, ParserCreate

from sgmlstore.errors import ReadError
from sgmlstore.readers.encoding import Text
from sgmlstore.readers.events import Document, Event, Findings, ReadOptions, Verbatim


def read_xml(text: Text, options: ReadOptions, findings: Findings) -> Iterator[Document]:
    yield Document("xml", _events(text))


def _events(text: Text) -> Iterator[list[Event]]:
    events: list[Event] = []
    parser = ParserCreate("utf-8")
    parser.ordered_attributes = parser.buffer_text = True
    parser.StartElementHandler = lambda *start: events.append(start)
    parser.EndElementHandler = lambda _: events.append(None)
    parser.CharacterDataHandler = events.append
    parser.CommentHandler = lambda data: events.append(Verbatim(f"<!--{data}-->"))
    try:
        for chunk in text:
            parser.Parse(chunk)
            yield events[:]
            events.clear()
        parser.Parse("", True)
    except ExpatError as error:
        raise ReadError(ErrorString(error.code), text.source.name, error.lineno, error.offset + 1) from None
