"""Sources to a stream of messages for the writer. Small files share a batch; a large one gets several."""

import re
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple, TypeAlias

from sgmlstore.errors import ReadError
from sgmlstore.readers.markup import MarkupChunk
from sgmlstore.readers.options import Findings, ReadOptions
from sgmlstore.readers.read import read_markup
from sgmlstore.sources.source import Source
from sgmlstore.storage.loading.fingerprints import Fingerprints
from sgmlstore.storage.shredding.limits import check_name
from sgmlstore.storage.shredding.pieces import DocumentKind, Pieces, cut_markup
from sgmlstore.storage.shredding.shredder import Batch, shred
from sgmlstore.text.roles import OPENING, vocabulary_of

# Small sources are shredded together until they have this much markup. A larger one comes in parts.
BATCH_BYTES = 2_000_000
# The writer waits for the first part and has nothing to do during the last, so parts are smaller.
PARTS_PER_BATCH = 3
_PROLOG = re.compile(b"(?:<![^>]*>)*")


class SourceRead(NamedTuple):
    name: str
    fingerprint: str
    notes: list[str]
    documents: int


class FinishedSources(NamedTuple):
    """The rows of several whole sources, or the last rows of one that came in parts."""

    batch: Batch
    sources: list[SourceRead]


class SourcePart(NamedTuple):
    """Some rows of a large source. The source ends with a later FinishedSources or Failure."""

    batch: Batch
    source: str


class Failure(NamedTuple):
    source: str
    error: ReadError


Message: TypeAlias = FinishedSources | SourcePart | Failure


@dataclass(slots=True)
class _Markup:
    """Normalised markup that waits to be cut into pieces: a string of bytes for each document."""

    markups: list[bytes] = field(default_factory=list)
    documents: list[DocumentKind] = field(default_factory=list)
    size: int = 0
    last_ends: bool = True
    ends_source: bool = False

    def add(self, markup: bytes, document: DocumentKind, ends_document: bool) -> None:
        if self.last_ends:
            self.markups.append(markup)
            self.documents.append(document)
        else:
            self.markups[-1] += markup
        self.size += len(markup)
        self.last_ends = ends_document

    def take_unfinished_text(self, size: int) -> bytes:
        """Removes the final text, which the next chunk may continue; if long, only its last word."""
        last = self.markups[-1]
        start = last.rfind(b">") + 1
        if len(last) - start > size // 2:
            space = last.rfind(b" ", start + 1)
            start = space if space > 0 else len(last)
        self.markups[-1] = last[:start]
        return last[start:]

    def pieces(self) -> Pieces:
        return cut_markup(self.markups, self.documents, self.last_ends)


class Reading:
    def __init__(self, options: ReadOptions, roles: Mapping[str, str]) -> None:
        self._options, self._roles = options, roles
        self._fingerprints = Fingerprints(options, roles)
        # The small sources that wait to be shredded together.
        self._waiting: list[tuple[SourceRead, _Markup]] = []
        self._waiting_bytes = 0

    def messages(self, sources: Iterable[Source]) -> Generator[Message, None, None]:
        for source in sources:
            try:
                yield from self._read(source)
            except (ReadError, OSError) as error:
                yield _failure(source.name, error)
            if self._waiting_bytes >= BATCH_BYTES:
                yield from self._flush()
        yield from self._flush()

    def _read(self, source: Source) -> Iterator[Message]:
        check_name(source.name)
        source, findings = source.snapshot(), Findings()

        def read(documents: int) -> SourceRead:
            return SourceRead(
                source.name, self._fingerprints.make(source, findings), findings.notes, documents
            )

        chunks = _with_kinds(read_markup(source, self._options, findings))
        start, size = [], 0
        for chunk in chunks:
            start.append(chunk)
            if (size := size + len(chunk[0])) > BATCH_BYTES:
                break
        else:
            [markup] = _in_batches(iter(start), size + 1)
            self._waiting.append((read(len(markup.documents)), markup))
            self._waiting_bytes += size
            return
        yield from self._flush()
        # The shredder may look ahead, so each part's flag waits here until its batch comes out.
        ends_source: deque[bool] = deque()

        def pieces() -> Iterator[Pieces]:
            for part in _in_batches(chain(start, chunks), BATCH_BYTES // PARTS_PER_BATCH):
                ends_source.append(part.ends_source)
                yield part.pieces()

        documents = 0
        for batch in shred(pieces(), self._roles):
            documents += batch.documents.size
            yield (
                FinishedSources(batch, [read(documents)])
                if ends_source.popleft()
                else SourcePart(batch, source.name)
            )

    def _flush(self) -> list[Message]:
        waiting, self._waiting, self._waiting_bytes = self._waiting, [], 0
        return self._shred_together(waiting) if waiting else []

    def _shred_together(self, sources: list[tuple[SourceRead, _Markup]]) -> list[Message]:
        together = _Markup()
        for _, markup in sources:
            together.markups += markup.markups
            together.documents += markup.documents
        try:
            [batch] = shred(iter([together.pieces()]), self._roles)
        except ReadError as error:
            if len(sources) == 1:
                return [_failure(sources[0][0].name, error)]
            # Shredding them one by one shows which is at fault.
            return [message for source in sources for message in self._shred_together([source])]
        return [FinishedSources(batch, [source for source, _ in sources])]


def _failure(source: str, error: ReadError | OSError) -> Failure:
    if isinstance(error, OSError):
        error = ReadError(error.strerror or str(error))
    if error.file and error.file != source:  # an entity or an include, which several documents may use
        error = type(error)(f"{error.cause} (while reading {source})", error.file, error.line, error.column)
    return Failure(source, error.placed(source))


def _in_batches(chunks: Iterator[tuple[bytes, DocumentKind, bool]], size: int) -> Iterator[_Markup]:
    """Groups chunks into batches of about `size` bytes. There is at least one, and none is empty."""
    batch = _Markup()
    for markup, document, ends_document in chunks:
        if batch.size >= size and markup:
            rest = b"" if batch.last_ends else batch.take_unfinished_text(size)
            yield batch
            batch, markup = _Markup(), rest + markup
        batch.add(markup, document, ends_document)
    if not batch.size:
        raise ReadError("there is no element in it")
    batch.ends_source = True
    yield batch


def _with_kinds(chunks: Iterator[MarkupChunk]) -> Iterator[tuple[bytes, DocumentKind, bool]]:
    """Adds each chunk's DocumentKind. A document's first chunks are joined until they show its vocabulary."""
    document, markup = None, b""
    for chunk in chunks:
        markup += chunk.markup
        if document is None:
            prolog = _PROLOG.match(markup)
            assert prolog
            opening = markup[prolog.end() : prolog.end() + OPENING]
            if len(opening) < OPENING and not chunk.ends_document:
                continue
            vocabulary = vocabulary_of(chunk.syntax, opening.decode(errors="ignore"))
            document = DocumentKind(chunk.syntax, vocabulary.name, chunk.caseless)
        yield markup, document, chunk.ends_document
        document, markup = None if chunk.ends_document else document, b""
