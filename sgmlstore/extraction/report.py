"""Showing a user a rule's examples, and how well it does on similar pages."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from sgmlstore.errors import ExtractionError
from sgmlstore.extraction.learning.corpus import Corpus
from sgmlstore.extraction.pages.page import read_pages
from sgmlstore.extraction.pages.text import TextShape
from sgmlstore.extraction.records import Record, RecordData
from sgmlstore.extraction.rules.lines import regroup
from sgmlstore.extraction.rules.matching import FoundRecord, match, picked_element, records_for
from sgmlstore.extraction.rules.rule import Example, Rule
from sgmlstore.storage.database import Database
from sgmlstore.storage.documents.lookup import list_documents
from sgmlstore.storage.session import Session

_MOST_COMPARED = 12
_LEAST_SUSPICION = 0.15
_USUAL_VARIATION = 0.1  # in similarity, as between a name of one word and a name of two


class Filled(NamedTuple):
    pages: int
    records: int


@dataclass(frozen=True)
class Report:
    pages: int  # the examples' pages, and up to 14 similar ones
    records: int
    filled: dict[str, Filled]  # for each field, how many pages and records have a value
    suspect: Record | None  # the record most likely to be wrong, unless all look right
    reason: str
    removed: int  # how many records of these pages the previous rule gave that this one does not


def make_report(database: Database, session: Session, rule: Rule, previous: Rule | None) -> Report:
    if not rule.examples:
        raise ExtractionError("this rule has no examples, so no pages are known to be like theirs")
    corpus = Corpus(session, rule.examples, rule.wrong)
    matches = corpus.matches(rule)
    examples = [it for example in rule.examples for it in records_for(matches, example)]
    suspect, reason = _most_suspect(matches, examples, rule.fields)
    before = Counter(it.page.document for it in (corpus.matches(previous) if previous else ()))
    return Report(
        len(corpus.pages()),
        len(matches),
        {name: _filled(matches, name) for name in rule.fields},
        Record(database, RecordData.of(suspect, rule.fields)) if suspect else None,
        reason,
        (before - Counter(it.page.document for it in matches)).total(),
    )


def shown_records(
    database: Database, session: Session, rule: Rule, examples: Sequence[Example]
) -> list[Record]:
    """Examples as records, with the elements that the rule finds, or else those that were picked."""
    names = {example.document for example in examples}
    stored = read_pages(session, [it for it in list_documents(session) if it.name in names])
    pages = {it.document.name: regroup(session, it, rule.regrouping) for it in stored}
    matches = [it for page in pages.values() for it in match(rule, page)]
    records = []
    for example in examples:
        ids: dict[str, int] = {}
        if page := pages.get(example.document):
            picked = {it.field: picked_element(page, it) for it in example.values}
            ids = {name: page.stored_ids(node).start for name, node in picked.items() if node}
            for found in records_for(matches, example)[:1]:
                ids |= {name: page.stored_ids(it.holder).start for name, it in found.values.items()}
        texts = {it.field: it.text for it in example.values}
        records.append(Record(database, RecordData(example.document, texts, ids)))
    return records


def _filled(matches: Sequence[FoundRecord], name: str) -> Filled:
    having = [it for it in matches if name in it.values]
    return Filled(len({it.page for it in having}), len(having))


def _most_suspect(
    matches: Sequence[FoundRecord], examples: Sequence[FoundRecord], fields: Sequence[str]
) -> tuple[FoundRecord | None, str]:
    """The record that lacks a usual field, or has the value least like its field's others, and why."""
    suspect, reason, most = None, "", _LEAST_SUSPICION
    for name in fields:
        forms = {text: TextShape.of(text) for it in matches if (text := it.text(name))}
        models = list(forms.values())[:: 1 + len(forms) // _MOST_COMPARED]
        fits = {text: median(map(form.similarity, models)) for text, form in forms.items()}
        typical, share = median(fits.values() or [0]), _filled(matches, name).records / max(1, len(matches))
        for each in matches:
            text = each.text(name)
            suspicion = typical - fits[text] - _USUAL_VARIATION if text else 0.1 + 0.4 * share
            if suspicion > most and each not in examples:
                suspect, most = each, suspicion
                reason = f"its {name} is unlike the others" if text else f"it has no {name}"
    return suspect, reason
