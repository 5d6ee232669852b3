"""Values that users attach to documents. They are kept for each source, and outlast its replacement."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import date
from decimal import Decimal
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeAlias

from sqlalchemy import ClauseElement, Select, delete, select

from sgmlstore.errors import Error
from sgmlstore.storage.documents.conditions import is_listed, listed
from sgmlstore.storage.tables import Tables
from sgmlstore.text.numbers import number_of

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session

# The keys to set, each with its value, or with None to remove it. Other keys are left as they are.
Changes: TypeAlias = dict[str, str | None]

# PostgreSQL limits the size of an index entry.
MAX_KEY_BYTES = 64
MAX_VALUE_BYTES = 2_000


def checked_changes(meta: Mapping[str, object] | None) -> Changes:
    """What a user gave as `meta`, with each value as text."""
    if not isinstance(meta, Mapping | None):
        raise Error(f"meta must be a mapping such as {{'version': '15'}}, not {type(meta).__name__}")
    changes: Changes = {}
    for key, value in (meta or {}).items():
        if not isinstance(key, str) or not key:
            raise Error(f"a metadata key must be a string that is not empty, not {key!r}")
        if not isinstance(value, str | Real | Decimal | date | None):
            raise Error(
                f"the metadata value of {key!r} must be text, a number or a date, not {type(value).__name__}"
            )
        text = None if value is None else str(value).lower() if isinstance(value, bool) else str(value)
        _check_text(f"the metadata key {key[:40]!r}", key, MAX_KEY_BYTES)
        _check_text(f"the metadata value of {key!r}", text or "", MAX_VALUE_BYTES)
        changes[key] = text
    return changes


def _check_text(subject: str, text: str, most_bytes: int) -> None:
    if "\0" in text or text.encode(errors="replace").decode() != text:
        raise Error(f"{subject} holds a NUL or a lone surrogate")
    if len(text.encode()) > most_bytes:
        raise Error(f"{subject} is longer than {most_bytes:,} bytes")


def read_metadata(session: Session, sources: Iterable[str] | None = None) -> dict[str, dict[str, str]]:
    """The keys and values of these sources, or of all. A source that has none is left out."""
    if sources is None:
        rows = session.fetch(session.database.statement(_all_rows))
    else:
        rows = session.fetch(session.database.statement(_rows_of), {"sources": listed(session, sources)})
    found: dict[str, dict[str, str]] = {}
    for source, key, value in rows:
        found.setdefault(source, {})[key] = value
    return found


def metadata_keys(session: Session) -> list[str]:
    return [key for (key,) in session.fetch(session.database.statement(_keys))]


def would_change(current: Mapping[str, str], changes: Changes) -> bool:
    return any(current.get(key) != value for key, value in changes.items())


def change_metadata(session: Session, sources: list[str], changes: Changes) -> None:
    if not sources or not changes:
        return
    chosen = {"sources": listed(session, sources), "keys": listed(session, changes)}
    session.fetch(session.database.statement(_delete_keys), chosen)
    values = [(key, value, number_of(value)) for key, value in changes.items() if value is not None]
    if values:
        rows = ((source, *each) for source in sources for each in values)
        session.copy(session.database.tables.source_metadata, ("source", "key", "value", "number"), rows)


def delete_metadata(session: Session, sources: Iterable[str]) -> None:
    session.fetch(session.database.statement(_delete_rows), {"sources": listed(session, sources)})


def _all_rows(tables: Tables) -> Select[Any]:
    meta = tables.source_metadata.c
    return select(meta.source, meta.key, meta.value).order_by(meta.source, meta.key)


def _rows_of(tables: Tables) -> Select[Any]:
    return _all_rows(tables).where(is_listed(tables, tables.source_metadata.c.source, "sources"))


def _keys(tables: Tables) -> Select[Any]:
    return select(tables.source_metadata.c.key).distinct().order_by(tables.source_metadata.c.key)


def _delete_rows(tables: Tables) -> ClauseElement:
    return delete(tables.source_metadata).where(is_listed(tables, tables.source_metadata.c.source, "sources"))


def _delete_keys(tables: Tables) -> ClauseElement:
    meta = tables.source_metadata.c
    return delete(tables.source_metadata).where(
        is_listed(tables, meta.source, "sources"), is_listed(tables, meta.key, "keys")
    )
