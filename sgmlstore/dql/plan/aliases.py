"""An alias stands for one row of a table at a time, and knows what the structure says of those rows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from sgmlstore.dql.resolve.facts import Paths
from sgmlstore.storage.structure import Structure, enclosing

# "value" is no table: it holds what a join has worked out.
Table = Literal["tag", "attribute", "document", "text", "value"]


@dataclass(eq=False, repr=False)
class Alias:
    label: str
    table: Table
    # Every path that it can have in a row of the result. A join tests only the names of these.
    paths: Paths
    structure: Structure

    @property
    def is_attribute(self) -> bool:
        return self.table == "attribute"

    @cached_property
    def name_ids(self) -> list[int]:
        return sorted({path.name_id for path in self.paths})

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(path.name for path in self.paths)

    @cached_property
    def namesakes(self) -> Paths:
        """Every stored path that has one of its names."""
        stored = self.structure.attributes if self.is_attribute else self.structure.elements
        return frozenset(path for name in self.names for path in stored[name])

    @cached_property
    def nests(self) -> bool:
        """Whether one of its elements can lie inside another."""
        return not self.paths.isdisjoint(enclosing(self.paths))

    @cached_property
    def nesting(self) -> float:
        """The average size of a nest of elements with one name, for the one of its names that nests most."""
        return max(map(self.structure.nesting, self.names), default=0)

    @cached_property
    def is_only_child(self) -> bool:
        return len(self.name_ids) <= 1 and not any(path.repeated for path in self.paths)

    @cached_property
    def has_long(self) -> bool:
        return any(path.long for path in self.paths)

    @cached_property
    def has_numbers(self) -> bool:
        return any(path.numbers for path in self.paths)

    @cached_property
    def has_only_numbers(self) -> bool:
        return not any(path.long or path.non_numbers for path in self.paths)

    @cached_property
    def has_hidden(self) -> bool:
        """Whether it can be an element that has no text rows, such as HTML's script."""
        return any(path.hidden for path in self.paths)

    @cached_property
    def has_caseless(self) -> bool:
        """Whether it can be an SGML attribute that is compared without case."""
        return any(path.caseless for path in self.paths)

    # The counts may be out of date, so they only ever bear on speed.

    @cached_property
    def count(self) -> int:
        return sum(path.count for path in self.paths)

    @cached_property
    def scanned(self) -> int:
        """How many rows have one of its names."""
        return sum(path.count for path in self.namesakes)

    @cached_property
    def average_words(self) -> float:
        return sum(path.word_count for path in self.paths) / max(1, self.count)

    def __repr__(self) -> str:
        return f"<{self.label}>"
