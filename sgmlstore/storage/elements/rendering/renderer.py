"""What DQL's functions and an Element's properties give of stored markup."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from sgmlstore.markdown.blocks import Heading, MarkdownBlock
from sgmlstore.markdown.nodes import RoleNode
from sgmlstore.markdown.writer import BlockWriter, markdown_of
from sgmlstore.readers.markup import unescape_text
from sgmlstore.readers.options import XML_SYNTAXES
from sgmlstore.storage.documents.lookup import DocumentInfo, document_around
from sgmlstore.storage.documents.roles import document_vocabulary
from sgmlstore.storage.elements.as_xml import write_xml
from sgmlstore.storage.elements.markup import MarkupReader
from sgmlstore.storage.elements.ranges import Range, pages_in
from sgmlstore.storage.elements.rendering.links import LinkTargets
from sgmlstore.storage.elements.rendering.tokens import IdRange, Token, kept_ranges, tokens_in
from sgmlstore.storage.elements.rendering.trees import StartTagCache, read_node
from sgmlstore.storage.pages import RAW_TEXT, TEXT, Page

if TYPE_CHECKING:
    from lxml import etree

    from sgmlstore.storage.elements.rendering.xpath import Value, XPath
    from sgmlstore.storage.session import Session


class Renderer:
    """Renders many elements of one snapshot, quickest in document order.

    An element is given by its id, the id of its end, and its document's id. `without` has the first and
    last id of each descendant to leave out.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self._markup = MarkupReader(session)
        self._page: Page | None = None
        self._info: DocumentInfo | None = None
        self._document = 0
        self._tags: StartTagCache | None = None
        self._links = LinkTargets(session, 0)

    def markup(self, id: int, last_id: int, document: int, without: Sequence[IdRange] = ()) -> str:
        markup = self._markup.markup(id, last_id, document)
        if not without:
            return markup
        # The start tag may have gained declarations of the namespaces that it inherits.
        inside = sum(len(piece) for _, _, piece in self._tokens(id + 1, last_id, document))
        kept = self._tokens(id + 1, last_id, document, without)
        return markup[: len(markup) - inside] + "".join([piece for _, _, piece in kept])

    def raw_text(self, id: int, last_id: int, document: int, without: Sequence[IdRange] = ()) -> str:
        tokens = self._tokens(id, last_id, document, without)
        return "".join(
            [
                unescape_text(piece) if kind == TEXT else piece
                for _, kind, piece in tokens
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
        from sgmlstore.storage.elements.rendering.xpath import parse

        if self._info is None or self._info.id != document:
            self._info = document_around(self._session, id)
        if self._info.syntax in XML_SYNTAXES:
            return parse(self._markup.markup(id, last_id, document))
        events = chain.from_iterable(page.events(id, last_id) for page in self._pages(id, last_id, document))
        return parse("".join(write_xml(events)))

    def xpath(self, id: int, last_id: int, document: int, compiled: XPath) -> Value:
        return compiled.value(self.lxml(id, last_id, document))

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
            tokens_in(self._pages(first, last, document), first, last)
            for first, last in kept_ranges(id, last_id, without)
        )

    def _pages(self, id: int, last_id: int, document: int) -> Iterator[Page]:
        if (page := self._page) is not None and page.first_id <= id <= page.last_id:
            yield page
            id = page.last_id + 1
        for page in pages_in(self._session, Range(id, last_id, document, document)):
            self._page = page
            yield page
