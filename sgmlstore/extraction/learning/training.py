"""The examples with their values placed on their pages, as the learners see them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from sgmlstore.extraction.learning.values.captures import Capture, captures
from sgmlstore.extraction.learning.values.placement import Choices, Placed
from sgmlstore.extraction.pages.page import Page
from sgmlstore.extraction.rules.matching import Match, giving, match
from sgmlstore.extraction.rules.rule import Example, Given, Rule

# A field counts as usual if this share of the records has it.
USUAL = 0.85


@dataclass(frozen=True)
class Training:
    examples: Sequence[Example]
    choices: Sequence[Choices]  # for each example, every occurrence of each value
    placed: Sequence[Placed]  # ... and the occurrence that is taken
    pages: Sequence[Page]  # the examples' pages, then those like them

    @cached_property
    def fields(self) -> list[str]:
        return list(dict.fromkeys(name for placed in self.placed for name in placed))

    @cached_property
    def values(self) -> list[str]:
        return [given.text for example in self.examples for given in example.values if given.text]

    @cached_property
    def captures(self) -> Callable[[str], list[Capture]]:
        """The ways to cut a field's values alike from their elements, the likeliest first."""
        return cache(lambda name: captures([it[name] for it in self.placed if name in it], self.pages))

    def capture(self, name: str) -> Capture:
        return self.captures(name)[0]

    def of(self, numbers: Sequence[int]) -> Training:
        """With only these examples."""
        examples, choices = [self.examples[at] for at in numbers], [self.choices[at] for at in numbers]
        return Training(examples, choices, [self.placed[at] for at in numbers], self.pages)

    def having(self, name: str) -> list[int]:
        """The numbers of the examples that have a field."""
        return [at for at, placed in enumerate(self.placed) if name in placed]

    def lacking(self, name: str) -> list[int]:
        """The numbers of the examples that are said not to have a field."""
        return [at for at, example in enumerate(self.examples) if Given(name, None) in example.values]

    def page_of(self, example: Example) -> Page:
        return next(page for page in self.pages if page.document.name == example.document)

    @cached_property
    def matches(self) -> Callable[[Rule, Page], list[Match]]:
        """`match`, which runs each rule once."""
        return cache(match)

    def fits(self, rule: Rule) -> bool:
        """Whether a rule gives every example."""
        return all(giving(self.matches(rule, self.page_of(it)), it) for it in self.examples)
