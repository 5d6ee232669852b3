"""What the tables would hold if the stored pages were loaded again. The check compares them with this."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from sqlalchemy import Select, select
from zstandard import ZstdError

from sgmlstore.readers.events import PAGE_SYNTAXES, Event
from sgmlstore.storage.loading import reading
from sgmlstore.storage.loading.columns import Array, Columns, cells
from sgmlstore.storage.loading.placement import Placement, path_counts
from sgmlstore.storage.loading.shredder import Batch, Shredder
from sgmlstore.storage.loading.sql import Extent, in_extent
from sgmlstore.storage.loading.stretch import DocumentEnd, take_stretch
from sgmlstore.storage.loading.text_rows import WordCache
from sgmlstore.storage.loading.word_index import text_table_rows
from sgmlstore.storage.pages import Page
from sgmlstore.storage.tables import Tables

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


def replay(session: Session, documents: list[Any]) -> Expected:
    """`documents` are the rows of the document table, in order."""
    expected, replayer = Expected(), _Replayer(session)
    groups = list(_groups(documents))
    while groups:
        group = groups.pop()
        try:
            more = replayer.expected_of(group)
        # Damaged pages can give any events at all, which the shredder does not guard against.
        except (ZstdError, ValueError, LookupError, TypeError):
            if len(group) == 1:
                expected.unreadable.add(group[0][0])
            else:
                groups += group[: len(group) // 2], group[len(group) // 2 :]
            continue
        for key, total in more.sums.items():
            expected.sums[key] += total
        expected.add_counts(more.counts, more.counts.values())
        expected.words.update(more.words)
        expected.names.update(more.names)
    return expected


def _groups(documents: list[Any]) -> Iterator[list[Any]]:
    """Documents of one syntax whose ids follow each other, about a stretch of them at a time."""
    group: list[Any] = []
    for document in documents:
        number, _, _, syntax, first_id, *_ = document
        if group:
            follows = (number - 1, syntax, first_id - 1) == (group[-1][0], group[-1][3], group[-1][5])
            if not follows or first_id - group[0][4] > reading.STRETCH_EVENTS:
                yield group
                group = []
        group.append(document)
    if group:
        yield group


class _Replayer:
    def __init__(self, session: Session) -> None:
        self._session, self._cache = session, WordCache()
        database = session.database
        name, path = database.tables.name.c, database.tables.structure.c
        self._names: dict[str, int] = dict(session.fetch(database.prepare(select(name.name, name.id))))
        steps = session.fetch(database.prepare(select(path.id, path.parent, path.name, path.is_attribute)))
        self._paths = {tuple(step): path_id for path_id, *step in steps}

    def name_ids(self, names: list[str]) -> list[int]:
        return [self._names.get(name, -1) for name in names]

    def path_id(self, parent: int, name: int, is_attribute: bool) -> int:
        path_id: int = self._paths.get((parent, name, is_attribute), -1)
        return path_id

    def expected_of(self, group: list[Any], not_containers: frozenset[int] = frozenset()) -> Expected:
        first_document, _, _, syntax, first_id, *_ = group[0]
        expected = Expected()
        placement = Placement(self._session.database.backend, self, first_document, first_id)
        with closing(Shredder(syntax, self._cache, not_containers, is_limited=False)) as shredder:
            events: list[Event | DocumentEnd] = []
            for more in self._events(group):
                events += more
                if not more or (len(events) >= reading.STRETCH_EVENTS and syntax not in PAGE_SYNTAXES):
                    batch = shredder.shred(take_stretch(events, more_follow=bool(more), recut=False))
                    placement.place(batch)
                    self._note(batch, expected)
        return (
            self.expected_of(group, not_containers | shredder.misjudged) if shredder.misjudged else expected
        )

    def _events(self, group: list[Any]) -> Iterator[list[Any]]:
        """Each page's events, and at last an empty list."""
        extent = Extent(group[0][0], group[-1][0], group[0][4], group[-1][5])
        ends = {last_id: DocumentEnd(name, source) for _, name, source, _, _, last_id, *_ in group}
        document, next_id = extent.first_document, extent.first_id
        for rows in self._session.stream(self._session.database.statement(_pages), extent._asdict()):
            for last_id, owner, content in rows:
                page = Page(last_id, content)
                if (page.first_id, owner, len(page.pieces)) != (next_id, document, len(page.kinds)):
                    raise ValueError("a page is out of place")
                next_id, document = last_id + 1, document + (last_id in ends)
                yield [*page.events(), ends[last_id]] if last_id in ends else page.events()
        if document != extent.last_document + 1:
            raise ValueError("a page is missing")
        yield []

    def _note(self, batch: Batch, expected: Expected) -> None:
        database = self._session.database
        texts = text_table_rows(database.backend, batch.texts)
        for name, rows in zip(
            CHECKED_TABLES, (batch.documents, batch.tags, batch.attributes, texts), strict=True
        ):
            owners = rows["id" if name == "document" else "document"].tolist()
            for owner, row in zip(owners, _as_selected(getattr(database.tables, name), rows), strict=True):
                expected.sums[name, owner] += hash(row)
        for rows in (batch.tags, batch.attributes):
            for document, name_id in zip(rows["document"].tolist(), rows["name"].tolist(), strict=True):
                expected.names[document].add(name_id)
        if database.backend == "sqlite":
            entries = (batch.texts[column].tolist() for column in ("id", "document", "terms"))
            for row_id, document, terms in zip(*entries, strict=True):
                hashes = (hash((term, row_id, place)) for place, term in enumerate(terms.split()))
                expected.sums[WORD_INDEX, document] += sum(hashes)
        expected.add_counts(*path_counts(batch))
        expected.words.update(batch.words)


def _as_selected(table: Any, rows: Columns) -> Iterator[tuple[Any, ...]]:
    columns = (cells(rows[column.name]) if column.name in rows else [None] * rows.size for column in table.c)
    return zip(*columns, strict=True)


def _pages(tables: Tables) -> Select[Any]:
    return select(tables.page).where(in_extent(tables, tables.page)).order_by(*tables.page.primary_key)
