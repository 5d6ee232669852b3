"""A shredder's rows, whose ids count from 0, as they stand in the tables."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

import numpy as np

from sgmlstore.storage.loading.columns import Array, Columns, Numbering, nulls, objects
from sgmlstore.storage.loading.outline import NO_PATH
from sgmlstore.text.words import word_string

if TYPE_CHECKING:
    from sgmlstore.storage.loading.shredder import Batch


class StoredIds(Protocol):
    def name_ids(self, names: list[str]) -> list[int]: ...
    def path_id(self, parent: int, name: int, is_attribute: bool) -> int: ...


class Placement:
    """Follows the batches of one shredder."""

    def __init__(self, backend: str, stored: StoredIds, first_document: int, first_id: int) -> None:
        self._backend, self._stored = backend, stored
        self._first_document, self._first_id = first_document, first_id
        self._names: list[int] = []
        self._paths: list[int] = []

    def place(self, batch: Batch) -> None:
        names, paths = self._names, self._paths
        names += self._stored.name_ids(batch.names)
        for parent, name, is_attribute in batch.paths:
            paths.append(
                self._stored.path_id(0 if parent == NO_PATH else paths[parent], names[name], is_attribute)
            )
        name_ids, path_ids = np.array(names, np.int64), np.array(paths, np.int64)
        for rows in (batch.tags, batch.attributes):
            rows["name"], rows["path"] = name_ids[rows["name"]], path_ids[rows["path"]]
        for rows in (batch.tags, batch.attributes, batch.texts, batch.pages):
            rows["id"] = rows["id"] + self._first_id
            rows["document"] = rows["document"] + self._first_document
        documents = batch.documents
        documents["id"] = documents["id"] + self._first_document
        documents["root_name"] = name_ids[documents["root_name"]]
        for column in ("first_id", "last_id", "root"):
            documents[column] = documents[column] + self._first_id
        if self._backend == "postgresql":
            batch.attributes["words"] = _attribute_words(batch.attributes)


def _attribute_words(attributes: Columns) -> Array:
    values = np.where(nulls(attributes["value"]), attributes["long_value"], attributes["value"])
    distinct = Numbering()
    numbers = distinct.numbers(values.tolist())
    return objects(list(map(word_string, distinct.keys_in_order)))[numbers]


def path_counts(batch: Batch) -> tuple[list[int], Array]:
    """The paths of a batch's rows, and what the rows add to each one's counts in the structure."""
    tags, attributes = batch.tags, batch.attributes
    paths, which = np.unique(np.concatenate((tags["path"], attributes["path"])), return_inverse=True)
    of_tags = which[: tags.size]
    is_long, is_no_number = (
        np.concatenate((nulls(tags[column]), nulls(attributes[column]))) for column in ("value", "number")
    )
    columns = [
        np.bincount(chosen, weights, len(paths))
        for chosen, weights in (
            (which, None),
            (of_tags, tags["has_text"]),
            (of_tags, tags["position"] > 1),
            (of_tags, ~nulls(tags["words"])),
            (which, is_long),
            (which, ~is_no_number),
            (which, is_no_number & ~is_long),
            (of_tags, tags["word_count"]),
        )
    ]
    return paths.tolist(), np.array(columns, np.int64).T
