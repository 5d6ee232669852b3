"""Examples as callers give them, checked and put in the form that a rule keeps."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from sgmlstore.errors import ExtractionError
from sgmlstore.extraction.records import Record
from sgmlstore.extraction.rule import Example, Given, check_name
from sgmlstore.extraction.spelling import squeeze
from sgmlstore.storage.documents import DocumentInfo, document_around
from sgmlstore.storage.element import Element
from sgmlstore.storage.session import Session
from sgmlstore.storage.tree import read_tree

MOST_EXAMPLES = 50
MOST_FIELDS = 100
LONGEST_VALUE = 100_000

Examples = Iterable[Mapping[str, Any]] | Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Pick:
    """A value in a certain element: one of its attributes, or a part of that or of its text."""

    element: Element | int
    attribute: str | None = None
    text: str | None = None


def read_examples(session: Session, document: DocumentInfo, given: Examples) -> list[Example]:
    """A record that came from extraction knows its own document and elements."""
    records = (
        [given] if isinstance(given, Mapping) else list(given) if isinstance(given, Iterable) else [given]
    )
    examples = []
    for record in records:
        if not isinstance(record, Mapping):
            raise ExtractionError(f"an example is a mapping of field to value, not {str(record)[:60]!r}")
        if len(records) > MOST_EXAMPLES or len(record) > MOST_FIELDS:
            raise ExtractionError(
                f"a rule takes up to {MOST_EXAMPLES} examples of up to {MOST_FIELDS} fields"
            )
        home = document
        if isinstance(record, Record) and (elements := {k: v for k, v in record.elements.items() if v}):
            home = document_around(session, next(iter(elements.values())).id)
            record = {**record, **{k: Pick(v, text=record[k]) for k, v in elements.items() if record[k]}}
        values = tuple(
            _given(session, home, check_name(field, "field"), value) for field, value in record.items()
        )
        if not any(value.text for value in values):
            raise ExtractionError("an example needs a value for at least one field")
        examples.append(Example(home.name, values))
    return examples


def _given(session: Session, document: DocumentInfo, field: str, value: object) -> Given:
    if isinstance(value, Element | int) and not isinstance(value, bool):
        value = Pick(value)
    if isinstance(value, Pick):
        given = _picked(session, document, field, value)
    elif value is None or isinstance(value, str):
        given = Given(field, value if squeeze(value or "") else None)
    else:
        raise ExtractionError(
            f"field {field!r}: give a text, an Element, an element id or a Pick, not {value!r}"
        )
    if len(given.text or "") > LONGEST_VALUE:
        raise ExtractionError(f"field {field!r}: an example's value has at most {LONGEST_VALUE:,} characters")
    return given


def _picked(session: Session, document: DocumentInfo, field: str, pick: Pick) -> Given:
    element_id = pick.element.id if isinstance(pick.element, Element) else pick.element
    if not isinstance(element_id, int) or not document.root <= element_id <= document.last_id:
        raise ExtractionError(
            f"field {field!r}: {document.name} has no element with the id {element_id!r} "
            "(a number that stands on the page is given as a string)"
        )
    node = read_tree(session, element_id)
    text = pick.text or (node.attributes.get(pick.attribute, "") if pick.attribute else node.text)
    if not squeeze(text):
        lacks = f"attribute {pick.attribute!r}" if pick.attribute else "text"
        advice = f"; its attributes are {', '.join(node.attributes)}" if node.attributes else ""
        raise ExtractionError(f"field {field!r}: this <{node.name}> has no {lacks}{advice}")
    return Given(field, text, element_id - document.root, pick.attribute or "")


def joined(examples: Iterable[Example]) -> list[Example]:
    """Neighbours with no field in common are one record, as when a heading is given on its own."""
    result: list[Example] = []
    for example in examples:
        last = result[-1] if result else None
        fields = {given.field for given in example.values}
        if last and last.document == example.document and fields.isdisjoint(it.field for it in last.values):
            result[-1] = Example(last.document, last.values + example.values)
        else:
            result.append(example)
    shown = {given.field for example in result for given in example.values if given.text}
    for given in (given for example in result for given in example.values if given.field not in shown):
        raise ExtractionError(f"field {given.field!r} has no value in any example")
    return list(dict.fromkeys(result))
