"""XML: a document for each top-level element of a file."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from sgmlstore.readers.encoding import Text
from sgmlstore.readers.events import Document, Findings, ReadOptions
from sgmlstore.readers.xml.input import Malformed, Reading
from sgmlstore.readers.xml.splitting import documents_of


def read_xml(text: Text, options: ReadOptions, findings: Findings) -> Iterator[Document]:
    reading = Reading(text, options, findings)
    documents = documents_of(text, reading)
    if options.xinclude:
        from sgmlstore.readers.xml.xinclude import Includer

        documents = (Includer(reading).resolve(events, text) for events in documents)
    for events in documents:
        yield Document("xml", events)
    reading.notes.finish()


def is_well_formed(text: Text, options: ReadOptions) -> bool:
    """Whether the file is XML, its DTD included. Faults of other kinds are raised."""
    reading = Reading(text, replace(options, strict=False), Findings())
    try:
        deque(chain.from_iterable(documents_of(text, reading)), maxlen=0)
    except Malformed:
        return False
    return not reading.has_malformed_dtd
