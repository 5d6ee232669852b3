"""Sources to a stream of messages for the writer. Small files share a batch; a big one gets several."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import TypeAlias

from sgmlstore.errors import ReadError
from sgmlstore.readers.events import PAGE_SYNTAXES, Event, Findings, ReadOptions, Syntax, Verbatim
from sgmlstore.readers.read import read
from sgmlstore.readers.sources import Source
from sgmlstore.storage.loading.allowance import check_name
from sgmlstore.storage.loading.fingerprints import Fingerprints, content_digest
from sgmlstore.storage.loading.shredder import Batch, Shredder
from sgmlstore.storage.loading.stretch import DocumentEnd, take_stretch
from sgmlstore.storage.loading.text_rows import WordCache

# A stretch is this many events, or fewer where they are long.
STRETCH_EVENTS = 60_000
_CHARACTERS_PER_EVENT = 20
# It grows by this many at most, however many a reader gives at once.
STEP_EVENTS = 4_000
_SAMPLES = 8


@dataclass(slots=True)
class SourceRead:
    name: str
    fingerprint: str
    notes: list[str]
    documents: int


@dataclass(slots=True)
class Whole:
    """The rows of several whole sources, or the last rows of one that came in parts."""

    batch: Batch
    sources: list[SourceRead]


@dataclass(slots=True)
class Part:
    """Rows of a big source. More of it follows, until a Whole or a Void."""

    batch: Batch
    source: str


@dataclass(slots=True)
class Void:
    """The parts since the last Whole do not count."""


@dataclass(slots=True)
class Failure:
    source: str
    error: ReadError


Message: TypeAlias = Whole | Part | Void | Failure
_Events: TypeAlias = list[Event | DocumentEnd]


class Reading:
    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._fingerprints, self._cache = Fingerprints(options), WordCache()
        # The small sources that wait to be shredded together.
        self._waiting: list[tuple[SourceRead, _Events]] = []
        self._weight = 0
        self._syntax: Syntax = "xml"

    def messages(self, sources: Iterable[Source]) -> Generator[Message, None, None]:
        for source in sources:
            try:
                yield from self._read(source, set())
            except (ReadError, OSError) as error:
                yield _failure(source.name, error)
        yield from self._flush()

    def _read(self, source: Source, not_containers: set[int]) -> Iterator[Message]:
        check_name(source.name)
        # Hashed before it is read, a file that changes meanwhile is read again by the next load.
        content, findings = content_digest(source), Findings()
        events: _Events = []
        weight = documents = 0
        shredder: Shredder | None = None
        try:
            for syntax, more in _named_events(source, self._options, findings):
                if weight >= STRETCH_EVENTS and syntax not in PAGE_SYNTAXES:
                    if shredder is None:
                        yield from self._flush()
                        shredder = Shredder(syntax, self._cache, not_containers)
                    batch = shredder.shred(take_stretch(events, more_follow=True))
                    weight = _weight(events)
                    if not shredder.misjudged:
                        yield Part(batch, source.name)
                events += more
                weight += _weight(more)
                documents += isinstance(more[0], DocumentEnd)
            fingerprint = self._fingerprints.make(source, content, findings.dependencies, findings.excerpted)
            done = SourceRead(source.name, fingerprint, findings.notes, documents)
            if shredder is None:
                yield from self._gather(done, syntax, events, weight)
                return
            batch = shredder.shred(take_stretch(events, more_follow=False))
        except (ReadError, OSError):
            if shredder:
                yield Void()
            raise
        finally:
            if shredder:
                shredder.close()
        if shredder.misjudged:
            yield Void()
            yield from self._read(source, not_containers | shredder.misjudged)
        else:
            yield Whole(batch, [done])

    def _gather(self, source: SourceRead, syntax: Syntax, events: _Events, weight: int) -> Iterator[Message]:
        if syntax != self._syntax:
            yield from self._flush()
        self._syntax = syntax
        self._waiting.append((source, events))
        self._weight += weight
        if self._weight >= STRETCH_EVENTS:
            yield from self._flush()

    def _flush(self) -> Iterator[Message]:
        waiting, self._waiting, self._weight = self._waiting, [], 0
        return iter(self._shred_together(waiting) if waiting else ())

    def _shred_together(self, sources: list[tuple[SourceRead, _Events]]) -> list[Message]:
        events: _Events = []
        for _, more in sources:
            events += more
        try:
            with closing(Shredder(self._syntax, self._cache)) as shredder:
                batch = shredder.shred(take_stretch(events, more_follow=False))
        except ReadError as error:
            if len(sources) == 1:
                return [_failure(sources[0][0].name, error)]
            # Only one by one does it show whose fault it is.
            return [message for source in sources for message in self._shred_together([source])]
        return [Whole(batch, [source for source, _ in sources])]


def _failure(source: str, error: ReadError | OSError) -> Failure:
    if isinstance(error, OSError):  # no room for a temporary file, say
        error = ReadError(error.strerror or str(error))
    return Failure(source, error.placed(source))


def _named_events(
    source: Source, options: ReadOptions, findings: Findings
) -> Iterator[tuple[Syntax, list[Event] | list[DocumentEnd]]]:
    """A source's events, with an end after each document. Whether it is NAME or NAME#1 shows only then."""
    documents = read(source, options, findings)
    document, number = next(documents, None), 0
    if document is None:
        raise ReadError("there is no element in it", source.name)
    while document:
        syntax, number = document.syntax, number + 1
        for events in document.events:
            for start in range(0, len(events), STEP_EVENTS):
                yield syntax, events[start : start + STEP_EVENTS]
        document = next(documents, None)
        name = f"{source.name}#{number}" if document or number > 1 else source.name
        yield syntax, [DocumentEnd(name, source.name)]


def _weight(events: _Events | list[Event] | list[DocumentEnd]) -> int:
    """How much of a stretch these events fill. Their length is judged from a sample."""
    step = (len(events) // _SAMPLES) | 1
    characters = 0
    for event in events[::step]:
        if isinstance(event, str):
            characters += len(event)
        elif isinstance(event, tuple):
            characters += sum(map(len, event[1]))
        elif isinstance(event, Verbatim):
            characters += len(event.markup)
    return max(len(events), characters * step // _CHARACTERS_PER_EVENT)
