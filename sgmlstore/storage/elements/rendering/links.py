"""Cross-references within a document: the element that a link points to, and its title."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from sqlalchemy import Select, bindparam, func, literal, select

from sgmlstore.markdown import inline
from sgmlstore.markdown.nodes import RoleNode
from sgmlstore.markdown.phrases import Phrases
from sgmlstore.storage.documents.roles import document_vocabulary
from sgmlstore.storage.elements.ranges import page_at
from sgmlstore.storage.elements.rendering.tokens import tokens_in
from sgmlstore.storage.elements.rendering.trees import StartTagCache, read_node
from sgmlstore.storage.tables import Tables
from sgmlstore.text.roles import Role, local_name

if TYPE_CHECKING:
    from collections.abc import Iterator

    from sgmlstore.storage.pages import Page
    from sgmlstore.storage.session import Session

_ID_ATTRIBUTES = ("id", "ID", "xml:id")
_POINTERS = (
    "endterm", "linkend", "rid", "idref", "refid", "internalrefid", "xrefid", "target", "href", "xref",
)  # fmt: skip
# The attributes whose value is shown for an empty link if its target has no title.
_NAMES_OF_A_TARGET = ("name", "linkend", "xref", "keyref", "target", "href", "url", "refid", "id")
_TITLES = (Role.HEADING, Role.TERM, Role.LABEL, Role.CAPTION)
# A title stands near the start of its element, so only the beginning of a target is read.
_IDS_BEFORE_A_TITLE = 60
_LONGEST_TITLE = 120


class LinkTargets:
    """The targets of one document's links. `attributes` are a link's own."""

    def __init__(self, session: Session, document: int) -> None:
        self._session, self._document = session, document
        self._titles: dict[int, str | None] = {}
        self._page: Page | None = None

    def target(self, attributes: Mapping[str, str]) -> int | None:
        written = {local_name(key): value for key, value in attributes.items()}
        pointers = [written[key] for key in _POINTERS if key in written]
        if not pointers:
            return None
        ids = self._session.database.cached(_recent_documents)(self._document)
        if not ids:
            ids.update(self._read_ids())
        for pointer in pointers:
            name = unquote(pointer.strip().partition(" ")[0].removeprefix("#"))
            if found := ids.get(name) or ids.get(name.lower()):
                return found
        return None

    def title(self, attributes: Mapping[str, str]) -> str | None:
        target = self.target(attributes)
        return None if target is None else self.title_of(target)

    def stand_in(self, attributes: Mapping[str, str]) -> str:
        """The text for an empty link: its target's title, or else how it names the target."""
        written = {local_name(key): value for key, value in attributes.items()}
        return self.title(attributes) or next(
            (written[key] for key in _NAMES_OF_A_TARGET if written.get(key)), ""
        )

    def title_of(self, element: int) -> str | None:
        """An element's `xreflabel`, else its first heading, term or label, or a phrase's text."""
        if element not in self._titles:
            self._titles[element] = None  # a title may hold a link to its own element
            node = read_node(
                tokens_in(self._pages_from(element), element, 2**63), self._tags, _IDS_BEFORE_A_TITLE
            )
            self._titles[element] = node.tag.attributes.get("xreflabel") or self._title_in(node)
        return self._titles[element]

    def _title_in(self, node: RoleNode) -> str | None:
        candidates = (
            each for each in islice(node.descendants(), _IDS_BEFORE_A_TITLE) if each.tag.role in _TITLES
        )
        titled = next(candidates, node)
        if titled.rest is not None or (titled is node and node.tag.is_block and node.tag.role not in _TITLES):
            return None
        # Links within a title are not followed, so that a chain of them cannot be arbitrarily long.
        text = inline.one_line(inline.plain(Phrases(lambda _: "", lambda _: "").content(titled)))
        return text if text and (titled is not node or len(text) <= _LONGEST_TITLE) else None

    @cached_property
    def _tags(self) -> StartTagCache:
        return StartTagCache(document_vocabulary(self._session, self._document))

    def _pages_from(self, id: int) -> Iterator[Page]:
        while True:
            if self._page is None or not self._page.first_id <= id <= self._page.last_id:
                self._page = page_at(self._session, id, self._document)
            id = self._page.last_id + 1
            yield self._page

    def _read_ids(self) -> dict[str, int]:
        """The first element of each id, as written and in lower case: SGML compares ids without case."""
        rows = self._session.fetch(
            self._session.database.statement(_ids_in_document), {"document": self._document}
        )
        written: dict[str, int] = dict(sorted(rows, key=lambda row: -row[1]))
        return {"": 0} | {name.lower(): id for name, id in written.items()} | written


def _recent_documents() -> Callable[[int], dict[str, int]]:
    """A cache with a dict of ids for each recent document. A stored document never changes."""
    return lru_cache(maxsize=16)(lambda _: {})


def _ids_in_document(tables: Tables) -> Select[Any]:
    attribute, document = tables.attribute.c, tables.document.c
    names = select(tables.name.c.id).where(tables.name.c.name.in_([literal(name) for name in _ID_ATTRIBUTES]))
    first, last = (
        select(column).where(document.id == bindparam("document")).scalar_subquery()
        for column in (document.first_id, document.last_id)
    )
    return select(func.coalesce(attribute.long_value, attribute.value), attribute.id).where(
        attribute.name.in_(names),
        attribute.document == bindparam("document"),
        attribute.id.between(first, last),
    )
