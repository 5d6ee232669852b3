"""Reads a file of SGML that has a DOCTYPE, or is a part of a DocBook document."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sgmlstore.errors import ReadError
from sgmlstore.readers.events import Document, Event, Findings, ReadOptions, Verbatim
from sgmlstore.readers.sgml.inputs import Inputs
from sgmlstore.readers.sgml.prolog import read_prolog
from sgmlstore.readers.sgml.scanner import Scanner
from sgmlstore.readers.sgml.writing import WritingRules


def read_sgml(
    chunks: Iterator[str],
    name: str,
    folder: Path | None,
    encoding: str,
    options: ReadOptions,
    findings: Findings,
) -> Iterator[Document]:
    """The documents of a file: one, unless more follow the first one's end."""
    inputs = Inputs(chunks, name, folder, encoding, options, findings)
    notes: dict[str, None] = {}
    while True:
        with _placing_errors(inputs):
            prolog = read_prolog(inputs)
            scanner = Scanner(prolog.dtd, inputs)
        notes |= dict.fromkeys(f"{name}: {note}" for note in prolog.notes)
        opening = [WritingRules.of(prolog.dtd).markup(), *prolog.markup]
        yield Document("sgml", _events(opening, scanner, inputs))
        while scanner.has_more_elements:
            yield Document("sgml", _events(opening, scanner, inputs))
        if not inputs.top.has_more():
            break
    findings.notes += [*notes, *inputs.repairs.summary()]


def _events(opening: list[str], scanner: Scanner, inputs: Inputs) -> Iterator[list[Event]]:
    with _placing_errors(inputs):
        if scanner.has_more_elements:
            inputs.budget.spend(sum(map(len, opening)))
        batches = scanner.read_document()
        yield [*map(Verbatim, opening), *next(batches)]
        yield from filter(None, batches)


@contextmanager
def _placing_errors(inputs: Inputs) -> Iterator[None]:
    try:
        yield
    except ReadError as error:
        raise error.placed(*inputs.locate()) from None
    except OSError as error:
        raise ReadError(f"{error.filename} cannot be read: {error.strerror}", *inputs.locate()) from None
