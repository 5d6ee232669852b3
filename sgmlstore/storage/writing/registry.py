"""Giving out ids: ranges for documents and their pieces, and one each for new names and paths.

Everything here needs the writers' lock. A loader that works beside others calls it in short transactions of
their own, so a new path is committed with counts of zero before its elements are. Readers skip such paths.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from sqlalchemy import ClauseElement, Select, bindparam, func, select, update

from sgmlstore.storage.constants import COUNTS
from sgmlstore.storage.documents.conditions import is_listed, listed
from sgmlstore.storage.shredding.columns import Columns, objects
from sgmlstore.storage.tables import Tables
from sgmlstore.storage.writing.bulk import insert_rows
from sgmlstore.storage.writing.placement import Placement, Step, StoredIds

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session


class Reservation(Placement):
    """Consecutive ids for documents and for their pieces. They end before `stop_document` and `stop_id`."""

    def __init__(self, session: Session, documents: int, ids: int) -> None:
        values = {"documents": documents, "ids": ids}
        [(self.stop_document, self.stop_id)] = session.fetch(session.database.statement(_advance), values)
        super().__init__(self.stop_document - documents, self.stop_id - ids)

    @property
    def is_exceeded(self) -> bool:
        return bool(self.next_document > self.stop_document or self.next_id > self.stop_id)

    def resize(self, session: Session, stop_document: int, stop_id: int) -> None:
        """Moves the end, unless later ids have been given out."""
        values = {"document": stop_document, "piece": stop_id, "stop": self.stop_id}
        if session.fetch(session.database.statement(_move_end), values):
            self.stop_document, self.stop_id = stop_document, stop_id


class Registry(StoredIds):
    """Adds the names and paths that the store lacks. Set `session` before each use."""

    session: Session

    def __init__(self) -> None:
        super().__init__({}, {})
        self._lineages: dict[int, tuple[int, str]] = {0: (0, "[]")}  # by path: its depth and lineage

    def name_ids(self, names: list[str]) -> list[int]:
        if unknown := [name for name in names if name not in self.names]:
            self.names.update(self._fetch(_name_ids, names=listed(self.session, unknown)))
        if new := [name for name in unknown if name not in self.names]:
            ids = np.arange(len(new)) + self._fetch(_last_name)[0][0] + 1
            insert_rows(self.session, self.session.database.tables.name, Columns(id=ids, name=objects(new)))
            self.names.update(zip(new, ids.tolist(), strict=True))
        return super().name_ids(names)

    def path_ids(self, steps: list[Step]) -> list[int]:
        if parents := {step[0] for step in steps if step not in self.steps}:
            for path, parent, name, flag, *lineage in self._fetch(
                _children, ids=listed(self.session, parents)
            ):
                self.steps[parent, name, bool(flag)], self._lineages[path] = path, tuple(lineage)
        if new := [step for step in steps if step not in self.steps]:
            self._insert_paths(new)
        return super().path_ids(steps)

    def _insert_paths(self, steps: list[Step]) -> None:
        ids = np.arange(len(steps)) + self._fetch(_last_path)[0][0] + 1
        for path, (parent, name, is_attribute) in zip(ids.tolist(), steps, strict=True):
            depth, above = self._lineages[parent]
            own = f"{above[:-1]},{name}]" if parent else f"[{name}]"
            self.steps[parent, name, is_attribute] = path
            self._lineages[path] = depth + 1, above if is_attribute else own
        parents, names, flags = np.array(steps, np.int64).T
        depths, lineages = zip(*map(self._lineages.__getitem__, ids.tolist()), strict=True)
        rows = Columns(
            dict.fromkeys(COUNTS, np.zeros(len(steps), np.int64)),
            id=ids,
            parent=parents,
            name=names,
            is_attribute=flags.astype(bool),
            depth=np.array(depths),
            lineage=objects(lineages),
        )
        insert_rows(self.session, self.session.database.tables.structure, rows)

    def _fetch(self, build: Any, **values: Any) -> Sequence[Any]:
        return self.session.fetch(self.session.database.statement(build), values)


def _advance(tables: Tables) -> ClauseElement:
    state = tables.state.c
    return (
        update(tables.state)
        .prefix_with("OR FAIL", dialect="sqlite")  # as in bulk.py, and so FTS5 goes on gathering
        .values(
            next_document=state.next_document + bindparam("documents"),
            next_id=state.next_id + bindparam("ids"),
        )
        .returning(state.next_document, state.next_id)
    )


def _move_end(tables: Tables) -> ClauseElement:
    state = tables.state.c
    return (
        update(tables.state)
        .where(state.next_id == bindparam("stop"))
        .values(next_document=bindparam("document"), next_id=bindparam("piece"))
        .returning(state.id)
    )


def _last_name(tables: Tables) -> Select[Any]:
    return select(func.coalesce(func.max(tables.name.c.id), 0))


def _last_path(tables: Tables) -> Select[Any]:
    return select(func.coalesce(func.max(tables.structure.c.id), 0))


def _name_ids(tables: Tables) -> Select[Any]:
    return select(tables.name.c.name, tables.name.c.id).where(is_listed(tables, tables.name.c.name, "names"))


def _children(tables: Tables) -> Select[Any]:
    path = tables.structure.c
    return select(path.id, path.parent, path.name, path.is_attribute, path.depth, path.lineage).where(
        is_listed(tables, path.parent, "ids")
    )
