"""The store's settings: JSON values by name."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from sqlalchemy import Select, bindparam, delete, insert, select

from sgmlstore.storage.tables import Tables

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session


def _setting(tables: Tables) -> Select[Any]:
    return select(tables.setting.c.value).where(tables.setting.c.name == bindparam("name"))


def get_setting(session: Session, name: str, default: Any = None) -> Any:
    rows = session.fetch(session.database.statement(_setting), {"name": name})
    return json.loads(rows[0][0]) if rows else default


def set_setting(session: Session, name: str, value: Any) -> None:
    table = session.database.tables.setting
    session.connection.execute(delete(table).where(table.c.name == name))
    session.connection.execute(insert(table).values(name=name, value=json.dumps(value)))
