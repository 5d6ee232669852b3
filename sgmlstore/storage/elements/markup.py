"""Markup, rebuilt from the pages."""

from __future__ import annotations

import re
from bisect import bisect_left, insort
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from sgmlstore.storage.documents.lookup import no_element
from sgmlstore.storage.elements.ranges import MOST_PAGES, fetch_pages, first_pages, unpack, unpacked
from sgmlstore.storage.pages import Page, escape_attribute

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session

_MOST_IDS_KEPT = 100_000
# Ids as close as this nearly always share a page, so one of them is asked for.
_NEAR = 48
_START_OF_TAG = re.compile("<[^ />]*")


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
        # The pages that `prefetch` fetched, in order, with gaps between them.
        self._listed: list[tuple[int, bytes]] = []
        # The namespaces that the last element inherited, which are mostly the next one's too.
        self._inherited: dict[str, str] = {}
        self._declarations: list[tuple[str, str, str]] = []

    def markup(self, id: int, last_id: int, document: int) -> str:
        page = self._page_at(id, document)
        if last_id <= page.last_id:
            return self._with_namespaces(page.markup(id, last_id), id, page)
        markup = "".join([each.markup(id, last_id) for each in self.pages(id, last_id, document)])
        return self._with_namespaces(markup, id, page)

    def markups(
        self, ids: Sequence[Any], last_ids: Sequence[Any], documents: Sequence[Any]
    ) -> list[str | None]:
        """An id may be None."""
        self.prefetch(ids, last_ids, documents)
        return [
            None if place[0] is None else self.markup(*place)
            for place in zip(ids, last_ids, documents, strict=True)
        ]

    def with_namespaces(self, markup: str, id: int, document: int) -> str:
        """An element's markup, with the namespaces that it inherits and uses declared in its start tag."""
        return self._with_namespaces(markup, id, self._page_at(id, document))

    def pages(self, id: int, last_id: int, document: int) -> Iterator[Page]:
        """The pages that hold a range of ids."""
        while id <= last_id:
            page = self._page_at(id, document)
            yield page
            id = page.last_id + 1

    def prefetch(self, ids: Sequence[Any], last_ids: Sequence[Any], documents: Sequence[Any]) -> None:
        """Fetch the pages where many elements start, and then those that they run on into."""
        places = [place for place in zip(ids, last_ids, documents, strict=True) if place[0] is not None]
        near = {id // _NEAR: (id, document) for id, _, document in places}
        self._listed = first_pages(self._session, dict(near.values())) if len(near) > 1 else []
        ends = [end for end, _ in self._listed]
        following = {
            ends[at] + 1: document
            for id, last_id, document in places
            if (at := bisect_left(ends, id)) < len(ends) and ends[at] < last_id
        }
        if len(following) > 1:
            self._listed = sorted(dict([*self._listed, *first_pages(self._session, following)]).items())

    def _with_namespaces(self, markup: str, id: int, page: Page) -> str:
        inherited = page.namespaces(id)
        if not inherited:
            return markup
        if inherited != self._inherited:
            self._inherited, self._declarations = inherited, _declarations(inherited)
        needed = ""
        for beginning, prefix, declaration in self._declarations:
            is_used = not prefix or (prefix in markup and _uses(markup, prefix))
            if is_used and not (beginning in markup and beginning in page.markup(id, id)):
                needed += declaration
        name = _START_OF_TAG.match(markup)
        assert name is not None
        return f"{name[0]}{needed}{markup[name.end() :]}"

    def _page_at(self, event_id: int, document: int) -> Page:
        if (last := self._page) is not None and last.first_id <= event_id <= last.last_id:
            return last
        index = bisect_left(self._kept_ends, event_id)
        if index == len(self._kept_ends) or (page := self._kept[self._kept_ends[index]]).first_id > event_id:
            page = self._listed_page(event_id) or unpacked(self._session, *self._row_at(event_id, document))
            if page.first_id > event_id:
                raise no_element(event_id)
            if self._kept_ids > _MOST_IDS_KEPT:
                self._kept, self._kept_ends, self._kept_ids = {}, [], 0
            self._kept[page.last_id] = page
            self._kept_ids += len(page.kinds)
            insort(self._kept_ends, page.last_id)
        self._page = page
        return page

    def _listed_page(self, event_id: int) -> Page | None:
        index = bisect_left(self._listed, (event_id,))
        page = unpack(*self._listed[index]) if index < len(self._listed) else None
        return page if page and page.first_id <= event_id else None

    def _row_at(self, event_id: int, document: int) -> tuple[int, bytes]:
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


def _uses(markup: str, prefix: str) -> bool:
    # After a quote, it may be the prefix of a name that is an attribute's value.
    return f"<{prefix}" in markup or f" {prefix}" in markup or f'"{prefix}' in markup
