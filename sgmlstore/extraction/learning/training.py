"""The examples, with one occurrence chosen for each value, and the pages to learn from."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from sgmlstore.extraction.learning.values.captures import Capture, captures
from sgmlstore.extraction.learning.values.placement import Choices, Placed
from sgmlstore.extraction.pages.page import PageTree
from sgmlstore.extraction.rules.matching import FoundRecord, match, records_for
from sgmlstore.extraction.rules.rule import Example, Given, Rule

# A field counts as usual if this share of the records has it.
USUAL = 0.85


@dataclass(frozen=True)
class TrainingSet:
    examples: Sequence[Example]
    choices: Sequence[Choices]  # for each example, every occurrence of each value
    placed: Sequence[Placed]  # for each example, the chosen occurrence of each value
    pages: Sequence[PageTree]  # the examples' pages, then the similar ones

    @cached_property
    def fields(self) -> list[str]:
        return list(dict.fromkeys(name for placed in self.placed for name in placed))

    @cached_property
    def values(self) -> list[str]:
        return [given.text for example in self.examples for given in example.values if given.text]

    @cached_property
    def captures(self) -> Callable[[str], list[Capture]]:
        """Given a field's name, the ways to cut all its example values from their elements, best first."""
        return cache(lambda name: captures([it[name] for it in self.placed if name in it], self.pages))

    def capture(self, name: str) -> Capture:
        return self.captures(name)[0]

    def of(self, numbers: Sequence[int]) -> TrainingSet:
        """A training set of only the examples with these indexes."""
        examples, choices = [self.examples[at] for at in numbers], [self.choices[at] for at in numbers]
        return TrainingSet(examples, choices, [self.placed[at] for at in numbers], self.pages)

    def having(self, name: str) -> list[int]:
        """The indexes of the examples that have a field."""
        return [at for at, placed in enumerate(self.placed) if name in placed]

    def lacking(self, name: str) -> list[int]:
        """The indexes of the examples that were given None for a field."""
        return [at for at, example in enumerate(self.examples) if Given(name, None) in example.values]

    def page_of(self, example: Example) -> PageTree:
        return next(page for page in self.pages if page.document.name == example.document)

    @cached_property
    def matches(self) -> Callable[[Rule, PageTree], list[FoundRecord]]:
        """`match`, with its results cached."""
        return cache(match)

    def fits(self, rule: Rule) -> bool:
        """Whether a rule gives every example."""
        return all(records_for(self.matches(rule, self.page_of(it)), it) for it in self.examples)
