"""Keeping names unique. A file `page` with two documents gives `page#1`, which can also be a file's name."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from sqlalchemy import Select, select

from sgmlstore.errors import ReadError
from sgmlstore.storage.documents.conditions import is_listed, listed
from sgmlstore.storage.tables import Tables

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session

_NUMBERED = re.compile(r".*#\d+", re.DOTALL)


class NameClash(Exception):
    """Undoes a transaction, so that it can be repeated without the sources in `refused`."""

    def __init__(self, refused: dict[str, ReadError]) -> None:
        super().__init__(refused)
        self.refused = refused


def check_names(session: Session, sources: list[str]) -> None:
    """Raises NameClash if one of these sources, just written in this order, took a name that was in use."""
    statement = session.database.statement
    clashes = []
    # Two queries, because Citus cannot join these tables in a transaction that has written to both.
    own: dict[str, str] = dict(session.fetch(statement(_of_sources), {"sources": listed(session, sources)}))
    if own:
        taken = session.fetch(statement(_source_names), {"names": listed(session, own)})
        clashes += [(name, own[name]) for (name,) in taken]
    if numbered := list(filter(_NUMBERED.fullmatch, sources)):
        clashes += session.fetch(statement(_with_names), {"names": listed(session, numbered)})
    order = {source: number for number, source in enumerate(sources)}
    refused = {}
    for name, whole in clashes:
        if order.get(name, -1) > order.get(whole, -1):
            cause, source = f"a document of {whole} already has this name", name
        else:
            cause, source = f"one of its documents would be named {name}, as another file already is", whole
        refused[source] = ReadError(f"{cause}; store it under another name with --name", source)
    if refused:
        raise NameClash(refused)


def _numbered_documents(tables: Tables) -> Select[Any]:
    document = tables.document.c
    return select(document.name, document.source).where(document.name != document.source)


def _of_sources(tables: Tables) -> Select[Any]:
    return _numbered_documents(tables).where(is_listed(tables, tables.document.c.source, "sources"))


def _source_names(tables: Tables) -> Select[Any]:
    return select(tables.source.c.name).where(is_listed(tables, tables.source.c.name, "names"))


def _with_names(tables: Tables) -> Select[Any]:
    return _numbered_documents(tables).where(is_listed(tables, tables.document.c.name, "names"))
