"""What snippets and hits need to know of a document."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from sqlalchemy import Select, select

from sgmlstore.ranking.cache import cache_of
from sgmlstore.ranking.id_ranges import id_list, is_in_id_list
from sgmlstore.snippets.content.kinds import ElementKinds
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
        rows = session.fetch(statement(_documents), {"listed": id_list(session, unread)})
        for document, name, root, vocabulary, roles in rows:
            yield document, QuotedDocument(name, root, kinds(vocabulary, roles))

    return cache.keep_each("document", ids, read)


def _documents(tables: Tables) -> Select[Any]:
    document, source = tables.document.c, tables.source.c
    # After a load in the same transaction, Citus refuses to join these two tables on its shards.
    listed = select(tables.document).where(is_in_id_list(tables, document.id))
    found = listed.cte().prefix_with("MATERIALIZED")
    roles = select(source.roles).where(source.name == found.c.source).scalar_subquery()
    return select(found.c.id, found.c.name, found.c.root, found.c.vocabulary, roles)
