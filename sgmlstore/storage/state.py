"""The state table's version, which tells readers that what they keep is out of date."""

from __future__ import annotations

from secrets import randbits
from typing import TYPE_CHECKING

from sqlalchemy import Update, bindparam, update

from sgmlstore.storage.tables import Tables

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session


def mark_changed(session: Session) -> None:
    """Call this in every write that can change an answer."""
    # Random, so that a write that is rolled back does not give its number to another.
    session.fetch(session.database.statement(_set_version), {"drawn": randbits(62)})


def _set_version(tables: Tables) -> Update:
    return update(tables.state).values(version=bindparam("drawn"))
