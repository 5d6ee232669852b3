"""The filters that would drop an unwanted record and keep all the examples."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sgmlstore.extraction.learning.alignment import path_of
from sgmlstore.extraction.learning.features import Feature, Features
from sgmlstore.extraction.pages.css_classes import classes
from sgmlstore.extraction.pages.page import PageNode, PageTree
from sgmlstore.extraction.pages.text import label_text
from sgmlstore.extraction.rules.matching import FoundRecord, dropped_by
from sgmlstore.extraction.rules.rule import Filter
from sgmlstore.extraction.rules.selectors import PathStep, Selector, StepTest
from sgmlstore.storage.elements.tree import Node

# The kinds of condition that a filter can test, from the most reliable to the least.
MARKUP_KINDS = ("class", "attribute", "name", "plain", "bold", "has")
_RANKS = {kind: rank for rank, kind in enumerate((*MARKUP_KINDS, "needs", "under", "label", "begins"))}
_NUMBER = re.compile(r"\d\d")  # a class or id with a number names one thing, and not a kind


class Distinction(NamedTuple):
    kind: str  # the kind of condition that the filter tests
    filter: Filter
    feature: Feature | None = None  # for an `only` filter, the examples' feature that it requires


def distinctions(page: PageTree, node: Node, right: Features) -> list[Distinction]:
    """The filters that drop an element and none of the examples in `right`, the most reliable first."""
    found = [
        Distinction(it.kind, Filter(only=right.selector([it])), it)
        for it in right.of(~right.signature(page, node))
        if it.kind != "has" and (it.level or it.kind not in ("nth", "last"))
    ]

    def attributes(each: Node) -> Iterator[StepTest]:
        yield from (StepTest("class", name) for name in classes(each) if not _NUMBER.search(name))
        for name, value in each.attributes.items():
            if (each is not node and not _NUMBER.search(value)) if name == "id" else not page.is_html:
                yield StepTest("attribute", value, name)

    own = [*attributes(node), StepTest("bold"), *[StepTest("has", ":")] * node.text.endswith(":")]
    own += [StepTest("under", text) for text in reversed(page.headings.above(node).values()) if text]
    own += [StepTest("begins", label_text(page.labels.leading(node).text)), StepTest("text", node.text[:200])]
    options = [
        (it, Selector((PathStep((node.name,), (it,)),))) for it in own if it.value or it.kind == "bold"
    ]
    for around in path_of(node)[1:]:
        options += [
            (it, Selector((PathStep((node.name,)),), (PathStep((around.name,), (it,)),)))
            for it in attributes(around)
        ]
    for condition, selector in options:
        if selector.top(page, node) and not any(selector.top(*example) for example in right.targets):
            found.append(Distinction(condition.kind, Filter(unless=selector)))
    return sorted(found, key=lambda it: _RANKS.get(it.kind, len(_RANKS)))


def filters_against(wrong: FoundRecord, examples: list[FoundRecord]) -> Iterator[Distinction]:
    """The plausible filters that drop a wrong record and no example, the most reliable first."""
    found = distinctions(
        wrong.page, wrong.anchor, Features([PageNode(it.page, it.anchor) for it in examples], [])
    )
    gaps = [
        Distinction("needs", Filter(needs=name)) for name in examples[0].values if name not in wrong.values
    ]
    for it in sorted(found + gaps, key=lambda it: _RANKS.get(it.kind, len(_RANKS))):
        # What a few examples share is mostly chance, unless it is markup, a heading or a label.
        shared = it.feature
        is_telling = not shared or it.kind in (*MARKUP_KINDS, "under", "after") or shared.is_label
        is_unique = shared and shared.is_attribute and (shared.is_id or shared.is_numbered)
        if is_telling and not is_unique and not dropped_by(examples, it.filter):
            yield it
