"""Reading and renaming what the store records about each source."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import Integer, Select, Text, Update, bindparam, cast, func, select, update

from sgmlstore.storage.documents.conditions import is_listed, listed
from sgmlstore.storage.loading.fingerprints import Fingerprint
from sgmlstore.storage.tables import Tables

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session


class StoredSource(NamedTuple):
    name: str
    location: str | None
    fingerprint: Fingerprint


def read_sources(session: Session, names: Iterable[str]) -> dict[str, StoredSource]:
    """Those of these sources that are stored."""
    rows = session.fetch(session.database.statement(_sources), {"names": listed(session, names)})
    return {name: StoredSource(name, location, Fingerprint.parse(text)) for name, location, text in rows}


def move_source(session: Session, old: StoredSource, new: StoredSource) -> None:
    """Gives a source another name or location. Its documents keep their ids and their metadata."""
    statement, names = session.database.statement, {"old": old.name, "new": new.name}
    session.fetch(statement(_move_source), names | {"place": new.location, "print": str(new.fingerprint)})
    if new.name != old.name:
        session.fetch(statement(_rename_documents), names | {"rest": len(old.name) + 1})
        session.fetch(statement(_rename_metadata), names)


def _sources(tables: Tables) -> Select[Any]:
    source = tables.source.c
    return select(source.name, source.location, source.fingerprint).where(
        is_listed(tables, source.name, "names")
    )


def _move_source(tables: Tables) -> Update:
    values: dict[str, Any] = {
        "name": bindparam("new"),
        "location": bindparam("place"),
        "fingerprint": bindparam("print"),
    }
    return update(tables.source).where(tables.source.c.name == bindparam("old")).values(values)


def _rename_documents(tables: Tables) -> Update:
    document, new = tables.document.c, cast(bindparam("new"), Text)
    number = func.substr(document.name, cast(bindparam("rest"), Integer))  # such as "#2", or empty
    return (
        update(tables.document)
        .where(document.source == bindparam("old"))
        .values(source=new, name=new.concat(number))
    )


def _rename_metadata(tables: Tables) -> Update:
    return (
        update(tables.source_metadata)
        .where(tables.source_metadata.c.source == bindparam("old"))
        .values(source=bindparam("new"))
    )
