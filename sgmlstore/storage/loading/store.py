"""Stores sources, grouped into transactions. No source is ever split between two."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from sgmlstore.errors import ReadError
from sgmlstore.readers.options import ReadOptions
from sgmlstore.sources.source import Source
from sgmlstore.storage.loading.reading import BATCH_BYTES, Failure, Message, Part, SourceRead, Whole
from sgmlstore.storage.loading.report import Progress
from sgmlstore.storage.loading.workers import is_large, read_all
from sgmlstore.storage.shredding.columns import offsets
from sgmlstore.storage.writing.writer import SourceRow, Writer

if TYPE_CHECKING:
    from sgmlstore.storage.database import Database
    from sgmlstore.storage.session import Session

# Small files are committed together up to about this many ids, which is some 200 MB of markup. Every commit
# has to update the counts of all common words.
TRANSACTION_IDS = 12_000_000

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
) -> None:
    """Reads sources and stores them in place of those of their names.

    `before_commit` is called in each transaction, under the writers' lock, with the names that it stores.
    """
    is_big = is_large(sources)
    with read_all(sources, options, roles, in_workers=is_big) as messages:
        transactions = _Transactions(database, sources, roles, progress, before_commit, outcome)
        transactions.write(messages, side_by_side=is_big and database.writes_side_by_side)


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
        message = self._next_batch(messages)
        while message is not None:
            elements, left_over = self._progress.elements, None
            try:
                left_over = self._transaction(message, messages, side_by_side)
            except _Failed:
                self._progress.elements = elements
            message = left_over or self._next_batch(messages)

    def _transaction(
        self, first: Whole | Part, messages: Iterator[Message], side_by_side: bool
    ) -> Part | None:
        """Commits one large source or some small ones. Gives back a message that it could not use."""
        with self._begin(lock=not side_by_side) as session:
            with Writer(session, self._begin if side_by_side else None) as writer:
                if isinstance(first, Part):
                    stored, left_over = self._add_in_parts(writer, first, messages), None
                else:
                    stored, left_over = self._add_whole(writer, first, messages)
            self._before_commit(session, list(stored))
        self._outcome.stored.update(stored)
        if side_by_side:
            with self._begin(lock=False) as session:
                writer.upkeep.tidy(session)
        return left_over

    def _add_in_parts(self, writer: Writer, first: Part, messages: Iterator[Message]) -> dict[str, Stored]:
        name, elements = first.source, 0
        writer.remove([name])
        message: Message = first
        while isinstance(message, Part):
            writer.add_part(message.batch, name, self._sources[name].size // BATCH_BYTES + 1)
            elements += message.batch.tags.size
            self._progress.elements += message.batch.tags.size
            self._progress.name = name
            self._tell()
            message = next(messages)
        if isinstance(message, Failure):
            self._fail(message)
            raise _Failed
        self._add(writer, message)
        return {name: Stored(message.sources[0], elements + message.batch.tags.size)}

    def _add_whole(
        self, writer: Writer, first: Whole, messages: Iterator[Message]
    ) -> tuple[dict[str, Stored], Part | None]:
        stored, ids = {}, 0
        message: Whole | Part | None = first
        while isinstance(message, Whole):
            writer.remove(source.name for source in message.sources)
            self._add(writer, message)
            elements, document = offsets(message.batch.documents["elements"]).tolist(), 0
            for source in message.sources:
                stored[source.name] = Stored(
                    source, elements[document + source.documents] - elements[document]
                )
                document += source.documents
            ids += message.batch.ids
            message = None if ids >= TRANSACTION_IDS or writer.has_many_words else self._next_batch(messages)
        return stored, message

    def _add(self, writer: Writer, message: Whole) -> None:
        rows = [
            SourceRow(
                read.name, read.fingerprint, self._sources[read.name].location, self._roles, read.documents
            )
            for read in message.sources
        ]
        writer.add(message.batch, rows)
        self._progress.elements += message.batch.tags.size
        self._tell([row.name for row in rows])

    def _next_batch(self, messages: Iterator[Message]) -> Whole | Part | None:
        for message in messages:
            if not isinstance(message, Failure):
                return message
            self._fail(message)
        return None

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
