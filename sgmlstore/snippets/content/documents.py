"""What snippets and hits need to know of a document."""

from __future__ import annotations

import json
from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

from sqlalchemy import Select, select

from sgmlstore.ranking.cache import cache_of
from sgmlstore.ranking.id_ranges import id_list, is_listed
from sgmlstore.snippets.content.kinds import ElementKinds
from sgmlstore.storage.session import Session
from sgmlstore.storage.structure import structure_of
from sgmlstore.storage.tables import Tables
from sgmlstore.text.roles import vocabulary_named


class QuotedDocument(NamedTuple):
    name: str
    root: int  # the top element's id
    kinds: ElementKinds


def documents_of(session: Session, ids: Iterable[int]) -> dict[int, QuotedDocument]:
    """Those that the store's cache lacks are read in one statement."""
    cache = cache_of(session)

    def kinds(vocabulary: str, roles: str | None) -> ElementKinds:
        return ElementKinds(
            structure_of(session), vocabulary_named(vocabulary).overridden(json.loads(roles or "{}"))
        )

    def read(unread: list[int]) -> Iterable[tuple[int, QuotedDocument]]:
        rows = session.fetch(session.database.statement(_documents), {"listed": id_list(session, unread)})
        for document, name, root, *roles in rows:
            yield document, QuotedDocument(name, root, cache.keep(("kinds", *roles), partial(kinds, *roles)))

    return cache.keep_each("document", ids, read)


def _documents(tables: Tables) -> Select[Any]:
    document, source = tables.document.c, tables.source.c
    return (
        select(document.id, document.name, document.root, document.vocabulary, source.roles)
        .join_from(tables.document, tables.source, source.name == document.source)
        .where(is_listed(tables, document.id))
    )
