"""Checking the examples that callers give, and converting them to the form that a rule keeps."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import starmap
from typing import Any

from sgmlstore.errors import ExtractionError, NotFound
from sgmlstore.extraction.pages.text import normalize
from sgmlstore.extraction.records import Record
from sgmlstore.extraction.rules.rule import Example, Given, check_name
from sgmlstore.storage.documents.lookup import DocumentInfo, document_around, list_documents
from sgmlstore.storage.elements.element import Element
from sgmlstore.storage.elements.tree import read_tree
from sgmlstore.storage.session import Session

MOST_EXAMPLES = 50
MOST_FIELDS = 100
LONGEST_VALUE = 100_000
_TOO_MANY = f"a rule takes up to {MOST_EXAMPLES} examples of up to {MOST_FIELDS} fields"

Examples = Iterable[Mapping[str, Any]] | Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Pick:
    """A value in a certain element: one of its attributes, or a part of that or of its text."""

    element: Element | int
    attribute: str | None = None
    text: str | None = None


def read_examples(session: Session, given: Examples, document: DocumentInfo | str) -> list[Example]:
    """A DocumentInfo is the document of all the examples. A name is only a default, for those that consist of
    typed text. An example with a picked element then belongs to that element's document.
    """
    records = (
        [given] if isinstance(given, Mapping) else list(given) if isinstance(given, Iterable) else [given]
    )
    examples = []
    for record in records:
        if not isinstance(record, Mapping):
            raise ExtractionError(f"an example is a mapping of field to value, not {str(record)[:60]!r}")
        if len(records) > MOST_EXAMPLES or len(record) > MOST_FIELDS:
            raise ExtractionError(_TOO_MANY)
        elements = record.elements if isinstance(record, Record) else {}
        record = {**record, **{k: Pick(v, text=record[k]) for k, v in elements.items() if v and record[k]}}
        home, picks = document, [_pick(value) for value in record.values()]
        if (picked := next(filter(None, picks), None)) and (elements or isinstance(document, str)):
            home = document_around(session, _id_of(picked))
        elif isinstance(home, str):
            home = _named(session, home)
        values = tuple(
            _given(session, home, check_name(field, "field"), value) for field, value in record.items()
        )
        if not any(value.text for value in values):
            raise ExtractionError("an example needs a value for at least one field")
        examples.append(Example(home.name, values))
    return examples


def _named(session: Session, name: str) -> DocumentInfo:
    """Looks a document up by its exact name. An imported rule is untrusted, so no name is read as a path."""
    for document in list_documents(session):
        if document.name == name:
            return document
    raise NotFound(f"no document named {name!r} is stored")


def _pick(value: object) -> Pick | None:
    if isinstance(value, Element | int) and not isinstance(value, bool):
        return Pick(value)
    return value if isinstance(value, Pick) else None


def _id_of(pick: Pick) -> int:
    return pick.element.id if isinstance(pick.element, Element) else pick.element


def _given(session: Session, document: DocumentInfo, field: str, value: object) -> Given:
    if pick := _pick(value):
        given = _picked(session, document, field, pick)
    elif value is None or isinstance(value, str):
        given = Given(field, value if normalize(value or "") else None)
    else:
        raise ExtractionError(
            f"field {field!r}: give a text, an Element, an element id or a Pick, not {value!r}"
        )
    if len(given.text or "") > LONGEST_VALUE:
        raise ExtractionError(f"field {field!r}: an example's value has at most {LONGEST_VALUE:,} characters")
    return given


def _picked(session: Session, document: DocumentInfo, field: str, pick: Pick) -> Given:
    element_id = _id_of(pick)
    if not isinstance(element_id, int) or not document.root <= element_id <= document.last_id:
        raise ExtractionError(
            f"field {field!r}: {document.name} has no element with the id {element_id!r} "
            "(a number that stands on the page is given as a string)"
        )
    node = read_tree(session, element_id)
    text = pick.text or (node.attributes.get(pick.attribute, "") if pick.attribute else node.text)
    if not normalize(text):
        lacks = f"attribute {pick.attribute!r}" if pick.attribute else "text"
        advice = f"; its attributes are {', '.join(node.attributes)}" if node.attributes else ""
        raise ExtractionError(f"field {field!r}: this <{node.name}> has no {lacks}{advice}")
    return Given(field, text, element_id - document.root, pick.attribute or "")


def _same(one: Given, other: Given) -> bool:
    is_same_place = one.offset == other.offset or None in (one.offset, other.offset)
    return is_same_place and normalize(one.text or "") == normalize(other.text or "")


def agree(one: Example, other: Example) -> bool:
    """Whether two examples can be of one record: they are on one page, and no field of theirs differs."""
    pairs = ((a, b) for a in one.values for b in other.values if a.field == b.field)
    return one.document == other.document and all(starmap(_same, pairs))


def fields_of(*examples: Example) -> set[str]:
    return {given.field for example in examples for given in example.values}


def updated(example: Example, values: Iterable[Given]) -> Example:
    by_field = {given.field: given for given in (*example.values, *values)}
    return Example(example.document, tuple(by_field.values()))


def joined(examples: Iterable[Example]) -> list[Example]:
    """Merges each example that only adds fields to another one, such as a heading that is given alone."""
    result: list[Example] = []
    for example in examples:
        for at, other in enumerate(result):
            is_neighbour = other is result[-1] and fields_of(other).isdisjoint(fields_of(example))
            if agree(other, example) and (is_neighbour or fields_of(other) <= fields_of(example)):
                result[at] = updated(other, example.values)
                break
        else:
            result.append(example)
    shown = {given.field for example in result for given in example.values if given.text}
    for field in sorted(fields_of(*result) - shown):
        raise ExtractionError(f"field {field!r} has no value in any example")
    if len(result) > MOST_EXAMPLES or len(shown) > MOST_FIELDS:
        raise ExtractionError(_TOO_MANY)
    return result
