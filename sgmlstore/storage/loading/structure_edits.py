"""Keeps the name and structure tables in step with the documents that one transaction adds and removes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from secrets import randbits
from typing import TYPE_CHECKING, Any

import numpy as np
from sqlalchemy import Delete, Select, bindparam, delete, exists, func, select, update

from sgmlstore.storage.constants import COUNTS
from sgmlstore.storage.loading.bulk import insert_rows
from sgmlstore.storage.loading.columns import Array, Columns, objects
from sgmlstore.storage.loading.sql import is_listed, listed
from sgmlstore.storage.tables import Tables

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session

_COUNT, _REPEATED = COUNTS.index("count"), COUNTS.index("repeated")


@dataclass(slots=True)
class _Path:
    id: int
    depth: int
    lineage: str


class StructureEdits:
    """Nothing is written until `save`, so a path that a replaced document brings again keeps its id."""

    def __init__(self, session: Session) -> None:
        self._session = session
        [(self._last_name, self._last_stored_path)] = self._fetch(_last_ids)
        self._names: dict[str, int] = {}
        self._new_names: list[str] = []
        self._steps: dict[tuple[int, int, bool], int] = {}
        self._paths = {0: _Path(0, 0, "[]")}
        self._new_steps: list[tuple[int, int, bool]] = []
        self._changes: dict[int, Array] = {}

    def name_ids(self, names: list[str]) -> list[int]:
        if unknown := [name for name in names if name not in self._names]:
            self._names.update(self._fetch(_name_ids, names=listed(self._session, unknown)))
            for name in unknown:
                if name not in self._names:
                    self._new_names.append(name)
                    self._names[name] = self._last_name + len(self._new_names)
        return [self._names[name] for name in names]

    def path_id(self, parent: int, name: int, is_attribute: bool) -> int:
        step = parent, name, is_attribute
        if step not in self._steps:
            may_be_stored = parent <= self._last_stored_path and name <= self._last_name
            if stored := may_be_stored and self._fetch(_step, parent=parent, name=name, flag=is_attribute):
                path = _Path(*stored[0])
            else:
                self._new_steps.append(step)
                above = self._paths[parent]
                names = f"{above.lineage[:-1]},{name}]" if parent else f"[{name}]"
                path_id = self._last_stored_path + len(self._new_steps)
                path = _Path(path_id, above.depth + 1, above.lineage if is_attribute else names)
            self._steps[step], self._paths[path.id] = path.id, path
        return self._steps[step]

    def change_counts(self, paths: Iterable[int], changes: Array) -> None:
        """`changes` has a row for each path, in the order of COUNTS."""
        for path, change in zip(paths, changes, strict=True):
            self._changes[path] = self._changes[path] + change if path in self._changes else change

    def save(self) -> None:
        session, tables = self._session, self._session.database.tables
        name_ids = np.arange(len(self._new_names)) + self._last_name + 1
        insert_rows(session, tables.name, Columns(id=name_ids, name=objects(self._new_names)))
        is_reshaped = bool(self._new_steps) or self._changes_a_gap()
        self._insert_new_paths()
        if self._update_stored_paths() or is_reshaped:
            session.shape = randbits(62)
            session.connection.execute(update(tables.state).values(shape=session.shape))

    def _changes_a_gap(self) -> bool:
        """Whether a path that no element above it lacked will be lacked, or the other way round."""
        unchanged = np.zeros(len(COUNTS), np.int64)
        for path, parent, lacking in self._fetch(_gaps, parents=listed(self._session, self._changes)):
            change = self._changes.get(path, unchanged)
            after = lacking + self._changes[parent][_COUNT] - change[_COUNT] + change[_REPEATED]
            if bool(after) != bool(lacking):
                return True
        return False

    def _insert_new_paths(self) -> None:
        paths = [self._paths[self._steps[step]] for step in self._new_steps]
        steps = np.array(self._new_steps, np.int64).reshape(-1, 3)
        counts = np.array([self._changes.pop(path.id) for path in paths]).reshape(-1, len(COUNTS))
        rows = Columns(
            id=np.array([path.id for path in paths]),
            parent=steps[:, 0],
            name=steps[:, 1],
            is_attribute=steps[:, 2].astype(bool),
            depth=np.array([path.depth for path in paths]),
            lineage=objects([path.lineage for path in paths]),
            **dict(zip(COUNTS, counts.T, strict=True)),
        )
        insert_rows(self._session, self._session.database.tables.structure, rows)

    def _update_stored_paths(self) -> bool:
        """Tells whether a count left or reached zero."""
        session, structure = self._session, self._session.database.tables.structure
        changed = [path for path, change in self._changes.items() if change.any()]
        reshaped, kept, gone = False, [], {}
        for path, name, *before in self._fetch(_counts, paths=listed(session, changed)):
            after = (self._changes[path] + before).tolist()
            reshaped |= list(map(bool, before)) != list(map(bool, after))
            if after[_COUNT] > 0:
                kept.append({"path": path, **dict(zip(COUNTS, after, strict=True))})
            else:
                gone[path] = name
        if kept:
            session.connection.execute(update(structure).where(structure.c.id == bindparam("path")), kept)
        if gone:
            self._fetch(_delete_paths, paths=listed(session, gone))
            self._fetch(_delete_unused_names, names=listed(session, set(gone.values())))
        return reshaped

    def _fetch(self, build: Any, **values: Any) -> Sequence[Any]:
        return self._session.fetch(self._session.database.statement(build), values)


def _last_ids(tables: Tables) -> Select[Any]:
    lasts = (select(func.coalesce(func.max(table.c.id), 0)) for table in (tables.name, tables.structure))
    return select(*(last.scalar_subquery() for last in lasts))


def _name_ids(tables: Tables) -> Select[Any]:
    return select(tables.name.c.name, tables.name.c.id).where(is_listed(tables, tables.name.c.name, "names"))


def _step(tables: Tables) -> Select[Any]:
    path = tables.structure.c
    return select(path.id, path.depth, path.lineage).where(
        path.name == bindparam("name"),
        path.parent == bindparam("parent"),
        path.is_attribute == bindparam("flag"),
    )


def _counts(tables: Tables) -> Select[Any]:
    path = tables.structure.c
    return select(path.id, path.name, *(path[count] for count in COUNTS)).where(
        is_listed(tables, path.id, "paths")
    )


def _gaps(tables: Tables) -> Select[Any]:
    """The paths under some parents, each with how many of the parent's elements lack it."""
    path, parent = tables.structure.c, tables.structure.alias("above").c
    return select(path.id, path.parent, parent["count"] - path["count"] + path.repeated).where(
        is_listed(tables, parent.id, "parents"), path.parent == parent.id
    )


def _delete_paths(tables: Tables) -> Delete:
    return delete(tables.structure).where(is_listed(tables, tables.structure.c.id, "paths"))


def _delete_unused_names(tables: Tables) -> Delete:
    is_used = exists().where(tables.structure.c.name == tables.name.c.id)
    return delete(tables.name).where(is_listed(tables, tables.name.c.id, "names"), ~is_used)
