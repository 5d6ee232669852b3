"""A source to normalised markup: decodes it, chooses the syntax, and hands it to that syntax's reader."""

from collections.abc import Iterator
from functools import cache, partial

from sgmlstore.errors import ReadError
from sgmlstore.readers.decoding.text import Text, decode
from sgmlstore.readers.markup import MarkupChunk
from sgmlstore.readers.options import Findings, ReadOptions
from sgmlstore.readers.syntax import choose_syntax, is_web_page
from sgmlstore.readers.xml.document import read_if_well_formed, read_xml
from sgmlstore.sources.source import Source


def read_markup(source: Source, options: ReadOptions, findings: Findings) -> Iterator[MarkupChunk]:
    """The markup of a source's documents, of which each top-level element is one. Raises ReadError."""
    text = decode(source, options.encoding, findings, is_page=is_web_page(source, options.syntax))
    if text.is_short and (not text.head or text.head.isspace()):
        raise ReadError("the file is empty", source.name)
    choice = choose_syntax(text, options.syntax)
    # The other readers are imported only when needed, so that a small load starts quickly.
    if choice.syntax == "xml":
        yield from read_xml(text, options, findings)
    elif choice.xml_if_well_formed and (chunks := read_if_well_formed(text, options, findings)):
        yield from chunks
    elif choice.syntax == "html":
        from sgmlstore.readers.html.document import read_html

        yield read_html(text, options, findings)
    elif choice.has_dtd and not options.no_dtd:
        from sgmlstore.readers.sgml.document import read_sgml

        yield from read_sgml(
            text, source, text.encoding, options, findings, cache(partial(_empty_elements, text))
        )
    else:
        from sgmlstore.readers.inferred.document import read_inferred

        yield from read_inferred(text, options, findings)


def _empty_elements(text: Text) -> list[str]:
    from sgmlstore.readers.inferred.evidence import empty_elements

    return empty_elements(text)
