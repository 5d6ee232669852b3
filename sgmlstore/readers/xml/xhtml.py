"""Telling XHTML from other XML. It is parsed and exported as XML, but its text follows HTML's rules."""

from collections.abc import Iterator
from itertools import chain

from sgmlstore.errors import ReadError
from sgmlstore.readers.events import Document, Event, Syntax
from sgmlstore.readers.limits import MAX_PAGE_LENGTH


def with_xhtml(documents: Iterator[Document]) -> Iterator[Document]:
    """A file's documents, as XHTML if the first one's top element is `html`."""
    syntax: Syntax | None = None
    for document in documents:
        first = next(document.events)
        if syntax is None:
            top = next((event[0] for event in first if isinstance(event, tuple)), "")
            syntax = "xhtml" if top == "html" else "xml"
        events = chain([first], document.events)
        yield Document(syntax, _within_limit(events) if syntax == "xhtml" else events)


def _within_limit(batches: Iterator[list[Event]]) -> Iterator[list[Event]]:
    length = 0
    for events in batches:
        length += sum(len(event) if isinstance(event, str) else 4 for event in events)
        if length > MAX_PAGE_LENGTH:
            advice = "--syntax xml reads it as plain XML, of any size"
            raise ReadError(f"the page has more than {MAX_PAGE_LENGTH:,} characters; {advice}")
        yield events
