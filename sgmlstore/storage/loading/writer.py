"""Everything that one transaction of a load or a delete writes."""

from __future__ import annotations

import json
from collections.abc import Iterable
from contextlib import closing
from typing import TYPE_CHECKING, Any

import numpy as np
from sqlalchemy import Select, Update, bindparam, select, update

from sgmlstore.storage.loading.bulk import insert_rows
from sgmlstore.storage.loading.columns import Array, Columns, objects, offsets, run_starts
from sgmlstore.storage.loading.placement import Placement, path_counts
from sgmlstore.storage.loading.removal import remove_documents, take_sources
from sgmlstore.storage.loading.structure_edits import StructureEdits
from sgmlstore.storage.loading.upkeep import upkeep_of
from sgmlstore.storage.loading.vocabulary_edits import VocabularyEdits
from sgmlstore.storage.loading.word_index import index_texts, text_table_rows
from sgmlstore.storage.state import mark_changed
from sgmlstore.storage.tables import Tables

if TYPE_CHECKING:
    from sgmlstore.storage.loading.reading import SourceRead
    from sgmlstore.storage.loading.shredder import Batch
    from sgmlstore.storage.session import Session


class Writer:
    """A context manager. The tables agree with each other again when its block ends well."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._structure, self._vocabulary = StructureEdits(session), VocabularyEdits(session)
        [(self._next_document, self._next_id)] = session.fetch(session.database.statement(_next_ids))
        self._upkeep = upkeep_of(session, self._next_id - 1)
        # While a source comes in parts: where it goes, and the names that it has used so far.
        self._placement: Placement | None = None
        self._names_of_parts: set[int] = set()

    def __enter__(self) -> Writer:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        with closing(self._upkeep):
            if kind is None:
                self._structure.save()
                self._vocabulary.save()
                values = {"document": self._next_document, "event": self._next_id}
                self._session.fetch(self._session.database.statement(_set_next_ids), values)
                mark_changed(self._session)
                self._upkeep.finish()

    def remove(self, sources: Iterable[str]) -> None:
        """Removes those of these sources that are stored."""
        for extent, names in take_sources(self._session, sources):
            self._upkeep.removed_events += extent.last_id - extent.first_id + 1
            self._upkeep.adapt()
            remove_documents(self._session, extent, names, self._structure, self._vocabulary)

    def add(self, batch: Batch, completed: list[SourceRead]) -> None:
        """Inserts a batch, which completes these sources, or none if it is a part of one."""
        session, database = self._session, self._session.database
        if self._placement is None:
            self._placement = Placement(database.backend, self._structure, self._next_document, self._next_id)
        self._placement.place(batch)
        self._upkeep.added_events += batch.events
        self._upkeep.adapt()
        insert_rows(session, database.tables.document, batch.documents)
        insert_rows(session, database.tables.tag, batch.tags)
        insert_rows(session, database.tables.attribute, batch.attributes)
        insert_rows(session, database.tables.text, text_table_rows(database.backend, batch.texts))
        insert_rows(session, database.tables.page, batch.pages)
        index_texts(session, batch.texts)
        self._structure.change_counts(*path_counts(batch))
        self._vocabulary.change_counts(batch.words, +1)
        names = np.concatenate((batch.tags["name"], batch.attributes["name"]))
        if completed:
            self._add_sources(
                completed, names, np.concatenate((batch.tags["document"], batch.attributes["document"]))
            )
            self._placement, self._names_of_parts = None, set()
        else:
            self._names_of_parts.update(names[run_starts(names)].tolist())
        self._next_document += batch.documents.size
        self._next_id += batch.events

    def _add_sources(self, sources: list[SourceRead], names: Array, documents: Array) -> None:
        later_firsts = offsets(np.array([source.documents for source in sources]), self._next_document)[1:-1]
        used = [set(self._names_of_parts) for _ in sources]
        pairs = np.searchsorted(later_firsts, documents, "right") << 32 | names
        for pair in pairs[run_starts(pairs)].tolist():
            used[pair >> 32].add(pair & 0xFFFFFFFF)
        rows = Columns(
            name=objects([source.name for source in sources]),
            fingerprint=objects([source.fingerprint for source in sources]),
            names=objects([json.dumps(sorted(ids), separators=(",", ":")) for ids in used]),
        )
        insert_rows(self._session, self._session.database.tables.source, rows)


def _next_ids(tables: Tables) -> Select[Any]:
    return select(tables.state.c.next_document, tables.state.c.next_id)


def _set_next_ids(tables: Tables) -> Update:
    return update(tables.state).values(next_document=bindparam("document"), next_id=bindparam("event"))
