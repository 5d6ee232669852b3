"""A source to documents: decode it, choose the syntax, hand it to that syntax's reader."""

from collections.abc import Iterator

from sgmlstore.readers.encoding import decode
from sgmlstore.readers.events import Document, Findings, ReadOptions
from sgmlstore.readers.html import read_html
from sgmlstore.readers.sources import HTML_SUFFIXES, SGML_SUFFIXES, Source
from sgmlstore.readers.xml import read_xml


def read(source: Source, options: ReadOptions, findings: Findings) -> Iterator[Document]:
    """The documents of a source, one for each top-level element. Raises ReadError."""
    text = decode(source, options.encoding, findings)
    syntax = options.syntax or (
        "html" if source.suffix in HTML_SUFFIXES else "sgml" if source.suffix in SGML_SUFFIXES else "xml"
    )
    if syntax == "sgml":
        from sgmlstore.readers.sgml.document import read_sgml

        folder = source.path and source.path.parent
        return read_sgml(iter(text), source.name, folder, text.encoding, options, findings)
    return (read_html if syntax == "html" else read_xml)(text, options, findings)
