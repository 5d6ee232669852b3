"""Running a rule over one page."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Set
from typing import NamedTuple

from sgmlstore.extraction.layout import Layout
from sgmlstore.extraction.page import Page, classes
from sgmlstore.extraction.rule import OWN_SIDES, Field, Route, Rule
from sgmlstore.extraction.selectors import Selector
from sgmlstore.extraction.walking import above, upwards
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
        for record, claims in layout.claims(tops, route, most).items():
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


def _has_class(selector: Selector | None) -> bool:
    return any(
        it.kind == "class" for step in (selector.steps[:2] if selector else ()) for it in step.conditions
    )


def _listed(rule: Rule, matches: list[Match]) -> list[Match]:
    """Without the elements that are selected but are no records."""
    own = {column.name for column in rule.columns if column.is_own}
    usual = {column.name for column in rule.columns if column.is_own and column.role != "optional"}
    keys = {column.name: column.routes[0].selector for column in rule.columns if column.role == "key"}
    required = {column.name for column in rule.columns if column.role == "required"}
    is_marked = any(map(_has_class, (rule.records, *keys.values())))

    # What holds a heading may look just like the records under it.
    headings = {
        above(each.values[column.name].holder, column.routes[0].reach - 1)
        for column in rule.columns
        if column.routes[0].side == "before" and column.routes[0].reach
        for each in matches
        if column.name in each.values
    }

    def is_record(record: Node, has: Set[str]) -> bool:
        if (
            record in headings
            or not required <= has
            or (len(own & has) < min(2, len(own)) and _is_banner(record))
        ):
            return False
        others = usual - keys.keys()
        return keys.keys() <= has or (others <= has and bool(others or (own & has and classes(record))))

    matches = [each for each in matches if is_record(each.record, each.values.keys())]
    lists = {each.record.parent for each in matches}
    if rule.outermost:
        lists = {it for it in lists if it is None or lists.isdisjoint(upwards(it.parent))}
    if not is_marked:
        # Bare rows and items are everywhere: a list of them counts if one at least is mostly filled in.
        lists &= {each.record.parent for each in matches if 2 * len(usual & each.values.keys()) > len(usual)}
    return [each for each in matches if each.record.parent in lists]
