"""Whole documents as markup again, a piece at a time. The text is meant to be written as UTF-8."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from sgmlstore.storage.documents import DocumentInfo
from sgmlstore.storage.pages import START, VERBATIM, Page
from sgmlstore.storage.ranges import Range, pages_in

if TYPE_CHECKING:
    from sgmlstore.readers.events import Event
    from sgmlstore.storage.session import Session

_XML_ENCODING = re.compile(r"""(\A\s*<\?xml\s[^>]*?encoding\s*=\s*["'])(?!utf-8["'])[^"']*""", re.IGNORECASE)
_META_CHARSET = re.compile(r"""(charset\s*=\s*(?:["']|&quot;)?\s*)(?!utf-?8\b)(\w[\w.:-]*)""", re.IGNORECASE)
_DECLARES_CHARSET = re.compile(
    r'<meta(?: [^"]*"[^"]*")*? (?:charset=|http-equiv="\s*content-type)', re.IGNORECASE
)
_CHUNK_CHARACTERS = 1 << 16


def export(session: Session, document: DocumentInfo, xml: bool = False) -> Iterator[str]:
    """A document in its own syntax, or as well-formed XML."""
    if document.syntax == "xml" or (document.syntax == "html" and not xml):
        return _joined(session, document)
    if xml:
        from sgmlstore.storage.as_xml import write_xml

        return _chunks(write_xml(_content(session, document)))
    from sgmlstore.readers.sgml.writing import write_sgml

    return _chunks(write_sgml(_events(session, document)))


def export_all(session: Session, documents: Sequence[DocumentInfo], xml: bool = False) -> Iterator[str]:
    """The documents of one file. XML allows one top element only, so there several get `documents`."""
    if len(documents) == 1 or not xml:
        for document in documents:
            yield from export(session, document, xml)
        return
    from sgmlstore.storage.as_xml import write_xml

    events = chain.from_iterable(_content(session, document) for document in documents)
    yield from _chunks(write_xml(chain([("documents", [])], events, [None])))


def _pages(session: Session, document: DocumentInfo) -> Iterator[Page]:
    return pages_in(session, Range(document.first_id, document.last_id, document.id, document.id))


def _events(session: Session, document: DocumentInfo) -> Iterator[Event]:
    return chain.from_iterable(page.events() for page in _pages(session, document))


def _content(session: Session, document: DocumentInfo) -> Iterator[Event]:
    """The events, less the note that the SGML reader leaves for its own writer."""
    from sgmlstore.readers.sgml.writing import WritingRules

    events = _events(session, document)
    first = next(events)
    return events if WritingRules.parse(first) else chain([first], events)


def _chunks(pieces: Iterator[str]) -> Iterator[str]:
    held: list[str] = []
    size = 0
    for piece in pieces:
        held.append(piece)
        size += len(piece)
        if size >= _CHUNK_CHARACTERS:
            yield "".join(held)
            held, size = [], 0
    if held:
        yield "".join(held)


def _joined(session: Session, document: DocumentInfo) -> Iterator[str]:
    """The pieces as they are stored, but for a declared encoding that would now be untrue."""
    is_ascii = None
    for page in _pages(session, document):
        pieces = list(page.pieces)
        if document.syntax == "xml":
            if page.first_id == document.first_id and page.kinds[0] == VERBATIM:
                pieces[0] = _XML_ENCODING.sub(r"\1UTF-8", pieces[0])
        else:
            for offset, piece in enumerate(pieces):
                if piece.startswith("<meta ") and page.kinds[offset] == START and _names_other_charset(piece):
                    # In a page that is all ASCII the declaration stays true, and so the tree stays as it was.
                    if is_ascii is None:
                        is_ascii = all("".join(each.pieces).isascii() for each in _pages(session, document))
                    if not is_ascii:
                        pieces[offset] = _META_CHARSET.sub(r"\1utf-8", piece)
        yield "".join(pieces)


def _names_other_charset(meta: str) -> bool:
    return bool(_META_CHARSET.search(meta) and _DECLARES_CHARSET.match(meta))
