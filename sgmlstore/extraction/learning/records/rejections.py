"""Turning the records that a user rejects into filters."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import filterfalse
from statistics import fmean

from sgmlstore.extraction.learning.records.distinctions import MARKUP_KINDS, Distinction, filters_against
from sgmlstore.extraction.pages.text import similarity_to
from sgmlstore.extraction.rules.matching import FoundRecord, dropped_by, records_for
from sgmlstore.extraction.rules.rule import Example, Filter, Given, Rule

_MINORITY = 0.35
_MOST_COMPARED = 30
_MARGIN = 0.1  # a difference in resemblance that is more than chance


def as_example(record: FoundRecord, rule: Rule) -> Example:
    attributes = {it.name: it.routes[0].cut.attribute for it in rule.columns}
    values = (Given(k, v.text, record.page.offset(v.holder), attributes[k]) for k, v in record.values.items())
    return Example(record.page.document.name, tuple(values))


def rejecting(
    found: list[FoundRecord], rule: Rule, examples: Sequence[Example], wrong: Sequence[Example]
) -> Rule:
    """The rule with filters that drop the wrong records. `found` is what it gives without any filter."""
    right = [it for example in examples for it in records_for(found, example)[:1]]
    rejected = [it for example in wrong for it in records_for(found, example) if it not in right]
    for record in rejected:
        hidden = {it for each in rule.filters for it in dropped_by(found, each)}
        if record not in hidden:
            seen = [it for it in found if it not in hidden or it in rejected]
            gone = {
                it: dropped_by(seen, it.filter) for it in (filters_against(record, right) if right else ())
            }
            sound = [it for it in gone if _is_one_kind(it, gone[it], rejected, right, seen, rule)]
            best = max(sound, key=lambda it: len(set(gone[it]).intersection(rejected)), default=None)
            rule = replace(
                rule,
                filters=(*rule.filters, best.filter if best else Filter(record=as_example(record, rule))),
            )
    return rule


def _is_one_kind(
    by: Distinction,
    gone: list[FoundRecord],
    rejected: list[FoundRecord],
    right: list[FoundRecord],
    found: list[FoundRecord],
    rule: Rule,
) -> bool:
    """Whether a user who rejected some of the records that a filter drops (`gone`) would reject them all.

    `right` are the examples' records, and `found` all the records so far.
    """
    kind, option, _ = by
    shown, others = [it for it in gone if it in rejected], [it for it in gone if it not in rejected]
    if rule.records is None:
        # Pages differ in countless ways, so only a class on <body> is trusted to mark another kind of page.
        steps = (it for each in (option.unless, option.only) if each for it in each.within)
        return kind == "class" and any(it.names == ("body",) for it in steps) and 2 * len(gone) <= len(found)
    if not others:
        return kind in MARKUP_KINDS
    kept, pages = list(filterfalse(set(gone).__contains__, found)), {it.page for it in shown}
    emptied = {it.page for it in gone} - {it.page for it in kept}
    # People reject the first wrong record that they meet, so those before it on its page are right.
    are_first = all(next(it for it in gone if it.page is page) in rejected for page in pages)
    # A filter may empty other pages only if it also empties the rejected records' pages, and keeps most
    # pages.
    if emptied - pages and (not emptied >= pages or len(emptied) > len({it.page for it in kept})):
        return False
    if not (are_first or kind in MARKUP_KINDS):
        return False
    if option.needs and _are_whole_lists(gone, kept, shown):
        return True
    fields = [name for name in rule.fields if name != option.needs]
    like_shown, like_right, like_kept = (
        record_similarity_to(it, fields) for it in (shown, right, kept[:: 1 + len(kept) // 4])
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
    # After one rejection, drop only a small group that has its own markup or its own section, or no heading.
    headings = [it.name for it in rule.columns if not it.is_own]
    lists = [{it.record.parent for it in each if it.page in pages} for each in (gone, kept)]
    is_other_list = kind == "under" and not headings and list(map(len, lists)) == [1, 1]
    return option.needs in headings or (is_few and (is_other_list or kind in ("class", "bold", "has")))


def _are_whole_lists(gone: list[FoundRecord], kept: list[FoundRecord], shown: list[FoundRecord]) -> bool:
    """Whether the rejected records, and nearly all that go with them, are in lists that lose every record.

    If so, lacking a field marks another kind of table, and not a row that happens to be incomplete.
    """
    kept_lists = {it.record.parent for it in kept}
    sizes = Counter(it.record.parent for it in gone if it.record.parent not in kept_lists)
    return all(sizes[it.record.parent] > 2 for it in shown) and sizes.total() >= 0.9 * len(gone)


def record_similarity_to(
    models: Sequence[FoundRecord], fields: Sequence[str]
) -> Callable[[Sequence[str]], float]:
    """A function that scores a record's texts from 0 to 1 by the models'. Two missing values are alike."""
    looks = [similarity_to(it.text(name) or "" for it in models[-4:]) for name in fields]
    return lambda texts: fmean([look(text) for look, text in zip(looks, texts, strict=True)] or [0])
