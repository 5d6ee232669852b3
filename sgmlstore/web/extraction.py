"""The Extract view: a rule from clicks, its records, and the saved rules."""

from collections import defaultdict
from dataclasses import replace
from itertools import islice
from typing import Any, cast

from flask import Blueprint, Response, current_app

from sgmlstore.errors import ExtractionError
from sgmlstore.extraction.api import Pick, Record, Rule, time_limit
from sgmlstore.web import given
from sgmlstore.web.drafts import Drafts
from sgmlstore.web.rows import DOWNLOADS, PAGE_ROWS, cell, download, page_of

routes = Blueprint("extraction", __name__)

MOST_LIT = 20_000

_Picks = dict[str, Pick]
_ByDocument = dict[str, list[_Picks]]


def _drafts() -> Drafts:
    return cast(Drafts, current_app.extensions["drafts"])


def _document_of(element: int) -> str:
    return given.current_store().element(element).document


def _pick(value: object) -> Pick:
    parts = given.checked(value, dict, "a value")
    attribute, text = (given.checked(parts.get(key, ""), str, key) or None for key in ("attribute", "text"))
    return Pick(given.checked(parts.get("element"), int, "element"), attribute, text)


def _by_document(name: str) -> _ByDocument:
    """The request's records, each `{values: [{field, element, attribute?, text?}, ...]}`."""
    grouped = defaultdict(list)
    for record in given.items(name, dict):
        picks = {}
        for value in given.checked(record.get("values"), list, "values"):
            pick = _pick(value)
            picks[given.checked(value.get("field"), str, "field")] = pick
        if not picks:
            raise ExtractionError("a record needs at least one value")
        grouped[_document_of(value["element"])].append(picks)
    return grouped


@routes.post("/extract/learn")
def learn() -> dict[str, Any]:
    """The saved rule `base`, if one is named, taught the `examples` and the `wrong` records.

    Its fields come in the order of `fields`, so that a click never moves a column or changes its colour.
    """
    store, base = given.current_store(), given.text("base", "")
    rule = store.rules.get(base) if base else None
    with time_limit(store.timeout):
        for document, examples, wrong in _steps(_by_document("examples"), _by_document("wrong")):
            if rule is None:
                rule = store.learn(document, examples, wrong=wrong)
            else:
                rule = store.rules.refine(rule, document, examples, wrong)
    if rule is None:
        raise ExtractionError("click a value first")
    places = {name: place for place, name in enumerate(given.items("fields", str))}
    columns = sorted(rule.columns, key=lambda column: places.get(column.name, len(places)))
    rule = replace(rule, columns=tuple(columns))
    return {"draft": _drafts().add(rule), "fields": rule.fields, "description": str(rule)}


def _steps(examples: _ByDocument, wrong: _ByDocument) -> list[tuple[str, list[_Picks], list[_Picks]]]:
    """A rule learns from one document at a time, and takes a wrong record only once it has all its fields."""
    last = list(examples)[-1:]
    steps = [(name, records, wrong[name] if name in last else []) for name, records in examples.items()]
    return steps + [(name, [], records) for name, records in wrong.items() if name not in last]


def _draft() -> Rule:
    return _drafts().get(given.text("draft"))


def _scope() -> list[str]:
    """The document around the element `within`; without it, all documents."""
    within = given.number("within", 0)
    return [_document_of(within)] if within else []


def _described(record: Record) -> dict[str, Any]:
    cells = [
        {**shown, "element": element.id} if element and (shown := cell(record[field])) else None
        for field, element in record.elements.items()
    ]
    return {"document": record.document, "cells": cells}


@routes.get("/extract/records")
def records() -> dict[str, Any]:
    """One document's records come at once, since all of them light up. Those of all documents are paged."""
    store, scope = given.current_store(), _scope()
    with time_limit(store.timeout):
        found = iter(store.extract(_draft(), scope))
        if scope:
            page, more = list(islice(found, MOST_LIT)), next(found, None) is not None
        else:
            page, more = page_of(found)
    return {"records": list(map(_described, page)), "more": more, "page_rows": PAGE_ROWS}


@routes.get("/extract/download")
def download_records() -> Response:
    format, rule, scope = given.choice("format", DOWNLOADS), _draft(), _scope()
    found = given.current_store().extract(rule, scope)
    if scope:
        return download("records", format, rule.fields, (list(record.values()) for record in found))
    rows = ([record.document, *record.values()] for record in found)
    return download("records", format, [found.document_column, *rule.fields], rows)


@routes.get("/rules")
def saved_rules() -> dict[str, Any]:
    return {"rules": given.current_store().rules.list()}


@routes.put("/rules")
def save_rule() -> dict[str, Any]:
    given.current_store().rules.save(given.text("name"), _draft())
    return saved_rules()


@routes.delete("/rules")
def delete_rule() -> dict[str, Any]:
    given.current_store().rules.delete(given.text("name"))
    return saved_rules()
