"""A stored element, as queries return it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sgmlstore.storage.documents.lookup import no_element
from sgmlstore.storage.elements.markup import MarkupReader
from sgmlstore.storage.elements.ranges import pages_in, texts_in
from sgmlstore.storage.elements.tags import Tag, path_of, read_tag
from sgmlstore.storage.pages import END, OMITTED_END, START

if TYPE_CHECKING:
    from lxml import etree

    from sgmlstore.storage.session import Session, SessionSource


class Element:
    """Its `str` is its text. What a query did not bring along is read from the store when asked for.

    That raises NotFound once the element's document has been deleted or replaced.
    """

    __slots__ = ("_database", "_tag", "_text", "id")
    _tag: Tag  # unset until it is needed

    def __init__(self, database: SessionSource, id: int, text: str | None = None) -> None:
        self._database = database
        self.id = id
        self._text = text

    def _known_tag(self) -> Tag:
        if not hasattr(self, "_tag"):
            with self._database.read() as session:
                return self._fresh_tag(session)
        return self._tag

    def _fresh_tag(self, session: Session) -> Tag:
        self._tag = read_tag(session, self.id)
        return self._tag

    @property
    def text(self) -> str:
        """All the character data in it, with white space collapsed."""
        if self._text is None:
            with self._database.read() as session:
                tag = self._fresh_tag(session)
                self._text = tag.text
                if self._text is None:
                    self._text = "".join([text for _, text in texts_in(session, tag.ids)]).removeprefix(" ")
        return self._text

    @property
    def markup(self) -> str:
        """The element with its tags, and its white space as it was."""
        with self._database.read() as session:
            ids = self._fresh_tag(session).ids
            return MarkupReader(session).markup(ids.first_id, ids.last_id, ids.document)

    @property
    def markdown(self) -> str:
        """The element as Markdown, with its headings, lists, tables, code, links and notes."""
        from sgmlstore.storage.elements.rendering.renderer import Renderer

        with self._database.read() as session:
            ids = self._fresh_tag(session).ids
            return Renderer(session).markdown(ids.first_id, ids.last_id, ids.document)

    def to_lxml(self) -> etree._Element:
        """A copy of the element as the top of an lxml tree. SGML and HTML are made well-formed XML."""
        from sgmlstore.storage.elements.rendering.renderer import Renderer

        with self._database.read() as session:
            ids = self._fresh_tag(session).ids
            return Renderer(session).lxml(ids.first_id, ids.last_id, ids.document)

    @property
    def name(self) -> str:
        return self._known_tag().name

    @property
    def attributes(self) -> dict[str, str]:
        attributes = self._known_tag().attributes
        return dict(zip(attributes[::2], attributes[1::2], strict=True))

    @property
    def document(self) -> str:
        """Its document's name."""
        return self._known_tag().document.name

    @property
    def path(self) -> str:
        """Its place, such as /book/chapter[2]/title."""
        with self._database.read() as session:
            return path_of(session, self._fresh_tag(session))

    @property
    def parent(self) -> Element | None:
        up = self._known_tag().up
        return Element(self._database, self.id - up) if up else None

    @property
    def children(self) -> list[Element]:
        children, depth = [], 0
        with self._database.read() as session:
            ids = self._fresh_tag(session).ids
            for page in pages_in(session, ids):
                first_id = max(ids.first_id + 1, page.first_id)
                kinds = page.kinds[first_id - page.first_id : ids.last_id - page.first_id]
                for event_id, kind in enumerate(kinds, first_id):
                    if kind == START:
                        if not depth:
                            children.append(Element(self._database, event_id))
                        depth += 1
                    elif kind in (END, OMITTED_END):
                        depth -= 1
        return children

    def __str__(self) -> str:
        return self.text if self._text is None else self._text

    def __format__(self, specification: str) -> str:
        return format(self.text, specification)

    def __repr__(self) -> str:
        # No read here: a debugger or a log may show an element whose document is gone.
        text = self._text
        shown = "" if text is None else f" {text if len(text) <= 60 else text[:59] + '…'!r}"
        return f"<Element {self.id}{shown}>"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Element):
            return NotImplemented
        return self.id == other.id and self._database.is_same_as(other._database)

    def __hash__(self) -> int:
        return hash(self.id)


def get_element(database: SessionSource, id: int) -> Element:
    """The element with this id, or NotFound."""
    if isinstance(id, bool) or not hasattr(id, "__index__"):
        raise no_element(id)
    element = Element(database, int(id))
    element._known_tag()
    return element
