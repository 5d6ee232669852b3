"""Whole documents as markup again, a piece at a time. The text is meant to be written as UTF-8."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, starmap
from typing import TYPE_CHECKING

from sgmlstore.readers.options import XML_SYNTAXES
from sgmlstore.storage.documents.lookup import DocumentInfo
from sgmlstore.storage.elements.as_xml import with_xml_characters, write_xml
from sgmlstore.storage.elements.ranges import Range, pages_in
from sgmlstore.storage.pages import RAW_TEXT, START, TEXT, Page

if TYPE_CHECKING:
    from sgmlstore.readers.markup import Event
    from sgmlstore.storage.session import Session

_XML_ENCODING = re.compile(r"""(\A\s*<\?xml\s[^>]*?encoding\s*=\s*["'])(?!utf-8["'])[^"']*""", re.IGNORECASE)
_META_CHARSET = re.compile(r"""(charset\s*=\s*(?:["']|&quot;)?\s*)(?!utf-?8\b)(\w[\w.:-]*)""", re.IGNORECASE)
_DECLARES_CHARSET = re.compile(
    r'<meta(?: [^"]*"[^"]*")*? (?:charset=|http-equiv="\s*content-type)', re.IGNORECASE
)
_RAW_TEXT_ELEMENT = re.compile("<(?:iframe|noembed|noframes|plaintext|script|style|xmp)[ >]")
_C1_CONTROLS = re.compile("[\x80-\x9f]")
_CHUNK_CHARACTERS = 1 << 16


def export_all(session: Session, documents: Sequence[DocumentInfo], xml: bool = False) -> Iterator[str]:
    """The documents of one file. XML allows one top element only, so there several get `documents`."""
    if len(documents) == 1 or not xml:
        for document, pages in _with_pages(session, documents):
            yield from _export(document, pages, xml)
        return
    events = chain.from_iterable(_content(pages) for _, pages in _with_pages(session, documents))
    yield from _chunks(write_xml(chain([("documents", [])], events, [None])))


def _export(document: DocumentInfo, pages: Iterator[Page], xml: bool) -> Iterator[str]:
    """A document in its own syntax, or as well-formed XML."""
    if document.syntax in XML_SYNTAXES:
        return map(with_xml_characters, _xml(document, pages)) if xml else _xml(document, pages)
    if document.syntax == "html" and not xml:
        return _html(list(pages))  # it was held whole to be loaded, too
    if xml:
        return _chunks(write_xml(_content(pages)))
    from sgmlstore.readers.sgml.writing import write_sgml

    return _chunks(write_sgml(_events(pages)))


def _with_pages(
    session: Session, documents: Sequence[DocumentInfo]
) -> Iterator[tuple[DocumentInfo, Iterator[Page]]]:
    """A file's documents follow each other, so one fetch serves many small ones."""
    first, last = documents[0], documents[-1]
    last_ids = [document.last_id for document in documents]
    pages = pages_in(session, Range(first.first_id, last.last_id, first.id, last.id))
    for number, own in groupby(pages, lambda page: bisect_left(last_ids, page.first_id)):
        yield documents[number], own


def _events(pages: Iterator[Page]) -> Iterator[Event]:
    return chain.from_iterable(page.events() for page in pages)


def _content(pages: Iterator[Page]) -> Iterator[Event]:
    """The events, less the note that the SGML reader leaves for its own writer."""
    from sgmlstore.readers.sgml.writing import WritingRules

    events = _events(pages)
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


def _xml(document: DocumentInfo, pages: Iterator[Page]) -> Iterator[str]:
    for page in pages:
        markup = "".join(page.pieces)
        yield _XML_ENCODING.sub(r"\1UTF-8", markup) if page.first_id == document.first_id else markup


def _html(pages: list[Page]) -> Iterator[str]:
    """A page that declares another encoding is written in ASCII, so that it stays true and unchanged.

    Where references cannot stand for its characters, the declaration is changed instead.
    """

    def pieces() -> Iterator[tuple[str, str]]:
        is_raw = False
        for page in pages:
            for kind, piece in zip(page.kinds, page.pieces, strict=True):
                if kind not in (TEXT, RAW_TEXT):
                    is_raw = kind == START and bool(_RAW_TEXT_ELEMENT.match(piece))
                yield RAW_TEXT if is_raw and kind == TEXT else kind, piece

    if not any(starmap(_names_other_charset, pieces())):
        return ("".join(page.pieces) for page in pages)
    if all(starmap(_can_be_ascii, pieces())):
        return _chunks(piece.encode("ascii", "xmlcharrefreplace").decode() for _, piece in pieces())
    return _chunks(
        _META_CHARSET.sub(r"\1utf-8", piece) if _names_other_charset(kind, piece) else piece
        for kind, piece in pieces()
    )


def _names_other_charset(kind: str, piece: str) -> bool:
    return kind == START and bool(_DECLARES_CHARSET.match(piece) and _META_CHARSET.search(piece))


def _can_be_ascii(kind: str, piece: str) -> bool:
    if piece.isascii():
        return True
    # References count in text and in attribute values, and those from 128 to 159 mean other characters.
    takes_references = kind == TEXT or (kind == START and "".join(piece.split('"')[::2]).isascii())
    return takes_references and not _C1_CONTROLS.search(piece)
