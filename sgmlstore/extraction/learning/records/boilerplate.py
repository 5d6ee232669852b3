"""Filtering out the records that belong to a site's template, such as menu items and header rows."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from sgmlstore.extraction.learning.records.distinctions import filters_against
from sgmlstore.extraction.pages.names import HEADINGS, LINE
from sgmlstore.extraction.rules.matching import FoundRecord, dropped_by
from sgmlstore.extraction.rules.rule import Filter
from sgmlstore.storage.elements.tree import Node

_MOST_TEMPLATE_FILTERS = 6


def template_filters(found: list[FoundRecord], examples: list[FoundRecord], key: str) -> tuple[Filter, ...]:
    """Filters that drop the template's records and no others."""
    unwanted, filters = dict.fromkeys(_of_the_template(found, examples, key)), list[Filter]()
    for record in unwanted:
        if len(filters) < _MOST_TEMPLATE_FILTERS and not any(dropped_by([record], it) for it in filters):
            options = (it.filter for it in filters_against(record, examples))
            filters += next(([it] for it in options if unwanted.keys() >= set(dropped_by(found, it))), [])
    return tuple(filters)


def _of_the_template(
    found: Sequence[FoundRecord], examples: Sequence[FoundRecord], key: str
) -> Iterator[FoundRecord]:
    """Records that are no data: lists that most pages have word for word, header rows, and fixed headings."""
    texts = {it: tuple(value.text for value in it.values.values()) for it in found}
    lists: dict[Node | None, list[FoundRecord]] = defaultdict(list)
    by_key: dict[str | None, list[FoundRecord]] = defaultdict(list)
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
    # A fixed heading, such as "Synopsis", is on most pages and never has all of the examples' fields.
    fields = min(len(it.values) for it in examples)
    most_fields = fields - 1 if examples[0].record.name in HEADINGS else min(1, fields - 1)
    for records in by_key.values():
        if len({it.page for it in records}) >= most_pages and all(
            len(it.values) <= most_fields for it in records
        ):
            yield from records
