"""Finding what sets unwanted records apart: those that the user rejects, and those of the site's template."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import filterfalse
from statistics import fmean
from typing import NamedTuple

from sgmlstore.extraction.learning.alignment import path_of
from sgmlstore.extraction.learning.features import Feature, Features
from sgmlstore.extraction.pages.page import HEADINGS, LINE, Page, PageNode, classes
from sgmlstore.extraction.pages.text import label_text, resembling
from sgmlstore.extraction.rules.matching import Match, dropped, giving
from sgmlstore.extraction.rules.rule import Example, Filter, Given, Rule
from sgmlstore.extraction.rules.selectors import Condition, PathStep, Selector
from sgmlstore.storage.elements.tree import Node

# What a filter goes by, from what says most about a kind of record to what says least.
_MARKUP = ("class", "attribute", "name", "plain", "bold", "has")
_RANKS = {kind: rank for rank, kind in enumerate((*_MARKUP, "needs", "under", "label", "begins"))}
_MOST_TEMPLATE_FILTERS = 6
_NUMBER = re.compile(r"\d\d")  # in a class or an id, it names one thing and no kind
_MINORITY = 0.35
_MOST_COMPARED = 30
_MARGIN = 0.1  # a difference in resemblance that is more than chance


class Distinction(NamedTuple):
    kind: str  # that of the condition that it goes by
    filter: Filter
    feature: Feature | None = None  # what the examples have, if it goes by that


def distinctions(page: Page, node: Node, right: Features) -> list[Distinction]:
    """Filters that drop an element and no example, those that say most about its kind first."""
    found = [
        Distinction(it.kind, Filter(only=right.selector([it])), it)
        for it in right.of(~right.signature(page, node))
        if it.kind != "has" and (it.level or it.kind not in ("nth", "last"))
    ]

    def attributes(each: Node) -> Iterator[Condition]:
        yield from (Condition("class", name) for name in classes(each) if not _NUMBER.search(name))
        for name, value in each.attributes.items():
            if (each is not node and not _NUMBER.search(value)) if name == "id" else not page.is_html:
                yield Condition("attribute", value, name)

    own = [*attributes(node), Condition("bold"), *[Condition("has", ":")] * node.text.endswith(":")]
    own += [Condition("under", text) for text in reversed(page.outline(node).values()) if text]
    own += [Condition("begins", label_text(page.lead(node).text)), Condition("text", node.text[:200])]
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


def _options(wrong: Match, examples: list[Match]) -> Iterator[Distinction]:
    found = distinctions(
        wrong.page, wrong.anchor, Features([PageNode(it.page, it.anchor) for it in examples], [])
    )
    gaps = [
        Distinction("needs", Filter(needs=name)) for name in examples[0].values if name not in wrong.values
    ]
    for it in sorted(found + gaps, key=lambda it: _RANKS.get(it.kind, len(_RANKS))):
        # What a few examples share is mostly chance, unless it is markup, a heading or a label.
        shared = it.feature
        is_telling = not shared or it.kind in (*_MARKUP, "under", "after") or shared.is_label
        is_unique = shared and shared.is_attribute and (shared.is_id or shared.is_numbered)
        if is_telling and not is_unique and not dropped(examples, it.filter):
            yield it


def as_example(record: Match, rule: Rule) -> Example:
    attributes = {it.name: it.routes[0].cut.attribute for it in rule.columns}
    values = (Given(k, v.text, record.page.offset(v.holder), attributes[k]) for k, v in record.values.items())
    return Example(record.page.document.name, tuple(values))


def rejecting(found: list[Match], rule: Rule, examples: Sequence[Example], wrong: Sequence[Example]) -> Rule:
    """The rule without the wrong records. `found` is what it gives without any filter."""
    right = [it for example in examples for it in giving(found, example)[:1]]
    rejected = [it for example in wrong for it in giving(found, example) if it not in right]
    for record in rejected:
        hidden = {it for each in rule.filters for it in dropped(found, each)}
        if record not in hidden:
            seen = [it for it in found if it not in hidden or it in rejected]
            gone = {it: dropped(seen, it.filter) for it in (_options(record, right) if right else ())}
            sound = [it for it in gone if _is_one_kind(it, gone[it], rejected, right, seen, rule)]
            best = max(sound, key=lambda it: len(set(gone[it]).intersection(rejected)), default=None)
            rule = replace(
                rule,
                filters=(*rule.filters, best.filter if best else Filter(record=as_example(record, rule))),
            )
    return rule


def _is_one_kind(
    by: Distinction,
    gone: list[Match],
    rejected: list[Match],
    right: list[Match],
    found: list[Match],
    rule: Rule,
) -> bool:
    """Whether the user means all that a filter drops. A record may also be rejected for one wrong value."""
    kind, option, _ = by
    shown, others = [it for it in gone if it in rejected], [it for it in gone if it not in rejected]
    if rule.records is None:
        # Pages differ in countless ways, so only the class of the whole page tells another kind.
        steps = (it for each in (option.unless, option.only) if each for it in each.within)
        return kind == "class" and any(it.names == ("body",) for it in steps) and 2 * len(gone) <= len(found)
    if not others:
        return kind in _MARKUP
    kept, pages = list(filterfalse(set(gone).__contains__, found)), {it.page for it in shown}
    emptied = {it.page for it in gone} - {it.page for it in kept}
    # People reject the first wrong record that they meet, so those before it on its page are right.
    are_first = all(next(it for it in gone if it.page is page) in rejected for page in pages)
    # Other pages go whole only with the rejected records' pages, and only if most stay.
    if emptied - pages and (not emptied >= pages or len(emptied) > len({it.page for it in kept})):
        return False
    if not (are_first or kind in _MARKUP):
        return False
    fields = [name for name in rule.fields if name != option.needs]
    like_shown, like_right, like_kept = (
        resemblance(it, fields) for it in (shown, right, kept[:: 1 + len(kept) // 4])
    )
    lost, rest = (
        [it.texts(fields) for it in each[:: 1 + len(each) // _MOST_COMPARED]] for each in (others, kept)
    )
    if fmean(map(like_shown, lost)) < fmean(map(like_right, lost)) - _MARGIN / 2:
        return False
    is_few = len(gone) <= _MINORITY * len(found) + 1 and (len(shown) > 1 or not emptied)
    is_unlike = fmean(map(like_kept, lost)) < fmean(map(like_kept, rest)) - 2 * _MARGIN
    if is_unlike and kind not in ("begins", "text") and (is_few or (are_first and not emptied)):
        return True
    if len(shown) > 1 or not are_first:
        return are_first or len(shown) > 2
    # One rejection is enough for a few records with markup of their own, or under no heading or another one.
    headings = [it.name for it in rule.columns if not it.is_own]
    lists = [{it.record.parent for it in each if it.page in pages} for each in (gone, kept)]
    is_other_list = kind == "under" and not headings and list(map(len, lists)) == [1, 1]
    return option.needs in headings or (is_few and (is_other_list or kind in ("class", "bold", "has")))


def resemblance(models: Sequence[Match], fields: Sequence[str]) -> Callable[[Sequence[str]], float]:
    """A function that says how much a record's texts look like the models'. A gap is like a gap."""
    looks = [resembling(it.text(name) or "" for it in models[-4:]) for name in fields]
    return lambda texts: fmean([look(text) for look, text in zip(looks, texts, strict=True)] or [0])


def template_filters(found: list[Match], examples: list[Match], key: str) -> tuple[Filter, ...]:
    """Filters that drop the template's records and no others."""
    unwanted, filters = dict.fromkeys(_of_the_template(found, examples, key)), list[Filter]()
    for record in unwanted:
        if len(filters) < _MOST_TEMPLATE_FILTERS and not any(dropped([record], it) for it in filters):
            options = (it.filter for it in _options(record, examples))
            filters += next(([it] for it in options if unwanted.keys() >= set(dropped(found, it))), [])
    return tuple(filters)


def _of_the_template(found: Sequence[Match], examples: Sequence[Match], key: str) -> Iterator[Match]:
    """Records that are no data: lists that most pages have word for word, header rows, and fixed headings."""
    texts = {it: tuple(value.text for value in it.values.values()) for it in found}
    lists: dict[Node | None, list[Match]] = defaultdict(list)
    by_key: dict[str | None, list[Match]] = defaultdict(list)
    for each in found:
        lists[each.record.parent].append(each)
        by_key[each.text(key)].append(each)
    openings = {parent: tuple(texts[it] for it in records[:5]) for parent, records in lists.items()}
    pages_with = Counter(opening for opening, _ in {(openings[at], it[0].page) for at, it in lists.items()})
    firsts = Counter(opening[0] for opening in set(openings.values()))
    most_pages = max(3, 0.7 * len({it.page for it in found}))
    of_examples = {openings.get(it.record.parent) for it in examples}
    for parent, (first, *others) in lists.items():
        opening, page = openings[parent], first.page
        if opening not in of_examples and others and pages_with[opening] >= most_pages:
            yield from lists[parent]
        elif first.record.name in ("tr", LINE) and opening[0] not in map(texts.get, examples):
            heads_most = firsts[opening[0]] >= max(2, 0.9 * firsts.total())
            if heads_most or (page.is_bold(first.record) and not page.is_bold(examples[0].record)):
                yield first
    # Such as "Synopsis" among the headings: it is on most pages, and never has the examples' fields.
    fields = min(len(it.values) for it in examples)
    most_fields = fields - 1 if examples[0].record.name in HEADINGS else min(1, fields - 1)
    for records in by_key.values():
        if len({it.page for it in records}) >= most_pages and all(
            len(it.values) <= most_fields for it in records
        ):
            yield from records
