"""Reading stored elements for their snippets and titles, many in each statement.

What was read stays in the store's cache, because a search is usually followed by a similar one.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from sgmlstore.ranking.cache import cache_of
from sgmlstore.ranking.query import SearchQuery
from sgmlstore.snippets.content.ancestors import Ancestors
from sgmlstore.snippets.content.content import Content, Passage
from sgmlstore.snippets.content.cross_references import add_link_texts
from sgmlstore.snippets.content.kinds import kinds_of
from sgmlstore.snippets.content.outline import Outline, TagRow, document_of, read_outlines
from sgmlstore.snippets.content.parts import best_parts
from sgmlstore.snippets.content.passages import read_passages
from sgmlstore.snippets.content.titles import enclosing_titles, own_title, title_texts
from sgmlstore.snippets.settings.rules import RuledElements, ruled_elements, rules_of
from sgmlstore.storage.session import Session

_MOST_IDS_READ_WHOLE = 50_000
_OPENING_IDS = 5_000  # where the title of a very large element is looked for
_BYTES_FOR_A_CHARACTER = 8


class Place(NamedTuple):
    title: str | None
    document: str
    path: str


class ElementReader:
    def __init__(self, session: Session, elements: Sequence[TagRow]) -> None:
        self._session, self._elements, self._cache = session, elements, cache_of(session)
        self._rules = rules_of(session)
        self._outlines: dict[TagRow, Outline] = {}

    def contents(self, parts_for: SearchQuery | None = None) -> list[Content]:
        """With a search, a very large element gives the content of only its best parts."""
        found = {row: self._cache.get(("content", row.id, self._rules)) for row in self._elements}
        for row, content in found.items():
            if (
                content is None
                and parts_for
                and self._may_be_cut(row)
                and (parts := best_parts(self._session, row, parts_for))
            ):
                found[row] = self._content(read_outlines(self._session, parts))
        unread = [row for row, content in found.items() if content is None]
        self._read(unread)
        for row in unread:
            content = found[row] = self._content([self._outlines[row]])
            self._cache.put(
                ("content", row.id, self._rules), content, _BYTES_FOR_A_CHARACTER * len(content.text)
            )
        return [found[row] for row in self._elements]

    def places(self) -> list[Place]:
        found = {row: self._cache.get(("place", row.id, self._rules)) for row in self._elements}
        if unread := [row for row, place in found.items() if place is None]:
            self._read([row for row in unread if self._ruled(row).title])
            self._read(unread, _OPENING_IDS)
            own = {
                row: title
                for row in unread
                if (
                    title := own_title(
                        self._outlines[row], kinds_of(self._session, row.document), self._ruled(row).title
                    )
                )
            }
            around = enclosing_titles(
                self._session, (row for row in unread if row not in own), self._ancestors
            )
            titles = title_texts(self._session, own | around)
            for row in unread:
                found[row] = Place(
                    titles.get(row), document_of(self._session, row).name, self._ancestors.path(row)
                )
                self._cache.put(("place", row.id, self._rules), found[row])
        return [found[row] for row in self._elements]

    @cached_property
    def _ancestors(self) -> Ancestors:
        return Ancestors(self._session, self._elements)

    def _read(self, rows: list[TagRow], most_ids: int | None = None) -> None:
        if unread := [row for row in rows if row not in self._outlines]:
            self._outlines.update(zip(unread, read_outlines(self._session, unread, most_ids), strict=True))

    def _ruled(self, row: TagRow) -> RuledElements:
        return ruled_elements(self._session, self._rules, document_of(self._session, row))

    def _may_be_cut(self, row: TagRow) -> bool:
        # A page's attributes and a rule's paths say what is content, and a ranking knows neither.
        return row.span > _MOST_IDS_READ_WHOLE and not (
            kinds_of(self._session, row.document).is_html or self._ruled(row).content or self._ruled(row).stop
        )

    def _content(self, outlines: list[Outline]) -> Content:
        passages: list[Passage] = []
        for outline in outlines:
            top = outline.rows[0]
            kinds, ruled = kinds_of(self._session, top.document), self._ruled(top)
            if ruled.content and any(above.id in ruled.content for above in self._ancestors.of(top)):
                ruled = ruled._replace(content=frozenset({top.id}))
            passages += read_passages(
                self._session, add_link_texts(self._session, outline, kinds), kinds, ruled
            )
        return Content(passages)
