"""Documents as lists of events, for the readers that do not yet write normalised markup themselves."""

from collections.abc import Iterator
from dataclasses import dataclass

from sgmlstore.readers.markup import Event, Start, Verbatim
from sgmlstore.readers.options import PAGE_SYNTAXES, XML_SYNTAXES, Findings, ReadOptions, Syntax

__all__ = [
    "PAGE_SYNTAXES",
    "XML_SYNTAXES",
    "Document",
    "Event",
    "Findings",
    "ReadOptions",
    "Start",
    "Syntax",
    "Verbatim",
]


@dataclass(slots=True)
class Document:
    """One top-level element. Read its events to their end before asking for the next document."""

    syntax: Syntax
    events: Iterator[list[Event]]
