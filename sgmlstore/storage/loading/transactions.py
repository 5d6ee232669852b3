"""Stores sources, grouped into transactions. No source is ever split between two."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from sgmlstore.errors import ReadError
from sgmlstore.readers.options import ReadOptions
from sgmlstore.sources.source import Source
from sgmlstore.storage.loading.reading import Failure, FinishedSources, Message, SourcePart, SourceRead
from sgmlstore.storage.loading.report import Progress
from sgmlstore.storage.loading.workers import is_large, read_all
from sgmlstore.storage.revisions import import_migrations
from sgmlstore.storage.writing.writer import SourceRow, Writer

if TYPE_CHECKING:
    from sgmlstore.storage.database import Database
    from sgmlstore.storage.session import Session

# Small files are committed together up to about this many ids, which is some 200 MB of markup. Every commit
# has to update the counts of all common words.
TRANSACTION_IDS = 12_000_000
# A source counts as small up to this size, unless it turns out to have more ids.
AWAITED_BYTES, _AWAITED_IDS = 8_000_000, 800_000

BeforeCommit: TypeAlias = Callable[["Session", list[str]], object]


class Stored(NamedTuple):
    read: SourceRead
    elements: int


@dataclass(slots=True)
class Outcome:
    stored: dict[str, Stored] = field(default_factory=dict)  # only what has been committed
    failed: dict[str, ReadError] = field(default_factory=dict)


def store_sources(
    database: Database,
    sources: Sequence[Source],
    options: ReadOptions,
    *,
    roles: Mapping[str, str],
    progress: Callable[[Progress], object] | None,
    before_commit: BeforeCommit,
    outcome: Outcome,
    has_store: bool,
) -> None:
    """Reads sources and stores them in place of those of their names.

    `before_commit` is called in each transaction, under the writers' lock, with the names that it stores.
    """
    is_big = is_large(sources)
    with read_all(sources, options, roles, in_workers=is_big) as messages:
        if is_big and not has_store:
            import_migrations()  # while the workers start
        transactions = _Transactions(database, sources, roles, progress, before_commit, outcome)
        transactions.write(messages, side_by_side=is_big and database.writes_side_by_side)


class _Run(NamedTuple):
    """The messages of one shredder. If `last` is None, they begin a large source, and more will follow."""

    parts: list[SourcePart]
    last: FinishedSources | None


class _Failed(Exception):
    """Undoes the transaction that holds the parts of a source."""


class _Transactions:
    def __init__(
        self,
        database: Database,
        sources: Sequence[Source],
        roles: Mapping[str, str],
        on_progress: Callable[[Progress], object] | None,
        before_commit: BeforeCommit,
        outcome: Outcome,
    ) -> None:
        self._database, self._before_commit, self._outcome = database, before_commit, outcome
        self._sources = {source.name: source for source in sources}
        self._roles = json.dumps(dict(roles), sort_keys=True) if roles else None
        self._on_progress = on_progress
        size = sum(source.size for source in sources)
        self._progress = Progress(len(sources), size, name=next(iter(self._sources), ""))

    def write(self, messages: Iterator[Message], side_by_side: bool) -> None:
        self._tell()
        run = self._next_run(messages)
        while run:
            elements, left_over = self._progress.elements, None
            try:
                left_over = self._transaction(run, messages, side_by_side)
            except _Failed:
                self._progress.elements = elements
            run = left_over or self._next_run(messages)

    def _next_run(self, messages: Iterator[Message]) -> _Run | None:
        """Waits for the end of a small source, so that its failure cannot undo a shared transaction."""
        parts: list[SourcePart] = []
        for message in messages:
            if isinstance(message, FinishedSources):
                return _Run(parts, message)
            if isinstance(message, Failure):
                self._fail(message)
                parts = []
                continue
            parts.append(message)
            goes_alone = len(self._sources) == 1 or self._sources[message.source].size > AWAITED_BYTES
            if goes_alone or sum(part.batch.ids for part in parts) > _AWAITED_IDS:
                return _Run(parts, None)
        return None

    def _transaction(self, first: _Run, messages: Iterator[Message], side_by_side: bool) -> _Run | None:
        """Commits one large source or some small ones. Gives back the start of a large one that it met."""
        stored: dict[str, Stored] = {}
        left_over = None
        with self._begin(lock=not side_by_side) as session:
            with Writer(session, self._begin if side_by_side else None) as writer:
                if first.last is None:
                    self._add_large(writer, first.parts, messages, stored)
                else:
                    left_over = self._add_small(writer, first, messages, stored)
            self._before_commit(session, list(stored))
        self._outcome.stored.update(stored)
        writer.upkeep.after_commit()
        return left_over

    def _add_large(
        self, writer: Writer, parts: list[SourcePart], messages: Iterator[Message], stored: dict[str, Stored]
    ) -> None:
        name = parts[0].source
        writer.remove([name])
        writer.reserve_amply(parts[0].batch, self._sources[name].size)
        self._add(writer, chain(parts, messages), stored)

    def _add_small(
        self, writer: Writer, run: _Run | None, messages: Iterator[Message], stored: dict[str, Stored]
    ) -> _Run | None:
        while run and run.last:
            batches = [*(part.batch for part in run.parts), run.last.batch]
            writer.remove(source.name for source in run.last.sources)
            writer.reserve(
                sum(batch.documents.size for batch in batches), sum(batch.ids for batch in batches)
            )
            self._add(writer, [*run.parts, run.last], stored)
            if writer.upkeep.added >= TRANSACTION_IDS or writer.has_many_words:
                return None
            run = self._next_run(messages)
        return run

    def _add(self, writer: Writer, messages: Iterable[Message], stored: dict[str, Stored]) -> None:
        """Adds messages up to the first that completes some sources."""
        elements = 0  # of the documents that ended in parts
        for message in messages:
            if isinstance(message, Failure):
                self._fail(message)
                raise _Failed
            self._progress.elements += message.batch.tags.size
            if isinstance(message, FinishedSources):
                break
            writer.add_part(message.batch, message.source)
            elements += int(message.batch.documents["elements"].sum())
            self._progress.name = message.source
            self._tell()
        assert isinstance(message, FinishedSources)
        writer.add(message.batch, [self._row_of(read) for read in message.sources])
        documents = iter(message.batch.documents["elements"].tolist())
        for read in message.sources:
            stored[read.name] = Stored(read, elements + sum(islice(documents, read.documents)))
        self._tell([read.name for read in message.sources])

    def _row_of(self, read: SourceRead) -> SourceRow:
        location = self._sources[read.name].location
        return SourceRow(read.name, read.fingerprint, location, self._roles, read.documents)

    def _fail(self, failure: Failure) -> None:
        self._outcome.failed[failure.source] = failure.error
        self._tell([failure.source])

    def _begin(self, lock: bool = True) -> Session:
        on_wait = (lambda: self._tell(waiting=True)) if self._on_progress else None
        return self._database.write(create=True, on_wait=on_wait, lock=lock)

    def _tell(self, done: Sequence[str] = (), waiting: bool = False) -> None:
        for name in done:
            self._progress.files_done += 1
            self._progress.bytes_done += self._sources[name].size
            self._progress.name = name
        if self._on_progress:
            self._on_progress(replace(self._progress, waiting=waiting))
