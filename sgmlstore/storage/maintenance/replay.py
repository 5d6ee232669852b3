"""What the tables would hold if the stored pages were loaded again. The check compares them with this."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from sqlalchemy import Table, select

from sgmlstore.storage.constants import COUNTS
from sgmlstore.storage.maintenance.stored_pages import DAMAGE, PagedDocument, in_groups, shred_again
from sgmlstore.storage.shredding.columns import Array, Columns, cells, objects
from sgmlstore.storage.shredding.postings import occurrences_in
from sgmlstore.storage.shredding.shredder import Batch
from sgmlstore.storage.writing.placement import Placement, StoredIds
from sgmlstore.storage.writing.text_table import index_entries, text_table_rows

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session

CHECKED_TABLES = ("document", "tag", "attribute", "text")
WORD_INDEX = "word index"


@dataclass
class Expected:
    sums: Counter[tuple[str, int]] = field(default_factory=Counter)  # of rows' hashes, by table and document
    counts: dict[int, Array] = field(default_factory=dict)  # by path
    words: Counter[str] = field(default_factory=Counter)
    names: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))  # by document
    unreadable: set[int] = field(default_factory=set)  # documents

    def add_counts(self, paths: Any, counts: Any) -> None:
        for path, more in zip(paths, counts, strict=True):
            self.counts[path] = self.counts.get(path, 0) + more


def replay(session: Session, documents: Sequence[PagedDocument]) -> Expected:
    expected, stored = Expected(), _stored_ids(session)
    groups = list(in_groups(documents))
    while groups:
        group = groups.pop()
        try:
            more = _expected_of(session, group, stored)
        except DAMAGE:
            if len(group) == 1:
                expected.unreadable.add(group[0].id)
            else:
                groups += group[: len(group) // 2], group[len(group) // 2 :]
            continue
        for key, total in more.sums.items():
            expected.sums[key] += total
        expected.add_counts(more.counts, more.counts.values())
        expected.words.update(more.words)
        expected.names.update(more.names)
    return expected


def _stored_ids(session: Session) -> StoredIds:
    database = session.database
    name, path = database.tables.name.c, database.tables.structure.c
    names = session.fetch(database.prepare(select(name.name, name.id)))
    steps = session.fetch(database.prepare(select(path.parent, path.name, path.is_attribute, path.id)))
    return StoredIds(dict(names), {step[:3]: step[3] for step in steps})


def _expected_of(session: Session, group: Sequence[PagedDocument], stored: StoredIds) -> Expected:
    expected, placement = Expected(), Placement(group[0].id, group[0].first_id)
    for batch in shred_again(session, group):
        placement.look_up(batch, stored)
        placement.place(batch)
        ended = [group[document - group[0].id] for document in batch.documents["id"].tolist()]
        batch.documents["name"] = objects([document.name for document in ended])
        batch.documents["source"] = objects([document.source for document in ended])
        _note(session, batch, expected)
    return expected


def _note(session: Session, batch: Batch, expected: Expected) -> None:
    database = session.database
    texts = text_table_rows(database.backend, batch)
    for name, rows in zip(
        CHECKED_TABLES, (batch.documents, batch.tags, batch.attributes, texts), strict=True
    ):
        owners = rows["id" if name == "document" else "document"].tolist()
        for owner, row in zip(owners, _as_selected(getattr(database.tables, name), rows), strict=True):
            expected.sums[name, owner] += hash(row)
    for rows in (batch.tags, batch.attributes):
        for document, name_id in zip(rows["document"].tolist(), rows["name"].tolist(), strict=True):
            expected.names[document].add(name_id)
    owners_by_id = dict(zip(texts["id"].tolist(), texts["document"].tolist(), strict=True))
    if database.backend == "sqlite":
        for row_id, terms in index_entries(texts["id"], batch.terms):
            hashes = (hash((term, row_id, place)) for place, term in enumerate(terms.decode().split()))
            expected.sums[WORD_INDEX, owners_by_id[row_id]] += sum(hashes)
    else:
        for entry in occurrences_in(texts["id"], batch.terms).pairs():
            expected.sums[WORD_INDEX, owners_by_id[entry[1]]] += hash(entry)
    expected.add_counts(
        batch.counts["path"].tolist(), np.stack([batch.counts[name] for name in COUNTS], axis=1)
    )
    expected.words.update(dict(batch.words.pairs()))


def _as_selected(table: Table, rows: Columns) -> Iterator[tuple[Any, ...]]:
    columns = (cells(rows[column.name]) if column.name in rows else [None] * rows.size for column in table.c)
    return zip(*columns, strict=True)
