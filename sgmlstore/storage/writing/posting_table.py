"""Keeps PostgreSQL's posting table in step with the text rows that one transaction adds and removes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from sqlalchemy import ClauseElement, Select, bindparam, delete, select

from sgmlstore.storage.documents.conditions import Extent
from sgmlstore.storage.shredding.columns import Columns
from sgmlstore.storage.shredding.postings import (
    SEGMENT_IDS,
    posting_rows,
    postings_of_texts,
    stored_occurrences,
)
from sgmlstore.storage.tables import Tables
from sgmlstore.storage.writing.bulk import insert_rows

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session
    from sgmlstore.storage.shredding.shredder import Batch

# So many wait to be inserted together. That takes about 25 MB.
WAITING_ROWS = 8_000


class PostingEdits:
    def __init__(self, session: Session) -> None:
        self._session, self._is_needed = session, session.database.backend == "postgresql"
        self._waiting = Columns()

    def add(self, batch: Batch) -> None:
        """This does not use the session."""
        if self._is_needed:
            for rows in postings_of_texts(batch.texts, batch.terms):
                self._waiting = self._waiting.followed_by(rows)

    def save_if_many(self) -> None:
        if self._waiting.size >= WAITING_ROWS:
            self.save()

    def save(self) -> None:
        """In the order of the words, so that a search finds a word's rows on few pages."""
        if self._waiting.size:
            rows, self._waiting = self._waiting.take(self._waiting["words"].argsort()), Columns()
            insert_rows(self._session, self._session.database.tables.posting, rows)

    def remove(self, extents: Sequence[Extent]) -> None:
        """The extents are in order. A segment that has other documents too is written again without them."""
        if not (self._is_needed and extents):
            return
        fetch, statement = self._session.fetch, self._session.database.statement
        segments = {each for extent in extents for each in fetch(statement(_segments_in), extent._asdict())}
        edges = np.array([(extent.first_id, extent.last_id + 1) for extent in extents], np.int64).ravel()
        for first_id, document in sorted(segments):
            rows = fetch(statement(_take_segment), {"first": first_id, "owner": document})
            found = stored_occurrences(first_id, rows)
            kept = found.take(edges.searchsorted(found.ids, "right") % 2 == 0)
            if len(kept.ids):
                self._waiting = self._waiting.followed_by(posting_rows(kept, document))
                self.save_if_many()
        self.save()  # a later removal may need these segments again


def _segments_in(tables: Tables) -> Select[Any]:
    posting, first_id = tables.posting.c, bindparam("first_id", type_=tables.posting.c.first_id.type)
    starts_near = posting.first_id.between(first_id - SEGMENT_IDS, bindparam("last_id"))
    return (
        select(posting.first_id, posting.document).where(starts_near, posting.last_id >= first_id).distinct()
    )


def _take_segment(tables: Tables) -> ClauseElement:
    posting = tables.posting.c
    rows = delete(tables.posting).where(
        posting.first_id == bindparam("first"), posting.document == bindparam("owner")
    )
    return rows.returning(posting.words, posting.places)
