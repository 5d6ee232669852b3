"""The roles of names in a stored document."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from sqlalchemy import Select, bindparam, select

from sgmlstore.errors import NotFound
from sgmlstore.storage.tables import Tables
from sgmlstore.text.roles import Vocabulary, vocabulary_named

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session


def document_vocabulary(session: Session, document_id: int) -> Vocabulary:
    """The vocabulary that a document was loaded with, and the roles that the user gave."""
    for name, roles in session.fetch(session.database.statement(_vocabulary), {"id": document_id}):
        return stored_vocabulary(name, roles)
    raise NotFound(f"no stored document has the id {document_id}; it may have been deleted or replaced")


def stored_vocabulary(name: str, roles: str | None) -> Vocabulary:
    """From the columns `document.vocabulary` and `source.roles`."""
    return vocabulary_named(name).overridden(json.loads(roles or "{}"))


def _vocabulary(tables: Tables) -> Select[Any]:
    document, source = tables.document.c, tables.source.c
    return (
        select(document.vocabulary, source.roles)
        .join_from(tables.document, tables.source, source.name == document.source)
        .where(document.id == bindparam("id"))
    )
