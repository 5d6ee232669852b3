"""The pages that a rule is learnt from and scored on: the examples' own, and some similar ones."""

from collections.abc import Sequence
from functools import cache

from sgmlstore.errors import NotFound
from sgmlstore.extraction.learning.similar_pages import similar_pages
from sgmlstore.extraction.learning.training import TrainingSet
from sgmlstore.extraction.learning.values.occurrences import OccurrenceFinder
from sgmlstore.extraction.learning.values.placement import Choices, placements
from sgmlstore.extraction.pages.page import PageTree, read_pages
from sgmlstore.extraction.rules.lines import Regrouping, regroup
from sgmlstore.extraction.rules.matching import FoundRecord, match, records_for
from sgmlstore.extraction.rules.rule import Example, Rule
from sgmlstore.storage.documents.lookup import list_documents
from sgmlstore.storage.session import Session

_AS_STORED: Regrouping = ((), False)


class Corpus:
    def __init__(self, session: Session, examples: Sequence[Example], wrong: Sequence[Example]) -> None:
        self._session = session
        self._finder = cache(OccurrenceFinder)
        self.matches = cache(self._matches)
        stored = {document.name: document for document in list_documents(session)}
        for name in (it.document for it in examples if it.document not in stored):
            raise NotFound(f"an example is in {name!r}, which is no longer stored; take that example back")
        names = dict.fromkeys(it.document for it in (*examples, *wrong) if it.document in stored)
        own = list(read_pages(session, [stored.pop(name) for name in names]))
        self._pages = {_AS_STORED: own}
        first = placements([self.occurrences(examples[0])])[0][0]
        own += similar_pages(session, [it.target for it in first.values()], stored.values())

    def pages(self, regrouping: Regrouping = _AS_STORED) -> list[PageTree]:
        if regrouping not in self._pages:
            # Regrouping changes a tree in place, so the pages are read again.
            fresh = read_pages(self._session, [page.document for page in self.pages()])
            self._pages[regrouping] = [regroup(self._session, page, regrouping) for page in fresh]
        return self._pages[regrouping]

    def occurrences(self, example: Example, regrouping: Regrouping = _AS_STORED) -> Choices:
        """Where each value stands on the example's page; an error if one does not."""
        page = next(it for it in self.pages(regrouping) if it.document.name == example.document)
        return {given.field: self._finder(page).find(given) for given in example.values if given.text}

    def trainings(
        self, examples: Sequence[Example], regrouping: Regrouping = _AS_STORED
    ) -> list[TrainingSet]:
        """One for each likely placement of the examples' values, the best first."""
        choices = [self.occurrences(example, regrouping) for example in examples]
        own = examples[0].document
        pages = sorted(self.pages(regrouping), key=lambda page: page.document.name != own)
        return [TrainingSet(examples, choices, placed, pages) for placed in placements(choices)]

    def _matches(self, rule: Rule) -> list[FoundRecord]:
        return [it for page in self.pages(rule.regrouping) for it in match(rule, page)]

    def records_for(self, rule: Rule, example: Example) -> list[FoundRecord]:
        return records_for(self.matches(rule), example)
