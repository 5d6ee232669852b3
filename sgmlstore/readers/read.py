"""A source to documents: decode it, choose the syntax, hand it to that syntax's reader."""

from collections.abc import Iterator

from sgmlstore.errors import ReadError
from sgmlstore.readers import markup
from sgmlstore.readers.encoding import Text, decode
from sgmlstore.readers.events import Document, Findings, ReadOptions
from sgmlstore.readers.sources import Source
from sgmlstore.readers.syntax import choose_syntax
from sgmlstore.readers.xml.document import is_well_formed, read_xml
from sgmlstore.readers.xml.xhtml import with_xhtml


def read(source: Source, options: ReadOptions, findings: Findings) -> Iterator[Document]:
    """The documents of a source, one for each top-level element. Raises ReadError."""
    text = decode(source, options.encoding, findings)
    if text.is_short and (not text.head or text.head.isspace()):
        raise ReadError("the file is empty", source.name)
    choice = choose_syntax(text, options.syntax)
    if choice.syntax == "xml" or (choice.xml_if_well_formed and is_well_formed(text, options)):
        documents = read_xml(text, options, findings)
        yield from documents if options.syntax else with_xhtml(documents)
    elif choice.syntax == "html":
        from sgmlstore.readers.html.document import read_html

        yield from read_html(text, options, findings)
    else:
        yield from _read_sgml(text, choice.has_dtd, options, findings)


def _read_sgml(text: Text, has_dtd: bool, options: ReadOptions, findings: Findings) -> Iterator[Document]:
    if has_dtd:
        from sgmlstore.readers.sgml.document import read_sgml

        source = text.source
        return read_sgml(iter(text), source.name, source.folder, text.encoding, options, findings)
    from sgmlstore.readers.inferred.document import read_inferred

    return read_inferred(text, options, findings)


def read_markup(source: Source, options: ReadOptions, findings: Findings) -> Iterator[markup.Chunk]:
    """The normalised markup of a source's documents. Raises ReadError."""
    for document in read(source, options, findings):
        syntax, names, pieces = document.syntax, [""], list[str]()
        caseless = markup.CASELESS_WITHOUT_DTD if syntax == "sgml" else frozenset()
        for events in document.events:
            if pieces and syntax not in ("html", "xhtml"):
                yield markup.Chunk(syntax, "".join(pieces).encode(), False, caseless)
                pieces.clear()
            previous = None
            for event in events:
                if isinstance(event, tuple):
                    names.append(event[0])
                    pieces.append(markup.start_tag(*event))
                elif isinstance(event, str):
                    is_raw = syntax == "html" and names[-1] in ("script", "style")
                    pieces.append(markup.escape_raw(event) if is_raw else markup.escape_text(event))
                elif isinstance(event, markup.Verbatim):
                    pieces.append(markup.verbatim(event.markup))
                elif isinstance(previous, tuple) and syntax in ("xml", "xhtml"):
                    pieces[-1] = pieces[-1][:-1] + "/>"
                    names.pop()
                else:
                    end = markup.end_tag(names.pop())
                    pieces.append(end if event is None else markup.OMITTED_END)
                previous = event
        yield markup.Chunk(syntax, "".join(pieces).encode(), True, caseless)
