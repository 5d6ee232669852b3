"""A stretch of a document, whose cost does not depend on the document's size.

Its events are `{id, name, attributes}` for a start tag, None for an end tag, a string for text, and
`{mark}` for text that was searched for. Nothing in them is markup.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from sgmlstore.storage.documents import DocumentInfo
from sgmlstore.storage.pages import START, Page
from sgmlstore.storage.ranges import page_at
from sgmlstore.storage.session import Session
from sgmlstore.storage.tags import Tag, read_tag
from sgmlstore.web.marking import Marker
from sgmlstore.web.rows import shortened


class Reach(NamedTuple):
    """How many pages of about 12,000 characters are added to the one that was asked for."""

    before: int
    after: int


REACHES = {"around": Reach(1, 4), "earlier": Reach(3, 0), "later": Reach(0, 5)}
_LONGEST_ATTRIBUTE = 2_000


def window(session: Session, document: DocumentInfo, at: int, reach: Reach, mark: Marker) -> dict[str, Any]:
    """`open` are the elements that began before it. `earlier` and `later` are the ids to go on from."""
    pages = [page_at(session, at, document.id)]
    for _ in range(reach.before):
        if pages[0].first_id > document.root:
            pages.insert(0, page_at(session, pages[0].first_id - 1, document.id))
    for _ in range(reach.after):
        if pages[-1].last_id < document.last_id:
            pages.append(page_at(session, pages[-1].last_id + 1, document.id))
    first_id, last_id = pages[0].first_id, pages[-1].last_id
    return {
        "open": [_start(tag.id, tag.name, tag.attributes) for tag in _open_at(session, document, first_id)],
        "events": [event for page in pages for event in _events(page, mark)],
        "earlier": first_id - 1 if first_id > document.root else None,
        "later": last_id + 1 if last_id < document.last_id else None,
    }


def ancestry(session: Session, tag: Tag) -> list[Tag]:
    """From the top element down to this one."""
    tags = [tag]
    while tags[-1].up:
        tags.append(read_tag(session, tags[-1].id - tags[-1].up))
    return tags[::-1]


def _open_at(session: Session, document: DocumentInfo, first_id: int) -> list[Tag]:
    """What is open where a page begins is the last element to start before it, or lies around that."""
    before = first_id - 1
    while before >= document.root:
        page = page_at(session, before, document.id)
        if START in page.kinds:
            latest = read_tag(session, page.first_id + page.kinds.rindex(START))
            return [tag for tag in ancestry(session, latest) if tag.id + tag.span >= first_id]
        before = page.first_id - 1
    return []


def _start(element: int, name: str, attributes: list[str]) -> dict[str, Any]:
    pairs = zip(attributes[::2], attributes[1::2], strict=True)
    shown = [(attribute, shortened(value, _LONGEST_ATTRIBUTE)) for attribute, value in pairs]
    return {"id": element, "name": name, "attributes": shown}


def _events(page: Page, mark: Marker) -> Iterator[object]:
    for event_id, event in enumerate(page.events(), page.first_id):
        if isinstance(event, tuple):
            yield _start(event_id, *event)
        elif isinstance(event, str):
            yield from ({"mark": part} if found else part for part, found in mark(event) if part)
        elif event is None or event is False:
            yield None
