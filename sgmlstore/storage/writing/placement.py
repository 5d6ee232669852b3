"""Giving a shredder's rows, whose ids count from 0, the ids that they have in the tables."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from sgmlstore.storage.shredding.nesting import NO_PATH

if TYPE_CHECKING:
    from sgmlstore.storage.shredding.shredder import Batch

# A path: its parent's id or 0, its name's id, and whether it is an attribute's.
Step: TypeAlias = tuple[int, int, bool]


class StoredIds:
    """The ids of names and paths. This class knows only those that it is given; the others are -1."""

    def __init__(self, names: dict[str, int], steps: dict[Step, int]) -> None:
        self.names, self.steps = names, steps

    def name_ids(self, names: list[str]) -> list[int]:
        return [self.names.get(name, -1) for name in names]

    def path_ids(self, steps: list[Step]) -> list[int]:
        return [self.steps.get(step, -1) for step in steps]


class Placement:
    """Follows the batches of one shredder."""

    def __init__(self, first_document: int, first_id: int) -> None:
        self.first_document, self.first_id = first_document, first_id
        self.next_document, self.next_id = first_document, first_id
        self._names: list[int] = []
        self._paths = {NO_PATH: 0}

    def look_up(self, batch: Batch, stored: StoredIds) -> None:
        """Finds the ids of the names and paths that are new in a batch, one depth at a time."""
        names, paths = self._names, self._paths
        names += stored.name_ids(batch.names)
        depths: dict[int, int] = {}
        levels: dict[int, dict[int, Step]] = {}
        for path, step in enumerate(batch.paths, len(paths) - 1):
            depths[path] = depths.get(step[0], 0) + 1
            levels.setdefault(depths[path], {})[path] = step
        for level in levels.values():
            steps = [(paths[parent], names[name], flag) for parent, name, flag in level.values()]
            paths.update(zip(level, stored.path_ids(steps), strict=True))

    def place(self, batch: Batch) -> None:
        """Changes the batch's ids, after `look_up`."""
        name_ids = np.array(self._names, np.int64)
        path_ids = np.array([self._paths[path] for path in range(len(self._paths) - 1)], np.int64)
        for rows in (batch.tags, batch.attributes):
            rows["name"], rows["path"] = name_ids[rows["name"]], path_ids[rows["path"]]
        batch.counts["path"] = path_ids[batch.counts["path"]]
        for rows in filter(None, (batch.tags, batch.attributes, batch.texts, batch.pages)):
            rows["id"] = rows["id"] + self.first_id
            rows["document"] = rows["document"] + self.first_document
        documents = batch.documents
        documents["id"] = documents["id"] + self.first_document
        documents["root_name"] = name_ids[documents["root_name"]]
        for column in ("first_id", "last_id", "root"):
            documents[column] = documents[column] + self.first_id
        self.next_document += documents.size
        self.next_id += batch.ids
