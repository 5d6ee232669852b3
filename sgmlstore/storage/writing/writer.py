"""Everything that one transaction of a load, a delete or a rebuild writes."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from sgmlstore.errors import StoreError
from sgmlstore.storage.shredding.columns import Array, Columns, objects, offsets, run_starts
from sgmlstore.storage.state import mark_changed
from sgmlstore.storage.writing.bulk import insert_rows
from sgmlstore.storage.writing.placement import Placement
from sgmlstore.storage.writing.posting_table import PostingEdits
from sgmlstore.storage.writing.registry import Registry, Reservation
from sgmlstore.storage.writing.removal import remove_documents, take_sources
from sgmlstore.storage.writing.structure_counts import StructureCounts, hold_paths
from sgmlstore.storage.writing.text_table import insert_texts
from sgmlstore.storage.writing.upkeep import SideBySideUpkeep, upkeep_of
from sgmlstore.storage.writing.vocabulary_edits import VocabularyEdits

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session
    from sgmlstore.storage.shredding.shredder import Batch

# Begins another transaction. The argument tells whether it takes the writers' lock.
Begin: TypeAlias = Callable[[bool], "Session"]

# This many more are reserved for a large source, since even a small file can pull in large ones.
SPARE_IDS, SPARE_DOCUMENTS = 1 << 30, 1_000


class SourceRow(NamedTuple):
    name: str
    fingerprint: str
    location: str | None
    roles: str | None
    documents: int


class Writer:
    """A context manager. The tables agree with each other again when its block ends well.

    With `begin`, the session does not hold the writers' lock. Rows then go in beside those of other
    loaders, and the lock is taken only to get ids and, at the end, to settle what the loaders share.
    The caller must then run `upkeep.after_commit`.
    """

    def __init__(self, session: Session, begin: Begin | None = None) -> None:
        self._session = session
        self._begin_another = begin  # None once the session holds the lock
        if begin:
            hold_paths(session)
        self._registry = Registry()
        self._counts, self._vocabulary = StructureCounts(session), VocabularyEdits(session)
        self._postings = PostingEdits(session)
        self.upkeep = SideBySideUpkeep(session, lambda: begin(False)) if begin else upkeep_of(session)
        self._to_remove: list[str] = []
        self._new_sources = Columns()
        self._reservations: list[Reservation] = []
        self._names_of_parts: set[int] = set()

    def __enter__(self) -> Writer:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        with closing(self.upkeep):
            if kind is None:
                self._settle()

    @property
    def has_many_words(self) -> bool:
        """Whether more new words would have to be settled before the transaction ends."""
        return self._vocabulary.is_half_full

    def remove(self, sources: Iterable[str]) -> None:
        """Removes those of these sources that were stored before this transaction."""
        if self._begin_another:
            self._to_remove += sources
        else:
            self._remove(sources, [])

    def _remove(self, sources: Iterable[str], spared: list[tuple[int, int]]) -> None:
        taken = take_sources(self._session, sources, spared)
        for extent, names in taken:
            self.upkeep.note(removed=extent.last_id - extent.first_id + 1)
            remove_documents(self._session, extent, names, self._counts, self._vocabulary)
        self._postings.remove([extent for extent, _ in taken])

    def reserve(self, documents: int, ids: int) -> None:
        """Call this before adding the batches of one shredder, with what they have together."""
        with self._under_lock() as session:
            self._reservations.append(Reservation(session, documents, ids))
        self._names_of_parts = set()

    def reserve_amply(self, first: Batch, size: int) -> None:
        """Reserves ids for a source of about `size` bytes, of which only the first batch has been read.

        Real markup has an id for every 10 or 20 bytes. What is left over is given back, if possible.
        """
        self.reserve(SPARE_DOCUMENTS + size * first.documents.size // max(first.ids, 1), SPARE_IDS + size)

    def add_part(self, batch: Batch, source: str) -> None:
        """Inserts rows of a source of which more will follow."""
        self._insert(batch, [source], [batch.documents.size], is_one_of_many=[True])
        for rows in (batch.tags, batch.attributes):
            self._names_of_parts.update(rows["name"][run_starts(rows["name"])].tolist())

    def add(self, batch: Batch, sources: list[SourceRow]) -> None:
        """Inserts the rows of whole sources, or the last rows of one that came in parts."""
        counts = [source.documents for source in sources] if sources[1:] else [batch.documents.size]
        names = [source.name for source in sources]
        self._insert(batch, names, counts, is_one_of_many=[source.documents > 1 for source in sources])
        rows = Columns(
            {
                field: objects([getattr(source, field) for source in sources])
                for field in SourceRow._fields[:-1]
            },
            names=_names_used(batch, counts, self._names_of_parts),
        )
        self._new_sources = self._new_sources.followed_by(rows)

    def restore(self, batch: Batch, placement: Placement) -> None:
        """Inserts again what a stored document's pages give."""
        self._place(batch, placement)
        self._insert_content(batch)

    @contextmanager
    def _under_lock(self) -> Iterator[Session]:
        if self._begin_another:
            with self._begin_another(True) as session:
                yield session
        else:
            yield self._session

    def _extend(self, ids: Reservation, source: str) -> None:
        with self._under_lock() as session:
            ids.resize(session, 2 * ids.next_document - ids.first_document, ids.next_id + SPARE_IDS)
        if ids.is_exceeded:
            raise StoreError(
                f"{source} holds far more documents than its beginning suggests, and another loader has "
                "taken the ids after those reserved for it; load it again while no other load runs"
            )

    def _place(self, batch: Batch, placement: Placement) -> None:
        if batch.names or batch.paths:
            with self._under_lock() as self._registry.session:
                placement.look_up(batch, self._registry)
        placement.place(batch)

    def _insert(
        self, batch: Batch, sources: list[str], counts: list[int], is_one_of_many: list[bool]
    ) -> None:
        """`counts` tells how many of the batch's documents are from each source."""
        placement, documents = self._reservations[-1], batch.documents
        earlier = placement.next_document - placement.first_document
        self._place(batch, placement)
        if placement.is_exceeded:
            self._extend(placement, sources[0])
        documents["source"] = np.repeat(objects(sources), counts)
        documents["name"] = objects(
            [
                f"{source}#{earlier + number + 1}" if is_numbered else source
                for source, count, is_numbered in zip(sources, counts, is_one_of_many, strict=True)
                for number in range(count)
            ]
        )
        tables = self._session.database.tables
        insert_rows(self._session, tables.document, documents)
        insert_rows(self._session, tables.page, batch.pages)
        self._insert_content(batch)

    def _insert_content(self, batch: Batch) -> None:
        session, tables = self._session, self._session.database.tables
        self.upkeep.note(added=batch.ids)
        insert_rows(session, tables.tag, batch.tags)
        insert_rows(session, tables.attribute, batch.attributes)
        insert_texts(session, batch, meanwhile=partial(self._postings.add, batch))
        self._postings.save_if_many()
        self._counts.change(batch.counts, +1)
        if self._vocabulary.would_overflow(len(batch.words.words)):
            self._lock()
        self._vocabulary.change_counts(batch.words, +1)

    def _lock(self) -> None:
        """From here on, the session holds the writers' lock."""
        if self._begin_another:
            self.upkeep.clean_in_background()
            self._vocabulary.prepare()
            self._session.lock()
            self._begin_another = None
            self._remove(
                self._to_remove, [(each.first_document, each.next_document) for each in self._reservations]
            )

    def _settle(self) -> None:
        session = self._session
        self._postings.save()
        self._lock()
        for last in self._reservations[-1:]:
            if last.next_id < last.stop_id:
                last.resize(session, last.next_document, last.next_id)
        insert_rows(session, session.database.tables.source, self._new_sources)
        self._counts.save()
        self._vocabulary.save()
        mark_changed(session)
        self.upkeep.finish()


def _names_used(batch: Batch, counts: list[int], earlier: set[int]) -> Array:
    """For each source of a placed batch, its names as the source table lists them."""
    names, documents = (
        np.concatenate((batch.tags[key], batch.attributes[key])) for key in ("name", "document")
    )
    later_firsts = batch.documents["id"][offsets(np.array(counts))[1:-1]]
    used = [set(earlier) for _ in counts]
    pairs = np.searchsorted(later_firsts, documents, "right") << 32 | names
    for pair in pairs[run_starts(pairs)].tolist():
        used[pair >> 32].add(pair & 0xFFFFFFFF)
    return objects([json.dumps(sorted(ids), separators=(",", ":")) for ids in used])
