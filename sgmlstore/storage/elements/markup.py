"""Markup, rebuilt from the pages."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from sgmlstore.storage.documents.lookup import no_element
from sgmlstore.storage.elements.ranges import MOST_PAGES, fetch_pages, first_pages, unpacked
from sgmlstore.storage.pages import Page, escape_attribute

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session

_MOST_IDS_KEPT = 400_000
# Ids as close as this nearly always share a page, so one of them is asked for.
_NEAR = 48


class MarkupReader:
    """The markup of many elements, in any order; quickest in document order."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._page: Page | None = None
        self._kept: dict[int, Page] = {}
        self._kept_ends: list[int] = []
        self._kept_ids = 0
        # Pages that were fetched ahead and not unpacked, and the first id that they hold.
        self._ahead: list[tuple[int, bytes]] = []
        self._ahead_from = 0
        # The pages that `markups` fetched, in order, with gaps between them.
        self._listed: list[tuple[int, bytes]] = []
        # The namespaces that the last element inherited, which are mostly the next one's too.
        self._inherited: dict[str, str] = {}
        self._declarations: list[tuple[str, str, str]] = []

    def markup(self, id: int, last_id: int, document: int) -> str:
        page = self._page
        if page is None or not page.first_id <= id <= page.last_id:
            page = self._page_at(id, document)
        markup = page.markup(id, last_id)
        if last_id > page.last_id:
            parts, following = [markup], page
            while following.last_id < last_id:
                following = self._page_at(following.last_id + 1, document)
                parts.append(following.markup(id, last_id))
            markup = "".join(parts)
        inherited = page.namespaces(id)
        if not inherited:
            return markup
        if inherited != self._inherited:
            self._inherited, self._declarations = inherited, _declarations(inherited)
        return _declaring(markup, page.markup(id, id), self._declarations)

    def markups(
        self, ids: Sequence[Any], last_ids: Sequence[Any], documents: Sequence[Any]
    ) -> list[str | None]:
        """For many elements, the pages where they start are fetched at once. An id may be None."""
        near = {
            (document, id // _NEAR): id for id, document in zip(ids, documents, strict=True) if id is not None
        }
        wanted = {id: document for (document, _), id in near.items()}
        self._listed = first_pages(self._session, wanted) if len(wanted) > 1 else []
        return [
            None if place[0] is None else self.markup(*place)
            for place in zip(ids, last_ids, documents, strict=True)
        ]

    def _page_at(self, event_id: int, document: int) -> Page:
        index = bisect_left(self._kept_ends, event_id)
        if index == len(self._kept_ends) or (page := self._kept[self._kept_ends[index]]).first_id > event_id:
            page = unpacked(self._session, *self._row_at(event_id, document))
            if page.first_id > event_id:
                raise no_element(event_id)
            if self._kept_ids > _MOST_IDS_KEPT:
                self._kept, self._kept_ends, self._kept_ids = {}, [], 0
            self._kept[page.last_id] = page
            self._kept_ids += len(page.kinds)
            insort(self._kept_ends, page.last_id)
        self._page = page
        return page

    def _row_at(self, event_id: int, document: int) -> tuple[int, bytes]:
        listed = bisect_left(self._listed, (event_id,))
        if listed < len(self._listed) and unpacked(self._session, *self._listed[listed]).first_id <= event_id:
            return self._listed[listed]
        count = 1
        if self._ahead and event_id >= self._ahead_from:
            end = self._ahead[-1][0]
            if event_id <= end:
                return self._ahead[bisect_left(self._ahead, (event_id,))]
            # Reading moves forward in small steps, so more and more pages are fetched in one round trip.
            if event_id - end <= max(end - self._ahead_from, 2000):
                count = min(2 * len(self._ahead), MOST_PAGES)
        self._ahead = fetch_pages(self._session, event_id, count, document, document + count - 1)
        self._ahead_from = event_id
        return self._ahead[0]


def _declarations(inherited: dict[str, str]) -> list[tuple[str, str, str]]:
    """For each namespace: how its declaration begins, its prefix and colon if any, and the declaration."""
    return [
        (f' {name}="', name[6:] and f"{name[6:]}:", f' {name}="{escape_attribute(uri, "xml")}"')
        for name, uri in inherited.items()
        if uri
    ]


def _declaring(markup: str, start_tag: str, declarations: list[tuple[str, str, str]]) -> str:
    """The markup with the default namespace, and the prefixes that it uses, declared in its start tag."""
    needed = ""
    for beginning, prefix, declaration in declarations:
        if prefix in markup and beginning not in start_tag and (not prefix or _uses(markup, prefix)):
            needed += declaration
    end_of_name = start_tag.find(" ") if " " in start_tag else len(start_tag.rstrip("/>"))
    return f"{markup[:end_of_name]}{needed}{markup[end_of_name:]}"


def _uses(markup: str, prefix: str) -> bool:
    # After a quote, it may be the prefix of a name that is an attribute's value.
    return f"<{prefix}" in markup or f" {prefix}" in markup or f'"{prefix}' in markup
