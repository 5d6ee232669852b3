"""XML: a document for each top-level element of a file."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from sgmlstore.errors import ReadError
from sgmlstore.readers import limits
from sgmlstore.readers.decoding.text import BadBytes, Text
from sgmlstore.readers.markup import CHUNK_BYTES, MarkupChunk
from sgmlstore.readers.options import Findings, ReadOptions, Syntax
from sgmlstore.readers.xml.context import XmlContext
from sgmlstore.readers.xml.faults import Malformed
from sgmlstore.readers.xml.splitting import documents_of

_TOP_IS_HTML = re.compile(rb"(?:<![^>]*>)*<html[ />]")
_KEPT_FROM_TRIAL = 16_000_000  # bytes of markup


def read_xml(text: Text, options: ReadOptions, findings: Findings) -> Iterator[MarkupChunk]:
    try:
        yield from _chunks(text, XmlContext(text, options, findings))
    except Malformed as error:
        lenient = "html" if "<html" in text.head else "sgml --no-dtd" if "<!DOCTYPE" in text.head else "sgml"
        cause = f"{error.cause}; --syntax {lenient} reads the file leniently"
        raise Malformed(cause, error.file, error.line, error.column) from None


def read_if_well_formed(text: Text, options: ReadOptions, findings: Findings) -> Iterable[MarkupChunk] | None:
    """The documents, or None if the file or its DTD is not XML. Faults of other kinds are raised.

    Nothing may be handed on before the answer is known, so a file too large to hold is parsed twice.
    """
    trial = XmlContext(text, replace(options, xinclude=False), Findings(), is_trial=True)
    kept, size, depth = [], 0, 0
    try:
        for chunk in _chunks(text, trial):
            size += len(markup := chunk.markup)
            kept += [chunk] if size <= _KEPT_FROM_TRIAL else []
            # The loader checks the depth, but does not see these chunks until Expat has held all open tags.
            depth += markup.count(b"<") - 2 * markup.count(b"</") - markup.count(b"/>") - markup.count(b"<!")
            if depth > limits.MAX_DEPTH:
                raise ReadError(limits.TOO_DEEP, text.source.name)
    except (Malformed, BadBytes):
        return None
    if size > _KEPT_FROM_TRIAL or options.xinclude or (options.strict and trial.repairs.count):
        return read_xml(text, options, findings)
    findings.add(trial.findings)
    return kept


def _chunks(text: Text, context: XmlContext) -> Iterator[MarkupChunk]:
    """The file's documents are XHTML if the first one's top element is `html`."""
    documents = documents_of(text, context)
    if context.options.xinclude:
        from sgmlstore.readers.xml.xinclude import Includer

        documents = (Includer(context).resolve(pieces, text) for pieces in documents)
    syntax: Syntax | None = "xml" if context.options.syntax else None
    for pieces in documents:
        held: list[bytes] = []
        size = 0
        for piece in filter(None, pieces):
            syntax = syntax or ("xhtml" if _TOP_IS_HTML.match(piece) else "xml")
            if syntax == "xml" and size >= CHUNK_BYTES // 2:
                yield MarkupChunk(syntax, b"".join(held), False)
                held, size = [], 0
            held.append(piece)
            size += len(piece)
            if syntax == "xhtml" and size > limits.MAX_PAGE_LENGTH:
                cause = f"the page has more than {limits.MAX_PAGE_LENGTH:,} bytes"
                raise ReadError(f"{cause}; --syntax xml reads it as plain XML, of any size", text.source.name)
        yield MarkupChunk(syntax or "xml", b"".join(held), True)
    context.findings.notes += context.repairs.summary()
