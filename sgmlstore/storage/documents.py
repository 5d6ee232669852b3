"""The stored documents, and finding them by name or by path."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import Select, bindparam, select

from sgmlstore.errors import Error, NotFound
from sgmlstore.readers.events import PAGE_SYNTAXES
from sgmlstore.storage.tables import Tables

if TYPE_CHECKING:
    from sgmlstore.readers.events import Syntax
    from sgmlstore.storage.session import Session

_NAMES_COMPARED = 20_000


class DocumentInfo(NamedTuple):
    id: int
    name: str
    source: str  # the file's name; documents of one file are replaced and deleted together
    syntax: Syntax
    first_id: int
    last_id: int
    root: int  # the top element's id
    root_name: str
    elements: int

    @property
    def is_html(self) -> bool:
        """Whether it is HTML or XHTML, whose element names have a meaning that is known."""
        return self.syntax in PAGE_SYNTAXES


def _documents(tables: Tables) -> Select[Any]:
    columns: list[Any] = [tables.document.c[field] for field in DocumentInfo._fields]
    columns[DocumentInfo._fields.index("root_name")] = tables.name.c.name.label("root_name")
    return (
        select(*columns)
        .join_from(tables.document, tables.name, tables.name.c.id == tables.document.c.root_name)
        .order_by(tables.document.c.id)
    )


def _named(tables: Tables) -> Select[Any]:
    return _documents(tables).where(tables.document.c.name == bindparam("name"))


def _source(tables: Tables) -> Select[Any]:
    return select(tables.source.c.name).where(tables.source.c.name == bindparam("name"))


def _of_source(tables: Tables) -> Select[Any]:
    return _documents(tables).where(tables.document.c.source == bindparam("name"))


def _first_ending_after(tables: Tables) -> Select[Any]:
    last_id = tables.document.c.last_id
    return _documents(tables).where(last_id >= bindparam("id")).order_by(None).order_by(last_id).limit(1)


def list_documents(session: Session) -> Iterator[DocumentInfo]:
    """All documents, in load order."""
    for rows in session.stream(session.database.statement(_documents)):
        yield from map(DocumentInfo._make, rows)


def document_around(session: Session, event_id: int) -> DocumentInfo:
    """The document that an id belongs to."""
    if 0 < event_id < 2**63:
        for row in session.fetch(session.database.statement(_first_ending_after), {"id": event_id}):
            if (document := DocumentInfo._make(row)).first_id <= event_id:
                return document
    raise no_element(event_id)


def no_element(element_id: object) -> NotFound:
    return NotFound(
        f"no stored element has the id {element_id!r}; its document may have been deleted or replaced"
    )


def find_documents(session: Session, name_or_path: str | os.PathLike[str]) -> list[DocumentInfo]:
    """The document of this name, or all that came from this file."""
    given = os.fspath(name_or_path).replace("\0", "\\0")
    for name in (given, os.path.realpath(os.path.expanduser(given))):
        # As a load spells a path whose bytes are no UTF-8.
        name = name.encode(errors="surrogateescape").decode(errors="backslashreplace")
        # Where one file holds most documents, PostgreSQL scans them all for a source: so only for a real one.
        is_source = session.fetch(session.database.statement(_source), {"name": name})
        build = _of_source if is_source else _named
        if rows := session.fetch(session.database.statement(build), {"name": name}):
            return list(map(DocumentInfo._make, rows))
    nearest = _nearest_names(session, given)
    advice = f"; did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
    raise NotFound(f"no document named {given!r} is stored{advice}")


def find_document(session: Session, name_or_path: str | os.PathLike[str]) -> DocumentInfo:
    first, *others = find_documents(session, name_or_path)
    if others:
        raise Error(
            f"{first.source} holds {len(others) + 1} documents; name one of them, such as {first.name!r}"
        )
    return first


def _nearest_names(session: Session, given: str) -> list[str]:
    from difflib import get_close_matches

    by_file_name: dict[str, list[str]] = {}
    for document in islice(list_documents(session), _NAMES_COMPARED):
        names = by_file_name.setdefault(os.path.basename(document.source), [])
        if document.source not in names[-1:]:
            names.append(document.source)
    close = get_close_matches(os.path.basename(given)[:200], by_file_name, cutoff=0.7)
    return [name for file_name in close for name in by_file_name[file_name][:3]][:3]
