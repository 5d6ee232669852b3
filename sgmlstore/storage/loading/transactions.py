"""Groups what the readers send into transactions. No source is ever split between two."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from sgmlstore.errors import ReadError
from sgmlstore.storage.collector import collector_paused
from sgmlstore.storage.database import Database
from sgmlstore.storage.loading.reading import Failure, Message, Part, SourceRead, Void, Whole
from sgmlstore.storage.loading.report import Progress
from sgmlstore.storage.loading.writer import Writer
from sgmlstore.storage.session import Session

# Small files are committed together up to about this many events: a few seconds' hold on the writers' lock.
TRANSACTION_EVENTS = 4_000_000


@dataclass(slots=True)
class Stored:
    read: SourceRead
    elements: int


class _Voided(Exception):
    """Undoes the transaction that holds the parts of a source."""


class Transactions:
    def __init__(
        self, database: Database, sizes: dict[str, int], on_progress: Callable[[Progress], object] | None
    ) -> None:
        self.stored: dict[str, Stored] = {}  # only what has been committed
        self.failed: dict[str, ReadError] = {}
        self._database, self._on_progress = database, on_progress
        self._sizes = sizes
        self._progress = Progress(len(sizes), sum(sizes.values()), name=next(iter(sizes), ""))

    def write(self, messages: Iterator[Message]) -> None:
        self._tell()
        batches = self._without_failures(messages)
        message = next(batches, None)
        while message is not None:
            elements, left_over = self._progress.elements, None
            try:
                if not isinstance(message, Void):
                    left_over = self._transaction(message, batches)
            except _Voided:
                self._progress.elements = elements
            message = left_over or next(batches, None)

    def remove(self, sources: list[str]) -> None:
        if sources:
            with self._begin() as session, Writer(session) as writer:
                writer.remove(sources)

    def _transaction(self, first: Whole | Part, batches: Iterator[Whole | Part | Void]) -> Part | Void | None:
        """Commits one big source or some small ones. Gives back a message that it read but did not use."""
        read: list[SourceRead] = []
        elements: Counter[str] = Counter()
        message: Whole | Part | Void | None = first
        events = 0
        with self._begin() as session, Writer(session) as writer:
            if isinstance(first, Part):
                writer.remove([first.source])
                while isinstance(message, Part):
                    self._add(writer, message, elements)
                    message = next(batches)
                if isinstance(message, Void):
                    raise _Voided
            while isinstance(message, Whole):
                if isinstance(first, Whole):
                    writer.remove(source.name for source in message.sources)
                self._add(writer, message, elements)
                read += message.sources
                events += message.batch.events
                is_full = isinstance(first, Part) or events >= TRANSACTION_EVENTS
                message = None if is_full else next(batches, None)
        self.stored.update((source.name, Stored(source, elements[source.name])) for source in read)
        return message

    def _add(self, writer: Writer, message: Whole | Part, elements: Counter[str]) -> None:
        completed = message.sources if isinstance(message, Whole) else []
        with collector_paused():
            writer.add(message.batch, completed)
        documents = message.batch.documents
        for source, count in zip(documents["source"], documents["elements"].tolist(), strict=True):
            elements[source] += count
        self._progress.elements += message.batch.tags.size
        if isinstance(message, Part):
            self._progress.name = message.source
        self._tell([source.name for source in completed])

    def _without_failures(self, messages: Iterator[Message]) -> Iterator[Whole | Part | Void]:
        for message in messages:
            if isinstance(message, Failure):
                self.failed[message.source] = message.error
                self._tell([message.source])
            else:
                yield message

    def _begin(self) -> Session:
        on_wait = (lambda: self._tell(waiting=True)) if self._on_progress else None
        return self._database.write(create=True, on_wait=on_wait)

    def _tell(self, done: list[str] | None = None, waiting: bool = False) -> None:
        for name in done or ():
            self._progress.files_done += 1
            self._progress.bytes_done += self._sizes[name]
            self._progress.name = name
        if self._on_progress:
            self._on_progress(replace(self._progress, waiting=waiting))
