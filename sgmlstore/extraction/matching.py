"""Running a rule over one page."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import NamedTuple

from sgmlstore.extraction.layout import Layout
from sgmlstore.extraction.page import Page, upwards
from sgmlstore.extraction.rule import OWN_SIDES, Field, Route, Rule
from sgmlstore.storage.tree import Node


class Value(NamedTuple):
    text: str
    holder: Node


class Match(NamedTuple):
    record: Node
    values: dict[str, Value]  # of the fields that it has


def follow(layout: Layout, routes: Iterable[Route]) -> dict[Node, Value]:
    """The value of each record that has one."""
    found: dict[Node, Value] = {}
    for route in routes:
        if len(found) == len(layout.records):
            break
        tops = route.selector.find(layout.page)
        texts: dict[Node, str | None] = {}
        most = sys.maxsize if route.side in OWN_SIDES else 1
        for record, claims in layout.claims(tops, route.side, route.reach, most).items():
            for node, branch in () if record in found else claims:
                if route.selector.rooted and tops[node] is not branch:
                    continue
                if node not in texts:
                    texts[node] = route.cut.value(layout.page, node)
                if text := texts[node]:
                    found[record] = Value(text, route.cut.holder(node))
                    break
    return found


def lay_out(page: Page, candidates: list[Node], key: Field) -> tuple[Layout, dict[Node, Value]]:
    """The candidates that have the key field, and its values."""
    keys = follow(Layout(page, candidates), key.routes)
    return Layout(page, [record for record in candidates if record in keys]), keys


def match(rule: Rule, page: Page) -> list[Match]:
    """The page's records, in document order."""
    layout = Layout(page, list(rule.records.find(page)) if rule.records else [page.root])
    found: dict[str, dict[Node, Value]] = {}
    key = next((column for column in rule.columns if column.role == "key"), None)
    if key:
        keyed, found[key.name] = lay_out(page, layout.records, key)
        # An element without the key may still be a record, if it stands in a list of them.
        lists = {record.parent for record in keyed.records}
        in_lists = Layout(page, [record for record in layout.records if record.parent in lists])
        has_runs = any(column.routes[0].side in ("beside", "shared") for column in rule.columns)
        layout = keyed if has_runs else in_lists
    if not layout.records:
        return []
    found |= {column.name: follow(layout, column.routes) for column in rule.columns if column is not key}
    matches = [
        Match(record, {name: values[record] for name, values in found.items() if record in values})
        for record in layout.records
    ]
    if rule.records:
        return _listed(rule, matches)
    return [each for each in matches if len(each.values) >= rule.fewest_values]


def _is_banner(row: Node) -> bool:
    return len(row.children) == 1 and "colspan" in row.children[0].attributes


def _listed(rule: Rule, matches: list[Match]) -> list[Match]:
    usual = {column.name for column in rule.columns if column.is_own and column.role != "optional"}
    keys = {column.name for column in rule.columns if column.role == "key"}
    required = {column.name for column in rule.columns if column.role == "required"}
    matches = [
        each
        for each in matches
        if required <= each.values.keys()
        and (keys <= each.values.keys() or set() < usual - keys <= each.values.keys())
    ]
    own = {column.name for column in rule.columns if column.is_own}
    if len(own) > 1:
        matches = [
            each for each in matches if len(own & each.values.keys()) > 1 or not _is_banner(each.record)
        ]
    if rule.outermost:
        parents = {each.record.parent for each in matches}
        nested = {it for it in parents if it and not parents.isdisjoint(upwards(it.parent))}
        matches = [each for each in matches if each.record.parent not in nested]
    marks = [rule.records, *(it.routes[0].selector for it in rule.columns if it.role == "key")]
    if any(it.kind == "class" for each in marks if each for step in each.steps[:2] for it in step.conditions):
        return matches
    # Bare rows and items are everywhere: a list of them counts if one at least is mostly filled in.
    lists = {each.record.parent for each in matches if 2 * len(usual & each.values.keys()) > len(usual)}
    return [each for each in matches if each.record.parent in lists]
