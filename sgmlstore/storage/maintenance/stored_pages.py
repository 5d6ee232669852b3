"""Shredding stored pages again. They hold all that the tag, attribute and text tables are made from."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from sqlalchemy import Select, select
from zstandard import ZstdError

from sgmlstore.errors import NotFound, ReadError
from sgmlstore.readers.markup import Caseless
from sgmlstore.storage.elements.ranges import fetch_pages
from sgmlstore.storage.pages import Page
from sgmlstore.storage.shredding.pieces import DocumentKind, Pieces, join_pages
from sgmlstore.storage.shredding.shredder import Batch, shred
from sgmlstore.storage.tables import Tables

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session

# Small documents are shredded together up to this many ids, and a large one so many pages at a time.
GROUP_IDS, PAGES_AT_ONCE = 100_000, 128
# What `shred_again` raises for damaged pages. The shredder does not guard against pieces that make no tree.
DAMAGE = (ZstdError, NotFound, ReadError, ValueError, LookupError, TypeError)


class PagedDocument(NamedTuple):
    id: int
    name: str
    source: str
    first_id: int
    last_id: int
    root: int
    roles: str | None
    kind: DocumentKind


def stored_documents(session: Session) -> list[PagedDocument]:
    """All documents, in order."""
    caseless = _caseless_attributes(session)
    # A query of its own, because Citus cannot join these tables in a transaction that has written to both.
    roles: dict[str, str] = dict(session.fetch(session.database.statement(_roles)))
    documents = []
    for rows in session.stream(session.database.statement(_documents)):
        for document, name, source, first_id, last_id, root, syntax, vocabulary in rows:
            kind = DocumentKind(syntax, vocabulary, caseless.get(document, frozenset()))
            documents.append(
                PagedDocument(document, name, source, first_id, last_id, root, roles.get(source), kind)
            )
    return documents


def _caseless_attributes(session: Session) -> dict[int, Caseless]:
    """Each document's caseless attributes. The pages do not show them, because they came from the DTD."""
    pairs = {
        path: (element, name) for path, element, name in session.fetch(session.database.statement(_pairs))
    }
    found: dict[int, set[tuple[str, str]]] = defaultdict(set)
    for rows in session.stream(session.database.statement(_caseless_paths)) if pairs else ():
        for document, path in rows:
            found[document].add(pairs.get(path, ("", "")))
    shared: dict[Caseless, Caseless] = {}
    return {document: shared.setdefault(frozenset(own), frozenset(own)) for document, own in found.items()}


def in_groups(documents: Sequence[PagedDocument]) -> Iterator[list[PagedDocument]]:
    """Documents whose ids follow each other, and that were loaded with the same roles."""
    group: list[PagedDocument] = []
    for document in documents:
        if group:
            last = group[-1]
            follows = (document.id, document.first_id, document.roles) == (
                last.id + 1,
                last.last_id + 1,
                last.roles,
            )
            if not follows or document.first_id - group[0].first_id > GROUP_IDS:
                yield group
                group = []
        group.append(document)
    if group:
        yield group


def shred_again(session: Session, group: Sequence[PagedDocument]) -> Iterator[Batch]:
    return shred(_pieces(session, group), json.loads(group[0].roles or "{}"), is_stored=True)


def _pieces(session: Session, group: Sequence[PagedDocument]) -> Iterator[Pieces]:
    next_id, number = group[0].first_id, 0
    while number < len(group):
        first_id, first_number, pages, stops = next_id, number, [], []
        for last_id, content in fetch_pages(session, next_id, PAGES_AT_ONCE, group[number].id, group[-1].id):
            pages.append(Page(last_id, content))
            if pages[-1].first_id != next_id or last_id > group[number].last_id:
                raise ValueError("a page is missing or out of place")
            next_id = last_id + 1
            if last_id == group[number].last_id:
                stops.append(next_id - first_id)
                number += 1
                if number == len(group):
                    break
        kinds = [document.kind for document in group[first_number : number + 1]]
        yield join_pages(pages, kinds, np.array(stops, np.int64))


def _documents(tables: Tables) -> Select[Any]:
    columns = "id", "name", "source", "first_id", "last_id", "root", "syntax", "vocabulary"
    return select(*tables.document.c[columns]).order_by(tables.document.c.id)


def _roles(tables: Tables) -> Select[Any]:
    source = tables.source.c
    return select(source.name, source.roles).where(source.roles.is_not(None))


def _pairs(tables: Tables) -> Select[Any]:
    path, parent = tables.structure.c, tables.structure.alias("above").c
    element, attribute = tables.name.alias("element").c, tables.name.c
    return select(path.id, element.name, attribute.name).where(
        path.caseless > 0, parent.id == path.parent, element.id == parent.name, attribute.id == path.name
    )


def _caseless_paths(tables: Tables) -> Select[Any]:
    attribute = tables.attribute.c
    return select(attribute.document, attribute.path).where(attribute.caseless.is_not(None)).distinct()
