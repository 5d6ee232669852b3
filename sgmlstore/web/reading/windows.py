"""A window: a few pages of a document, whose cost does not depend on the document's size.

It is a list of events, and nothing in them is markup:

    {id, name, attributes, role?, ...}    a start tag
    None                                  an end tag
    "text"
    {mark, text_id?}                      a part of a search's match; the first part has its text's id
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from sgmlstore.markdown.nodes import RoleTag
from sgmlstore.storage.documents.lookup import DocumentInfo
from sgmlstore.storage.documents.roles import document_vocabulary
from sgmlstore.storage.elements import tags
from sgmlstore.storage.elements.ranges import page_at, pages_in
from sgmlstore.storage.elements.rendering.tokens import tokens_in
from sgmlstore.storage.elements.rendering.trees import StartTagCache, read_node
from sgmlstore.storage.pages import END, OMITTED_END, RAW_TEXT, START, TEXT, Page, parse_start
from sgmlstore.storage.session import Session
from sgmlstore.text.roles import Role
from sgmlstore.text.strings import shortened
from sgmlstore.web.reading.links import Links
from sgmlstore.web.reading.matches import Matcher, MatchPart, SearchWords


class WindowSize(NamedTuple):
    """How many pages of about 12,000 characters are added to the one that was asked for."""

    before: int
    after: int


WINDOW_SIZES = {"around": WindowSize(1, 4), "earlier": WindowSize(3, 0), "later": WindowSize(0, 5)}
_LONGEST_ATTRIBUTE = 2_000
# A table's column headings are looked for within this many ids of its start.
_IDS_WITH_HEADINGS = 2_000

Start = dict[str, Any]


def ancestry(session: Session, tag: tags.Tag) -> list[tags.Tag]:
    """From the top element down to this one."""
    found = [tag]
    while found[-1].up:
        found.append(tags.read_tag(session, found[-1].id - found[-1].up))
    return found[::-1]


class Windows:
    """The windows of one document."""

    def __init__(self, session: Session, document: DocumentInfo, search: SearchWords) -> None:
        self._session, self._document = session, document
        self._tags = StartTagCache(document_vocabulary(session, document.id))
        self.matcher = Matcher(session, document, self._tags, search) if search.words else None

    def read(self, at: int, size: WindowSize) -> dict[str, Any]:
        """`open` are the elements that began before the window. `earlier` and `later` are its neighbours."""
        pages = self._pages(at, size)
        first_id, last_id = pages[0].first_id, pages[-1].last_id
        marks = self.matcher.marks(pages) if self.matcher else {}
        enclosing = [self._enclosing(tag, first_id) for tag in self._open_at(first_id)]
        events = [event for page in pages for event in self._events(page, marks)]
        self._number_items(events, len(enclosing))
        self._resolve_links([*enclosing, *events])
        return {
            "open": enclosing,
            "events": events,
            "first": first_id,
            "last": last_id,
            "earlier": first_id - 1 if first_id > self._document.root else None,
            "later": last_id + 1 if last_id < self._document.last_id else None,
        }

    def _page(self, id: int) -> Page:
        return page_at(self._session, id, self._document.id)

    def _pages(self, at: int, size: WindowSize) -> list[Page]:
        pages = [self._page(at)]
        for _ in range(size.before):
            if pages[0].first_id > self._document.root:
                pages.insert(0, self._page(pages[0].first_id - 1))
        for _ in range(size.after):
            if pages[-1].last_id < self._document.last_id:
                pages.append(self._page(pages[-1].last_id + 1))
        return pages

    def _open_at(self, first_id: int) -> list[tags.Tag]:
        """The elements that are open at a page's start. They are among the last start tag's ancestors."""
        before = first_id - 1
        while before >= self._document.root:
            page = self._page(before)
            if START in page.kinds:
                latest = tags.read_tag(self._session, page.first_id + page.kinds.rindex(START))
                return [tag for tag in ancestry(self._session, latest) if tag.id + tag.span >= first_id]
            before = page.first_id - 1
        return []

    def _enclosing(self, stored: tags.Tag, first_id: int) -> Start:
        """An element that began before the window, with its item number or its column headings."""
        attributes = dict(zip(stored.attributes[::2], stored.attributes[1::2], strict=True))
        tag = RoleTag(stored.name, attributes, self._tags.vocabulary)
        start = _start(stored.id, stored.name, stored.attributes, tag)
        if tag.role is Role.ITEM:
            start["position"] = stored.position
        elif tag.role is Role.TABLE:
            start["headings"] = self._column_headings(stored, first_id)
        return start

    def _column_headings(self, table: tags.Tag, first_id: int) -> list[object]:
        """The events of a table's head, or of its first row if that is one, where they precede the window."""
        last_id = min(table.id + _IDS_WITH_HEADINGS, first_id - 1)
        pages = list(pages_in(self._session, table.ids._replace(last_id=last_id)))
        opening = read_node(tokens_in(pages, table.id, last_id), self._tags)
        parts = (node for node in opening.descendants() if node.tag.role in (Role.TABLE_HEAD, Role.ROW))
        for head in (it for it in islice(parts, 1) if it.tag.role is Role.TABLE_HEAD or it.is_header_row()):
            if (end := head.id + tags.read_tag(self._session, head.id).span) <= last_id:
                holding = (page for page in pages if page.first_id <= end and head.id <= page.last_id)
                return [event for page in holding for event in self._events(page, {}, head.id, end)]
        return []

    def _events(
        self, page: Page, marks: dict[int, list[MatchPart]], first_id: int = 0, last_id: int = 2**63
    ) -> Iterator[object]:
        for id, kind, markup in tokens_in([page], first_id, last_id):
            if kind == START:
                name, attributes = parse_start(markup)
                yield _start(id, name, attributes, self._tags[markup])
            elif kind in (END, OMITTED_END):
                yield None
            elif kind in (TEXT, RAW_TEXT):
                yield from _marked(id, str(page.event(id)), marks.get(id, []))

    def _number_items(self, events: list[Any], open_count: int) -> None:
        """Where a list began before the window, tells its first item in the window which number it has."""
        depth, numbered = 0, set()
        for event in events:
            if event is None:
                open_count -= depth == 0
                depth = max(depth - 1, 0)
            elif isinstance(event, dict) and "id" in event:
                if depth == 0 and event.get("role") == Role.ITEM and open_count not in numbered:
                    numbered.add(open_count)
                    event["position"] = tags.read_tag(self._session, event["id"]).position
                depth += 1

    def _resolve_links(self, events: list[Any]) -> None:
        def is_empty(link: Start, following: object) -> bool:
            is_last = link is events[-1]
            return tags.read_tag(self._session, link["id"]).span == 1 if is_last else following is None

        links = [
            (event, is_empty(event, following))
            for event, following in zip(events, [*events[1:], ""], strict=True)
            if isinstance(event, dict) and event.get("role") == Role.LINK
        ]
        asked = [(dict(event["attributes"]), lacks_text) for event, lacks_text in links]
        for (event, _), link in zip(links, Links(self._session, self._document).resolve(asked), strict=True):
            event["link"] = link


def _start(id: int, name: str, attributes: list[str], tag: RoleTag) -> Start:
    pairs = zip(attributes[::2], attributes[1::2], strict=True)
    shown = [(attribute, shortened(value, _LONGEST_ATTRIBUTE)) for attribute, value in pairs]
    start = {"id": id, "name": name, "attributes": shown, "role": tag.role, "spacing": tag.spacing.value}
    punctuation = {"brackets": tag.brackets, "separator": tag.separator}
    return start | {key: value for key, value in punctuation.items() if value}


def _marked(id: int, text: str, marks: list[MatchPart]) -> Iterator[object]:
    done = 0
    for start, end, is_first in marks:
        if start > done:
            yield text[done:start]
        yield {"mark": text[start:end], "text_id": id if is_first else None}
        done = end
    if done < len(text):
        yield text[done:]
