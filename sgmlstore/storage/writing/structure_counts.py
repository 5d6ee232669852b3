"""Keeps the structure's counts in step with the documents that one transaction adds and removes."""

from __future__ import annotations

import json
from collections.abc import Sequence
from secrets import randbits
from typing import TYPE_CHECKING, Any

import numpy as np
from sqlalchemy import (
    JSON,
    BigInteger,
    ClauseElement,
    Delete,
    Integer,
    Select,
    bindparam,
    cast,
    delete,
    exists,
    literal_column,
    select,
    update,
)

from sgmlstore.storage.constants import COUNTS
from sgmlstore.storage.documents.conditions import is_listed, listed
from sgmlstore.storage.shredding.columns import Array, Columns
from sgmlstore.storage.tables import Tables
from sgmlstore.storage.writing.bulk import json_members

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session

_COUNT, _REPEATED = COUNTS.index("count"), COUNTS.index("repeated")
_LOCK_SPACE = int.from_bytes(b"path")


def hold_paths(session: Session) -> None:
    """Keeps others from deleting unused paths and names until this transaction ends."""
    _lock_paths(session, "pg_advisory_xact_lock_shared")


def _lock_paths(session: Session, function: str) -> bool:
    database = session.database
    if database.backend == "sqlite":
        return True
    sql = f"SELECT {function}({_LOCK_SPACE}, CAST(CAST(CAST(%s AS regclass) AS oid) AS integer))"
    return bool(session.execute(sql, [database.quoted(database.tables.structure)])[0][0])


class StructureCounts:
    """Nothing is written until `save`, so a path that a replaced document brings again keeps its id."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.changes: dict[int, Array] = {}  # by path, in the order of COUNTS

    def change(self, counts: Columns, sign: int) -> None:
        """`counts` has a `path` and each of COUNTS."""
        changes = sign * np.stack([counts[name] for name in COUNTS], axis=1)
        for path, change in zip(counts["path"].tolist(), changes, strict=True):
            self.changes[path] = self.changes[path] + change if path in self.changes else change

    def save(self) -> None:
        session = self._session
        changes_what_is_required = self._changes_what_is_required()
        if self._update_counts() or changes_what_is_required:
            session.shape = randbits(62)
            self._fetch(_set_shape, drawn=session.shape)
        # Another loader may be about to commit elements at an unused path. The last to finish cleans up.
        if self._fetch(_any_unused) and _lock_paths(session, "pg_try_advisory_xact_lock"):
            names = {name for (name,) in self._fetch(_delete_unused_paths)}
            self._fetch(_delete_unused_names, names=listed(session, names))

    def _changes_what_is_required(self) -> bool:
        """Whether some path starts or stops being one that every element at its parent path has."""
        unchanged = np.zeros(len(COUNTS), np.int64)
        for path, parent, lacking in self._fetch(_gaps, parents=listed(self._session, self.changes)):
            change = self.changes.get(path, unchanged)
            after = lacking + self.changes[parent][_COUNT] - change[_COUNT] + change[_REPEATED]
            if bool(after) != bool(lacking):
                return True
        return False

    def _update_counts(self) -> bool:
        """Tells whether a count left or reached zero."""
        changed = [path for path, change in self.changes.items() if change.any()]
        found = np.array(self._fetch(_counts, paths=listed(self._session, changed)), np.int64)
        if not len(found):
            return False
        paths, before = found[:, 0].tolist(), found[:, 1:]
        after = before + [self.changes[path] for path in paths]
        self._fetch(_set_counts, counts=json.dumps(dict(zip(paths, after.tolist(), strict=True))))
        return bool(((before == 0) != (after == 0)).any())

    def _fetch(self, build: Any, **values: Any) -> Sequence[Any]:
        return self._session.fetch(self._session.database.statement(build), values)


def _set_shape(tables: Tables) -> ClauseElement:
    return update(tables.state).values(shape=bindparam("drawn"))


def _set_counts(tables: Tables) -> ClauseElement:
    """The parameter is a JSON object, with an array of COUNTS for each path."""
    given = json_members(tables.backend, "counts").c
    array = given.value if tables.backend == "sqlite" else cast(given.value, JSON)
    values = {
        name: cast(array.op("->>")(literal_column(str(place))), BigInteger)
        for place, name in enumerate(COUNTS)
    }
    return update(tables.structure).where(tables.structure.c.id == cast(given["key"], Integer)).values(values)


def _counts(tables: Tables) -> Select[Any]:
    path = tables.structure.c
    return select(path.id, *(path[count] for count in COUNTS)).where(is_listed(tables, path.id, "paths"))


def _gaps(tables: Tables) -> Select[Any]:
    """The paths under some parent paths, each with the number of parent elements that lack it."""
    path, parent = tables.structure.c, tables.structure.alias("above").c
    return select(path.id, path.parent, parent["count"] - path["count"] + path.repeated).where(
        is_listed(tables, parent.id, "parents"), path.parent == parent.id
    )


def _is_unused(tables: Tables) -> Any:
    return tables.structure.c["count"] <= literal_column("0")


def _any_unused(tables: Tables) -> Select[Any]:
    return select(tables.structure.c.id).where(_is_unused(tables)).limit(1)


def _delete_unused_paths(tables: Tables) -> ClauseElement:
    return delete(tables.structure).where(_is_unused(tables)).returning(tables.structure.c.name)


def _delete_unused_names(tables: Tables) -> Delete:
    is_used = exists().where(tables.structure.c.name == tables.name.c.id)
    return delete(tables.name).where(is_listed(tables, tables.name.c.id, "names"), ~is_used)
