"""What DQL's functions and an Element's properties give of stored markup."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, compress
from typing import TYPE_CHECKING, Any

from sgmlstore.markdown.blocks import Heading, MarkdownBlock
from sgmlstore.markdown.nodes import RoleNode
from sgmlstore.markdown.writer import BlockWriter, markdown_of
from sgmlstore.readers.markup import unescape_text
from sgmlstore.readers.options import XML_SYNTAXES
from sgmlstore.storage.documents.lookup import DocumentInfo, document_around
from sgmlstore.storage.documents.roles import document_vocabulary
from sgmlstore.storage.elements.as_xml import write_xml
from sgmlstore.storage.elements.markup import MarkupReader
from sgmlstore.storage.elements.rendering.links import LinkTargets
from sgmlstore.storage.elements.rendering.tokens import IdRange, Token, kept_ranges, tokens_in
from sgmlstore.storage.elements.rendering.trees import StartTagCache, read_node
from sgmlstore.storage.pages import RAW_TEXT, TEXT

if TYPE_CHECKING:
    from lxml import etree

    from sgmlstore.storage.session import Session

_IS_TEXT = bytes(code == ord(TEXT) for code in range(256))


class Renderer:
    """Renders many elements of one snapshot, quickest in document order.

    An element is given by its id, the id of its end, and its document's id. `without` has the first and
    last id of each descendant to leave out.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self._markup = MarkupReader(session)
        self._info: DocumentInfo | None = None
        self._document = 0
        self._tags: StartTagCache | None = None
        self._links = LinkTargets(session, 0)

    def prefetch(self, ids: Sequence[Any], last_ids: Sequence[Any], documents: Sequence[Any]) -> None:
        """Fetch at once the pages of the elements that are about to be rendered. An id may be None."""
        self._markup.prefetch(ids, last_ids, documents)

    def markup(self, id: int, last_id: int, document: int, without: Sequence[IdRange] = ()) -> str:
        _, pieces = self._pieces(id, last_id, document, without)
        return self._markup.with_namespaces("".join(pieces), id, document)

    def raw_text(self, id: int, last_id: int, document: int, without: Sequence[IdRange] = ()) -> str:
        kinds, pieces = self._pieces(id, last_id, document, without)
        if RAW_TEXT not in kinds:
            return unescape_text("".join(compress(pieces, kinds.encode().translate(_IS_TEXT))))
        pairs = zip(kinds, pieces, strict=True)
        return "".join(
            [
                unescape_text(piece) if kind == TEXT else piece
                for kind, piece in pairs
                if kind in (TEXT, RAW_TEXT)
            ]
        )

    def markdown(self, id: int, last_id: int, document: int, without: Sequence[IdRange] = ()) -> str:
        node = self._node(id, last_id, document, without)
        return markdown_of(node, self._links.stand_in)

    def content_blocks(self, document: DocumentInfo) -> Iterator[tuple[MarkdownBlock, tuple[Heading, ...]]]:
        """A document's Markdown without its menus, a block at a time, each with the headings above it."""
        node = self._node(document.root, document.last_id, document.id, ())
        writer = BlockWriter(self._links.stand_in, with_menus=False)
        return ((block, writer.headings) for block in writer.blocks(node))

    def lxml(self, id: int, last_id: int, document: int) -> etree._Element:
        from sgmlstore.storage.elements.rendering.xpath import new_parser, parse

        return parse(self.xml(id, last_id, document), new_parser())

    def xml(self, id: int, last_id: int, document: int) -> str:
        """The element as well-formed XML, whatever its document's syntax."""
        if self._info is None or self._info.id != document:
            self._info = document_around(self._session, id)
        if self._info.syntax in XML_SYNTAXES:
            return self._markup.markup(id, last_id, document)
        pages = self._markup.pages(id, last_id, document)
        return "".join(write_xml(chain.from_iterable(page.events(id, last_id) for page in pages)))

    def _pieces(
        self, id: int, last_id: int, document: int, without: Sequence[IdRange]
    ) -> tuple[str, list[str]]:
        """A letter for each piece's kind, and the pieces. Those that are left out are empty."""
        kinds, pieces = "", []
        for page in self._markup.pages(id, last_id, document):
            kinds += page.kinds[max(id - page.first_id, 0) : last_id - page.first_id + 1]
            pieces += page.pieces_between(id, last_id)
        for first, last in without:
            pieces[first - id : last - id + 1] = [""] * (last - first + 1)
        return kinds, pieces

    def _node(self, id: int, last_id: int, document: int, without: Sequence[IdRange]) -> RoleNode:
        if self._tags is None or document != self._document:
            self._document, self._links = document, LinkTargets(self._session, document)
            vocabulary = document_vocabulary(self._session, document)
            if self._tags is None or self._tags.vocabulary is not vocabulary:
                self._tags = StartTagCache(vocabulary)
        return read_node(self._tokens(id, last_id, document, without), self._tags)

    def _tokens(
        self, id: int, last_id: int, document: int, without: Sequence[IdRange] = ()
    ) -> Iterator[Token]:
        return chain.from_iterable(
            tokens_in(self._markup.pages(first, last, document), first, last)
            for first, last in kept_ranges(id, last_id, without)
        )
