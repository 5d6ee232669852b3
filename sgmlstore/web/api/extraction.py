"""The Extract view: teaching a rule, its records, and the saved rules.

The server keeps nothing between requests. Each one brings the rule as JSON, and each change answers with
the new rule. The documents that a rule names are looked up by their exact stored names, never as paths.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import wraps
from itertools import islice
from typing import Any, TypeVar

from flask import Blueprint, Response

from sgmlstore.errors import ExtractionError
from sgmlstore.extraction.api import Pick, Record, Rule, time_limit
from sgmlstore.web import inputs
from sgmlstore.web.downloads import DOWNLOADS, download
from sgmlstore.web.labels import document_labels
from sgmlstore.web.rows import PAGE_ROWS, cell, counting_limit, page_of, total_of

T = TypeVar("T")

routes = Blueprint("extraction", __name__)

MOST_HIGHLIGHTED = 20_000


def _time_limited(view: Callable[[], T]) -> Callable[[], T]:
    @wraps(view)
    def limited() -> T:
        with time_limit(inputs.current_store().timeout):
            return view()

    return limited


def _rule(name: str = "rule") -> Rule:
    return Rule.from_json(inputs.text(name))


def _picks(record: dict[str, Any]) -> dict[str, Pick]:
    """A record comes as `{values: [{field, element, attribute?, text?}, ...]}`."""
    picks = {}
    for each in inputs.checked(record.get("values"), list, "values"):
        value = inputs.checked(each, dict, "a value")
        attribute, text = (
            inputs.checked(value.get(key, ""), str, key) or None for key in ("attribute", "text")
        )
        pick = Pick(inputs.checked(value.get("element"), int, "element"), attribute, text)
        picks[inputs.checked(value.get("field"), str, "field")] = pick
    if not picks:
        raise ExtractionError("a record needs at least one value")
    return picks


def _document_of(element: int) -> str:
    return inputs.current_store().element(element).document


def _described_records(records: Iterable[Record]) -> list[dict[str, Any]]:
    """Records as JSON. Each value is a `cell`, with its field, and its element's id if that is known."""
    found = list(records)
    with inputs.current_store().database.read() as session:
        labels = document_labels(session)
    return [
        {
            "document": record.document,
            "label": labels[record.document],
            "values": [
                {**shown, "field": field, "element": element.id if element else None}
                for field, element in record.elements.items()
                if (shown := cell(record[field]))
            ],
        }
        for record in found
    ]


def _described(rule: Rule) -> dict[str, Any]:
    rules = inputs.current_store().rules
    return {
        "json": replace(rule, name=None).to_json(),
        "fields": rule.fields,
        "description": str(rule),
        "examples": _described_records(rules.examples(rule)),
        "rejections": _described_records(rules.rejections(rule)),
    }


@routes.post("/rule/teach")
@_time_limited
def teach() -> dict[str, Any]:
    """The rule with more `examples` and `wrong` records; without a rule, a new one."""
    store = inputs.current_store()
    examples, wrong = ([_picks(each) for each in inputs.items(name, dict)] for name in ("examples", "wrong"))
    if inputs.text("rule", ""):
        return _described(store.rules.refine(_rule(), None, examples, wrong))
    if not examples:
        raise ExtractionError("click a value first")
    first = next(iter(examples[0].values())).element
    assert isinstance(first, int)
    return _described(store.learn(_document_of(first), examples, wrong=wrong))


@routes.post("/rule/set-value")
@_time_limited
def set_value() -> dict[str, Any]:
    rule, example = _rule(), inputs.number("example")
    for field, pick in _picks({"values": inputs.items("values", dict)}).items():
        rule = inputs.current_store().rules.set_value(rule, example, field, pick)
    return _described(rule)


@routes.post("/rule/retract")
@_time_limited
def retract() -> dict[str, Any]:
    examples, wrong = inputs.items("examples", int), inputs.items("rejections", int)
    return _described(inputs.current_store().rules.retract(_rule(), examples, wrong))


@routes.post("/rule/rename-field")
@_time_limited
def rename_field() -> dict[str, Any]:
    rules = inputs.current_store().rules
    return _described(rules.rename_field(_rule(), inputs.text("field"), inputs.text("name")))


@routes.post("/rule/remove-field")
@_time_limited
def remove_field() -> dict[str, Any]:
    return _described(inputs.current_store().rules.remove_field(_rule(), inputs.text("field")))


@routes.post("/rule/report")
@_time_limited
def report() -> dict[str, Any]:
    """How the rule does on pages like its examples'. With `previous`, also how many records it has lost."""
    previous = _rule("previous") if inputs.text("previous", "") else None
    found = inputs.current_store().rules.report(_rule(), previous)
    return {
        "pages": found.pages,
        "records": found.records,
        "filled": [(field, filled.records) for field, filled in found.filled.items()],
        "suspect": _described_records([found.suspect])[0] if found.suspect else None,
        "reason": found.reason,
        "removed": found.removed,
    }


def _scope() -> list[str]:
    """The document around the element `within`; without it, all documents."""
    within = inputs.number("within", 0)
    return [_document_of(within)] if within else []


@routes.post("/rule/records")
@_time_limited
def records() -> dict[str, Any]:
    """One document's records come at once, since all are highlighted. Those of all documents are paged."""
    scope = _scope()
    found = iter(inputs.current_store().extract(_rule(), *scope))
    if scope:
        page, more = list(islice(found, MOST_HIGHLIGHTED)), next(found, None) is not None
    else:
        page, more = page_of(found)
    del found  # closes its session before another is opened
    return {"records": _described_records(page), "more": more, "page_rows": PAGE_ROWS}


@routes.post("/rule/total")
def total() -> dict[str, Any]:
    with time_limit(counting_limit()):
        return total_of(inputs.current_store().extract(_rule(), *_scope()))


@routes.post("/rule/download")
def download_records() -> Response:
    format, rule, scope = inputs.choice("format", DOWNLOADS), _rule(), _scope()
    found = inputs.current_store().extract(rule, *scope)
    if scope:
        return download("records", format, rule.fields, (list(record.values()) for record in found))
    rows = ([record.document, *record.values()] for record in found)
    return download("records", format, [found.document_column, *rule.fields], rows)


@routes.get("/rule")
@_time_limited
def saved_rule() -> dict[str, Any]:
    return _described(inputs.current_store().rules.get(inputs.text("name")))


@routes.get("/rules")
def saved_rules() -> dict[str, Any]:
    return {"rules": inputs.current_store().rules.list()}


@routes.put("/rules")
def save_rule() -> dict[str, Any]:
    inputs.current_store().rules.save(inputs.text("name"), _rule())
    return saved_rules()


@routes.delete("/rules")
def delete_rule() -> dict[str, Any]:
    inputs.current_store().rules.delete(inputs.text("name"))
    return saved_rules()
