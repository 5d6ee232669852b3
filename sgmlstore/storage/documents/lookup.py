"""The stored documents, and finding them by name, path, folder or glob."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import CompoundSelect, Select, Text, bindparam, select, union

from sgmlstore.errors import Error, NotFound
from sgmlstore.readers.options import PAGE_SYNTAXES
from sgmlstore.storage.documents.conditions import is_listed, listed
from sgmlstore.storage.documents.metadata import read_metadata
from sgmlstore.storage.tables import Tables

if TYPE_CHECKING:
    from sgmlstore.readers.options import Syntax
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


class StoredDocument(DocumentInfo):
    """A document as users see it listed."""

    meta: dict[str, str]


class SourcePlace(NamedTuple):
    name: str
    location: str | None  # the path at which it was found, if it came from a file and was given no name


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


def _of_sources(tables: Tables) -> Select[Any]:
    return _documents(tables).where(is_listed(tables, tables.document.c.source, "sources"))


def _sources_between(tables: Tables) -> CompoundSelect[Any]:
    source = tables.source.c
    places = select(source.name, source.location)
    low, high = bindparam("low", type_=Text), bindparam("high", type_=Text)
    return union(*(places.where(column >= low, column < high) for column in (source.name, source.location)))


def _first_ending_after(tables: Tables) -> Select[Any]:
    last_id = tables.document.c.last_id
    return _documents(tables).where(last_id >= bindparam("id")).order_by(None).order_by(last_id).limit(1)


def list_documents(session: Session) -> Iterator[DocumentInfo]:
    """All documents, in load order."""
    for rows in session.stream(session.database.statement(_documents)):
        yield from map(DocumentInfo._make, rows)


def documents_with_metadata(session: Session) -> list[StoredDocument]:
    metadata = read_metadata(session)
    documents = [StoredDocument(*document) for document in list_documents(session)]
    for document in documents:
        document.meta = dict(metadata.get(document.source, ()))
    return documents


def documents_of_sources(session: Session, sources: Iterable[str]) -> list[DocumentInfo]:
    rows = session.fetch(session.database.statement(_of_sources), {"sources": listed(session, sources)})
    return list(map(DocumentInfo._make, rows))


def sources_under(session: Session, prefix: str) -> list[SourcePlace]:
    """The sources whose name or location starts with a folder's path and its separator; for "", all."""
    bounds = {"low": prefix, "high": prefix[:-1] + chr(ord(prefix[-1]) + 1) if prefix else chr(0x10FFFF)}
    return list(map(SourcePlace._make, session.fetch(session.database.statement(_sources_between), bounds)))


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
    if found := _by_name(session, given):
        return found
    if inside := _in_folder(session, given):
        raise Error(f"{given} is a folder or an archive; name a document in it, such as {min(inside)!r}")
    raise _not_found(session, given)


def select_documents(session: Session, targets: Iterable[str]) -> list[DocumentInfo]:
    """The documents that names, files, folders, archives and globs stand for, in load order.

    Each target has to stand for at least one.
    """
    documents: set[DocumentInfo] = set()
    for target in targets:
        given = target.replace("\0", "\\0")
        if found := _by_name(session, given):
            documents.update(found)
        elif sources := _in_folder(session, given) or _matching(session, given):
            documents.update(documents_of_sources(session, sources))
        else:
            raise _not_found(session, given)
    return sorted(documents)


def _by_name(session: Session, given: str) -> list[DocumentInfo]:
    for name in (_storable(given), _resolved(given)):
        # Where one file holds most documents, PostgreSQL scans them all to find none, so this is asked first.
        is_source = session.fetch(session.database.statement(_source), {"name": name})
        build = _of_source if is_source else _named
        if rows := session.fetch(session.database.statement(build), {"name": name}):
            return list(map(DocumentInfo._make, rows))
    return []


def _in_folder(session: Session, given: str) -> list[str]:
    # An empty argument is a slip, not the current folder. An address means one page, not its whole site.
    if not given or "://" in given:
        return []
    for folder in (_resolved(given), _storable(given)):
        if places := sources_under(session, os.path.join(folder, "")):
            return [place.name for place in places]
    return []


def _matching(session: Session, given: str) -> list[str]:
    """The files that a glob matches, or else the addresses and the names that users gave."""
    from sgmlstore.sources.globs import is_glob, matches_glob, split_glob

    if not is_glob(given):
        return []
    folder, pattern = split_glob(_storable(given))
    for prefix in (os.path.join(_resolved(folder), ""), folder):
        found = [
            place.name
            for place in sources_under(session, prefix)
            if any(
                path
                and path.startswith(prefix)
                and (prefix or not os.path.isabs(path))
                and matches_glob(pattern, path[len(prefix) :])
                for path in place
            )
        ]
        if found:
            return found
    return []


def _resolved(path: str) -> str:
    try:
        return _storable(os.path.realpath(os.path.expanduser(path)))
    except UnicodeError:
        return _storable(path)


def _storable(name: str) -> str:
    """The name as a load stores it, which matters for a path whose bytes are not UTF-8."""
    try:
        return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
    except UnicodeError:
        return name.encode(errors="backslashreplace").decode()


def _not_found(session: Session, given: str) -> NotFound:
    nearest = _nearest_names(session, given)
    advice = f"; did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
    return NotFound(f"no document named {given!r} is stored{advice}")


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
