"""Reads a file of SGML that has a DOCTYPE, or is a part of a DocBook document."""

from collections.abc import Callable, Iterable, Iterator

from sgmlstore.errors import ReadError
from sgmlstore.readers.markup import CASELESS_WITHOUT_DTD, Caseless, MarkupChunk, verbatim
from sgmlstore.readers.options import Findings, ReadOptions
from sgmlstore.readers.sgml.dtd import ALL_ELEMENTS, Dtd
from sgmlstore.readers.sgml.inputs import Inputs
from sgmlstore.readers.sgml.prolog import read_prolog
from sgmlstore.readers.sgml.scanner import Scanner
from sgmlstore.readers.sgml.writing import WritingRules
from sgmlstore.sources.source import Source


def read_sgml(
    text: Iterable[str],
    source: Source,
    encoding: str,
    options: ReadOptions,
    findings: Findings,
    empty_elements: Callable[[], list[str]] = list,
) -> Iterator[MarkupChunk]:
    """The documents of a file: one, unless more follow the first one's end.

    Where the DTD is missing, `empty_elements` is asked which elements the file itself shows to be empty.
    """
    inputs = Inputs(text, source, encoding, options, findings)
    notes: dict[str, None] = {}
    try:
        has_more = True
        while has_more:
            prolog = read_prolog(inputs, empty_elements)
            notes |= dict.fromkeys(f"{source.name}: {note}" for note in prolog.notes)
            yield from _documents(prolog.dtd, prolog.markup, inputs)
            has_more = inputs.top.has_more()
    except ReadError as error:
        raise error.placed(*inputs.locate()) from None
    findings.notes += [*notes, *inputs.repairs.summary()]


def _documents(dtd: Dtd, prolog: list[str], inputs: Inputs) -> Iterator[MarkupChunk]:
    """The top-level elements that follow one prolog. Each document gets a copy of it."""
    scanner, caseless = Scanner(dtd, inputs), _caseless_attributes(dtd)
    opening = "".join(map(verbatim, [WritingRules.of(dtd).markup(), *prolog])).encode()
    while True:
        before = opening
        for markup, is_last in scanner.read_document():
            yield MarkupChunk("sgml", before + markup, is_last, caseless)
            before = b""
        if not scanner.has_more_elements:
            return
        inputs.budget.spend(len(opening))


def _caseless_attributes(dtd: Dtd) -> Caseless:
    if not dtd.syntax.folds_names:
        return frozenset()
    declared = frozenset(
        ("" if element == ALL_ELEMENTS else element, name)
        for element, attributes in dtd.attributes.items()
        for name, attribute in attributes.items()
        if attribute.is_caseless
    )
    return declared | CASELESS_WITHOUT_DTD if dtd.missing else declared
