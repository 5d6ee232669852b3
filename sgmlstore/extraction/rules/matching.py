"""Running a rule over one page."""

import sys
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from itertools import islice
from math import ceil
from typing import NamedTuple

from sgmlstore.extraction.pages.css_classes import classes
from sgmlstore.extraction.pages.page import PageTree
from sgmlstore.extraction.pages.text import normalize
from sgmlstore.extraction.pages.tree import above, ancestry, by_id, contains
from sgmlstore.extraction.rules.layout import Layout
from sgmlstore.extraction.rules.rule import Example, Field, FieldRoute, Filter, Given, Rule
from sgmlstore.extraction.rules.selectors import Selector
from sgmlstore.storage.elements.tree import Node

_LEAST_LANDMARKS = 0.4  # the share of a rule's landmarks that a page of the same site has


class FoundValue(NamedTuple):
    text: str
    holder: Node


@dataclass(eq=False, slots=True)
class FoundRecord:
    """A record that was found."""

    page: PageTree
    record: Node
    values: dict[str, FoundValue]  # of the fields that it has

    @property
    def anchor(self) -> Node:
        """The element that filters test: the record's own, or its first value's if the record is a page."""
        return self.record if self.record.parent else next(iter(self.values.values())).holder

    def text(self, field: str) -> str | None:
        return self.values[field].text if field in self.values else None

    def texts(self, fields: Iterable[str]) -> tuple[str, ...]:
        return tuple(self.text(name) or "" for name in fields)

    def has(self, given: Given) -> bool:
        return is_same(given, self.text(given.field) or "")

    def is_at(self, given: Given) -> bool:
        """Whether the value comes from the element that the user picked. True if none was picked."""
        picked, value = picked_element(self.page, given), self.values.get(given.field)
        return not (picked and value) or contains(picked, value.holder) or contains(value.holder, picked)


def is_same(given: Given, text: str) -> bool:
    return normalize(text).casefold() == normalize(given.text or "").casefold()


def picked_element(page: PageTree, given: Given) -> Node | None:
    """The element that the user picked. None if the value was typed, or the page has changed since."""
    node = None if given.offset is None else page.by_offset.get(given.offset)
    source = node and (node.attributes.get(given.attribute) if given.attribute else node.text)
    return node if source and normalize(given.text or "").casefold() in normalize(source).casefold() else None


def records_for(matches: Iterable[FoundRecord], example: Example) -> list[FoundRecord]:
    """The records that have an example's values."""
    on_page = (it for it in matches if it.page.document.name == example.document)
    return [it for it in on_page if all(map(it.has, example.values)) and all(map(it.is_at, example.values))]


def dropped_by(matches: list[FoundRecord], by: Filter) -> list[FoundRecord]:
    if by.record:
        return records_for(matches, by.record)
    if by.only:
        return [it for it in matches if not by.only.top(it.page, it.anchor)]
    if by.unless:
        return [it for it in matches if by.unless.top(it.page, it.anchor)]
    return [it for it in matches if by.needs not in it.values]


def follow(layout: Layout, routes: Iterable[FieldRoute]) -> dict[Node, FoundValue]:
    """Each record's value, from the first of the routes that finds one."""
    found: dict[Node, FoundValue] = {}
    for route in routes:
        if len(found) == len(layout.records):
            break
        tops = route.selector.find(layout.page)
        texts: dict[Node, str | None] = {}
        most = sys.maxsize if route.is_own else 1
        for record, options in layout.options_by_record(tops, route, most).items():
            for node, branch in () if record in found else options:
                if route.selector.rooted and tops[node] is not branch:
                    continue
                if node not in texts:
                    texts[node] = route.cut.value(layout.page, node)
                if text := texts[node]:
                    found[record] = FoundValue(text, route.cut.holder(node))
                    break
    return found


def lay_out(page: PageTree, candidates: list[Node], key: Field) -> tuple[Layout, dict[Node, FoundValue]]:
    """A layout of the candidate records that have the key field, and that field's values."""
    keys = follow(Layout(page, candidates), key.routes)
    return Layout(page, [record for record in candidates if record in keys]), keys


def match(rule: Rule, page: PageTree) -> list[FoundRecord]:
    """The page's records, in document order."""
    matches = _by_pattern(rule, page) if has_landmarks(page, rule.landmarks) else []
    for alternative in rule.alternatives:
        own = [column.name for column in alternative.columns if column.is_own]
        taken = {(name, it.values[name].holder) for it in matches for name in own if name in it.values}
        matches += [
            it
            for it in match(alternative, page)
            if taken.isdisjoint((name, value.holder) for name, value in it.values.items())
        ]
    for each in rule.filters:
        gone = set(dropped_by(matches, each))
        matches = [it for it in matches if it not in gone]
    for example in rule.literals:
        if example.document == page.document.name and not records_for(matches, example):
            matches += _literal(example, page)
    return sorted(matches, key=lambda it: it.record.id)


def has_landmarks(page: PageTree, landmarks: Sequence[str]) -> bool:
    needed = ceil(_LEAST_LANDMARKS * len(landmarks))
    return len(list(islice((it for it in page.landmarks() if it in landmarks), needed))) == needed


def _literal(example: Example, page: PageTree) -> list[FoundRecord]:
    """The example itself as a record, if its values are still in the elements where they were picked."""
    values = {}
    for given in example.values:
        if given.text:
            if not (node := picked_element(page, given)):
                return []
            values[given.field] = FoundValue(given.text, node)
    return (
        [FoundRecord(page, max((it.holder for it in values.values()), key=by_id), values)] if values else []
    )


def _by_pattern(rule: Rule, page: PageTree) -> list[FoundRecord]:
    layout = Layout(page, list(rule.records.find(page)) if rule.records else [page.root])
    found: dict[str, dict[Node, FoundValue]] = {}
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
        FoundRecord(
            page, record, {name: values[record] for name, values in found.items() if record in values}
        )
        for record in layout.records
    ]
    if rule.records:
        return _listed(rule, matches)
    return [each for each in matches if len(each.values) >= rule.fewest_values]


def _is_banner(row: Node) -> bool:
    """Whether a table row is one cell across all columns."""
    return len(row.children) == 1 and "colspan" in row.children[0].attributes


def _has_class(selector: Selector | None) -> bool:
    return any(
        it.kind == "class" for step in (selector.steps[:2] if selector else ()) for it in step.conditions
    )


def _listed(rule: Rule, matches: list[FoundRecord]) -> list[FoundRecord]:
    """Drops the elements that the rule's selector finds but that are not records."""
    own = {column.name for column in rule.columns if column.is_own}
    usual = {column.name for column in rule.columns if column.is_own and column.role != "optional"}
    keys = {column.name: column.routes[0].selector for column in rule.columns if column.role == "key"}
    required = {column.name for column in rule.columns if column.role == "required"}
    has_class = any(map(_has_class, (rule.records, *keys.values())))

    # A row that holds a group's heading can be marked up just like the records under it.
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
        lists = {it for it in lists if it is None or lists.isdisjoint(ancestry(it.parent))}
    if not has_class:
        # Rows and items without a class are everywhere, so a list of them counts only if one has most fields.
        lists &= {each.record.parent for each in matches if 2 * len(usual & each.values.keys()) > len(usual)}
    return [each for each in matches if each.record.parent in lists]
