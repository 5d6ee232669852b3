"""What snippets and hits need to know of a document."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from sqlalchemy import Select, select

from sgmlstore.ranking.cache import cache_of
from sgmlstore.snippets.content.kinds import ElementKinds
from sgmlstore.storage.documents.conditions import is_listed, listed
from sgmlstore.storage.documents.roles import stored_vocabulary
from sgmlstore.storage.session import Session
from sgmlstore.storage.structure import structure_of
from sgmlstore.storage.tables import Tables


class QuotedDocument(NamedTuple):
    name: str
    root: int  # the top element's id
    kinds: ElementKinds


def documents_of(session: Session, ids: Iterable[int]) -> dict[int, QuotedDocument]:
    """Those that the store's cache lacks are read together."""
    cache, statement = cache_of(session), session.database.statement

    def kinds(vocabulary: str, roles: str | None) -> ElementKinds:
        return cache.keep(
            ("kinds", vocabulary, roles),
            lambda: ElementKinds(structure_of(session), stored_vocabulary(vocabulary, roles)),
        )

    def read(unread: list[int]) -> Iterable[tuple[int, QuotedDocument]]:
        # After a load in the same transaction, Citus refuses to join these two tables across shards.
        rows = session.fetch(statement(_documents), {"ids": listed(session, unread)})
        sources = listed(session, {row[1] for row in rows})
        roles: dict[str, str | None] = dict(session.fetch(statement(_roles), {"sources": sources}))
        for document, source, name, root, vocabulary in rows:
            yield document, QuotedDocument(name, root, kinds(vocabulary, roles[source]))

    return cache.keep_each("document", ids, read)


def _documents(tables: Tables) -> Select[Any]:
    document = tables.document.c
    columns = document.id, document.source, document.name, document.root, document.vocabulary
    return select(*columns).where(is_listed(tables, document.id, "ids"))


def _roles(tables: Tables) -> Select[Any]:
    source = tables.source.c
    return select(source.name, source.roles).where(is_listed(tables, source.name, "sources"))
