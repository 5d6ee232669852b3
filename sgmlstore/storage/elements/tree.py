"""Stored elements as trees in memory, for whatever has to walk a document."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain, count
from typing import TYPE_CHECKING

from sgmlstore.storage.documents.lookup import DocumentInfo
from sgmlstore.storage.elements.ranges import MOST_PAGES, Range, pages_in, texts_in
from sgmlstore.storage.elements.tags import read_tag
from sgmlstore.storage.pages import END, OMITTED_END, START, Page, parse_start

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session

_IDS_AT_ONCE = 100_000
_LONGEST_CACHED_TAG = 200


class Node:
    """An element. `content` has its children and its text rows in order; `children` only the former.

    A text row has its white space collapsed, and begins with a space if one separates it from the text
    before. Hidden elements, such as HTML's script, have no text rows. Nodes may share their `attributes`.
    """

    __slots__ = (
        "_end",
        "_start",
        "_texts",
        "attributes",
        "children",
        "content",
        "id",
        "last_id",
        "name",
        "parent",
    )

    id: int
    last_id: int
    name: str
    attributes: dict[str, str]
    parent: Node | None
    children: list[Node]
    content: list[Node | str]
    # All text rows of the tree, and which of them lie in this node.
    _texts: list[str]
    _start: int
    _end: int

    @property
    def text(self) -> str:
        return "".join(self._texts[self._start : self._end]).removeprefix(" ")

    def __repr__(self) -> str:
        return f"<Node {self.id} {self.name}>"


def read_tree(session: Session, id: int) -> Node:
    """The element with this id and all in it. The top node has no parent."""
    ids = read_tag(session, id).ids
    return _build(session, id, pages_in(session, ids), dict(texts_in(session, ids)))


def read_trees(session: Session, documents: Iterable[DocumentInfo]) -> Iterator[tuple[DocumentInfo, Node]]:
    """Each document with its top element. Documents that were loaded in a row are fetched together."""
    for run in _runs(documents):
        ids = Range(run[0].first_id, run[-1].last_id, run[0].id, run[-1].id)
        texts: dict[int, str] = dict(texts_in(session, ids))
        pages = pages_in(session, ids)
        for document in run:
            own = (page for page in pages if page.last_id >= document.root)
            yield document, _build(session, document.root, own, texts)


def _runs(documents: Iterable[DocumentInfo]) -> Iterator[list[DocumentInfo]]:
    run: list[DocumentInfo] = []
    for document in documents:
        if run and not (
            document.id == run[-1].id + 1
            and len(run) < MOST_PAGES
            and document.last_id - run[0].first_id <= _IDS_AT_ONCE
        ):
            yield run
            run = []
        run.append(document)
    if run:
        yield run


def _parsed(start_tag: str) -> tuple[str, dict[str, str]]:
    name, attributes = parse_start(start_tag)
    return name, dict(zip(attributes[::2], attributes[1::2], strict=True))


def _recent_tags() -> Callable[[str], tuple[str, dict[str, str]]]:
    return lru_cache(maxsize=1 << 14)(_parsed)


def _events_from(first_id: int, page: Page) -> Iterator[tuple[int, str, str]]:
    offset = max(first_id - page.first_id, 0)
    return zip(count(page.first_id + offset), page.kinds[offset:], page.pieces[offset:])


def _build(session: Session, root_id: int, pages: Iterator[Page], rows: dict[int, str]) -> Node:
    texts: list[str] = []
    cached = session.database.cached(_recent_tags)
    above = node = Node()
    above.children, above.content = [], []
    for event_id, kind, piece in chain.from_iterable(_events_from(root_id, page) for page in pages):
        if kind == START:
            child = Node()
            child.id = event_id
            child.name, child.attributes = (_parsed if len(piece) > _LONGEST_CACHED_TAG else cached)(piece)
            child.parent = node
            child.children = []
            child.content = []
            child._texts = texts
            child._start = len(texts)
            node.children.append(child)
            node.content.append(child)
            node = child
        elif kind == END or kind == OMITTED_END:  # noqa: SIM109  (quicker than `in`)
            node.last_id = event_id
            node._end = len(texts)
            if node.parent is above:
                break
            node = node.parent  # type: ignore[assignment]
        elif event_id in rows:
            text = rows[event_id]
            texts.append(text)
            node.content.append(text)
    node.parent = None
    return node
