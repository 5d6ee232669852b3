"""Saved snippets: one for each document and query. Deleting a document deletes its rows."""

from __future__ import annotations

import json
import os
from dataclasses import asdict
from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy import ColumnElement, delete, insert, select

from sgmlstore.errors import Error
from sgmlstore.snippets.result import Snippet
from sgmlstore.storage.documents.lookup import find_document

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session

# The query is part of a key, and PostgreSQL limits the size of those.
LONGEST_SAVED_QUERY = 500


class SavedSnippet(NamedTuple):
    document: str
    query: str
    snippet: Snippet


def _key(query: str) -> str:
    """The query as both databases can hold it. What is replaced is no part of a word anyway."""
    return query.replace("\0", " ").encode(errors="replace").decode()


def save_snippet(session: Session, document: int, query: str, snippet: Snippet) -> None:
    if len(query) > LONGEST_SAVED_QUERY:
        raise Error(f"the query of a saved snippet may have at most {LONGEST_SAVED_QUERY} characters")
    table = session.database.tables.saved_snippet
    session.connection.execute(
        delete(table).where(table.c.document == document, table.c.query == _key(query))
    )
    row = {"document": document, "query": _key(query), "snippet": json.dumps(asdict(snippet))}
    session.connection.execute(insert(table).values(row))


def _only(
    session: Session, document: str | os.PathLike[str] | None, query: str | None
) -> list[ColumnElement[bool]]:
    saved = session.database.tables.saved_snippet.c
    conditions = [] if query is None else [saved.query == _key(query)]
    if document is not None:
        conditions.append(saved.document == find_document(session, document).id)
    return conditions


def saved_snippets(
    session: Session, document: str | os.PathLike[str] | None, query: str | None
) -> list[SavedSnippet]:
    saved, documents = session.database.tables.saved_snippet, session.database.tables.document
    rows = session.connection.execute(
        select(documents.c.name, saved.c.query, saved.c.snippet)
        .join_from(saved, documents, documents.c.id == saved.c.document)
        .where(*_only(session, document, query))
        .order_by(saved.c.document, saved.c.query)
    )
    return [SavedSnippet(name, asked, _restored(stored)) for name, asked, stored in rows]


def _restored(stored: str) -> Snippet:
    fields = json.loads(stored)
    return Snippet(fields["text"], [(start, end) for start, end in fields["spans"]], fields["elements"])


def forget_snippets(session: Session, document: str | os.PathLike[str] | None, query: str | None) -> int:
    table = session.database.tables.saved_snippet
    return session.connection.execute(delete(table).where(*_only(session, document, query))).rowcount
