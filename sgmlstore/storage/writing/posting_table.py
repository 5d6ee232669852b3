"""Taking documents out of PostgreSQL's posting table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from sqlalchemy import ClauseElement, Select, bindparam, delete, select

from sgmlstore.storage.documents.conditions import Extent
from sgmlstore.storage.tables import Tables
from sgmlstore.storage.word_index.postings import (
    SEGMENT_IDS,
    posting_rows,
    stored_occurrences,
)
from sgmlstore.storage.writing.bulk import insert_rows

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session


def remove_postings(session: Session, extents: Sequence[Extent]) -> None:
    """The extents are in order. A segment that also has other documents is written again without them."""
    database = session.database
    segments = {
        segment
        for extent in extents
        for segment in session.fetch(database.statement(_segments_in), extent._asdict())
    }
    edges = np.array([(extent.first_id, extent.last_id + 1) for extent in extents], np.int64).ravel()
    for first_id, document in sorted(segments):
        rows = session.fetch(database.statement(_take_segment), {"first": first_id, "owner": document})
        found = stored_occurrences(first_id, rows)
        kept = found.take(edges.searchsorted(found.ids, "right") % 2 == 0)
        if len(kept.ids):
            insert_rows(session, database.tables.posting, posting_rows(kept, document))


def _segments_in(tables: Tables) -> Select[Any]:
    posting, first_id = tables.posting.c, bindparam("first_id", type_=tables.posting.c.first_id.type)
    return select(posting.first_id, posting.document).where(
        posting.first_id.between(first_id - SEGMENT_IDS, bindparam("last_id")),
        posting.last_id >= first_id,
        posting.part == 0,
    )


def _take_segment(tables: Tables) -> ClauseElement:
    posting = tables.posting.c
    rows = delete(tables.posting).where(
        posting.first_id == bindparam("first"), posting.document == bindparam("owner")
    )
    return rows.returning(posting.words, posting.places)
