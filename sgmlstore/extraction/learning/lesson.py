"""What a rule is learnt from."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from sgmlstore.extraction.learning.placement import Choices, Placed
from sgmlstore.extraction.learning.readings import Reading, readings
from sgmlstore.extraction.matching import Match, match
from sgmlstore.extraction.page import Page, Spot
from sgmlstore.extraction.rule import Example, Given, Rule
from sgmlstore.extraction.spelling import squeeze

# A field counts as usual if this share of the records has it.
USUAL = 0.85


@dataclass(frozen=True)
class Lesson:
    """The examples, where their values were found, and the pages of their kind, theirs first."""

    examples: Sequence[Example]
    wrong: Sequence[Example]
    choices: Sequence[Choices]
    placed: Sequence[Placed]
    pages: Sequence[Page]

    @cached_property
    def fields(self) -> list[str]:
        return list(dict.fromkeys(given.field for example in self.examples for given in example.values))

    @cached_property
    def values(self) -> list[str]:
        return [given.text for example in self.examples for given in example.values if given.text]

    @cached_property
    def readings(self) -> dict[str, list[Reading]]:
        """The ways to read each field, the likeliest first."""
        return {
            name: readings([it[name] for it in self.placed if name in it], self.pages) for name in self.fields
        }

    @property
    def shows_list(self) -> bool:
        return len({example.document for example in self.examples}) < len(self.examples)

    def reading(self, name: str) -> Reading:
        return self.readings[name][0]

    def having(self, name: str) -> list[int]:
        """The numbers of the examples that have a field."""
        return [at for at, placed in enumerate(self.placed) if name in placed]

    def page_of(self, example: Example) -> Page:
        return next(page for page in self.pages if page.document.name == example.document)

    def lacking(self, name: str) -> list[int]:
        """The numbers of the examples that are said not to have a field."""
        return [at for at, example in enumerate(self.examples) if Given(name, None) in example.values]

    @cached_property
    def matches(self) -> Callable[[Rule, Page], list[Match]]:
        """`match`, which runs each rule once."""
        return cache(match)

    def giving(self, rule: Rule, example: Example) -> list[Spot]:
        """The records of a rule that have an example's values."""
        page = self.page_of(example)
        found = [it for it in self.matches(rule, page) if all(_has(it, given) for given in example.values)]
        at_place = [each for each in found if all(_is_at(each, given, page) for given in example.values)]
        return [Spot(page, each.record) for each in at_place or found]


def _has(record: Match, given: Given) -> bool:
    value = record.values.get(given.field)
    return squeeze(value.text if value else "").casefold() == squeeze(given.text or "").casefold()


def _is_at(record: Match, given: Given, page: Page) -> bool:
    if given.offset is None or given.field not in record.values:
        return True
    return page.root.id + given.offset in page.stored_ids(record.values[given.field].holder)
