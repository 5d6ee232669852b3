"""Some records from pages like the examples', each with the elements that could hold a field's value."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from operator import or_

from sgmlstore.extraction.layout import Layout
from sgmlstore.extraction.learning.bearings import Bearing
from sgmlstore.extraction.learning.clues import PLACES, WORDINGS, Clue, Clues
from sgmlstore.extraction.learning.readings import Reading
from sgmlstore.extraction.page import HEADINGS, Grade, Page, classes
from sgmlstore.storage.tree import Node

_MOST_RECORDS = 240
_MANY = 60  # candidates for one record, beyond which only the promising are looked at
_MOST_HEADINGS, _MOST_IN_RECORD, _MOST_IN_PAGE = 20, 200, 5000
_WEIGHTS = {
    "label": 4.0, "begins": 4.0, "column": 3.0, "class": 2.5, "attribute": 2.5, "under": 1.0, "name": 1.0,
    "plain": 1.0, "nth": 0.8, "bold": 0.5, "after": 0.5, "has": 0.5, "last": 0.3,
}  # fmt: skip


@dataclass(eq=False)
class Scope:
    page: Page
    record: Node
    signatures: dict[Node, int]  # which clues hold of each candidate
    is_known: bool
    chosen: Node | None

    def selected(self, mask: int) -> list[Node]:
        return [node for node, bits in self.signatures.items() if bits & mask == mask]


class Sample:
    """`known` has the examples' elements by record, and None for records known to lack the field."""

    def __init__(
        self,
        reading: Reading,
        bearing: Bearing,
        layouts: Sequence[Layout],
        known: Mapping[Node, Node | None],
        values: Sequence[str],
    ) -> None:
        self.reading, self.bearing = reading, bearing
        self.clues = Clues(reading.spots, values, bearing.tops, bearing.since)
        self.value = cache(reading.cut.value)
        self.weight = cache(self._weight)
        self.scopes = [scope for layout in layouts for scope in self._scopes(layout, len(layouts), known)]
        self._credible = self._of_the_template()
        if not bearing.is_own:
            self._credible = self._of_any_heading()
        self.used = self.clues.mask(self._credible)
        traits = Counter((clue.level, clue.anywhere) for clue in self._credible if clue.is_trait)
        self._weights = [_weight_of(clue, traits[clue.level, clue.anywhere]) for clue in self.clues.all]

    def mask(self, wanted: Callable[[Clue], object]) -> int:
        """The credible clues of some sort."""
        return self.clues.mask(filter(wanted, self._credible))

    def first(self, scope: Scope, mask: int) -> Node | None:
        """What a selector of these clues would give."""
        return next((node for node in scope.selected(mask) if self.value(scope.page, node)), None)

    def chosen_bits(self, scope: Scope) -> int:
        return scope.signatures[scope.chosen] & self.used if scope.chosen else 0

    def _weight(self, signature: int) -> float:
        return sum(weight for bit, weight in enumerate(self._weights) if (signature & self.used) >> bit & 1)

    def share(self, signature: int) -> float:
        """From 0 to 1: how much of the examples' description holds."""
        return self.weight(signature) / self.weight(self.used)

    def _scopes(self, layout: Layout, pages: int, known: Mapping[Node, Node | None]) -> list[Scope]:
        bearing, page = self.bearing, layout.page
        most = _MOST_HEADINGS if not bearing.is_own else _MOST_IN_RECORD if bearing.tops else _MOST_IN_PAGE
        nodes = page.named(self.clues.levels[0].step.names)
        if len(nodes) > _MANY * len(layout.records):
            nodes = list(filter(self.clues.is_promising, nodes))
        claims = layout.claims(nodes, bearing, most)
        stride = 1 + len(layout.records) * pages // _MOST_RECORDS
        scopes = []
        for place, record in enumerate(layout.records):
            if place % stride == 0 or record in known:
                signatures = {node: self.clues.signature(page, node, top) for node, top in claims[record]}
                if (example := known.get(record)) and example not in signatures:
                    signatures[example] = self.clues.mask(self.clues.all)
                scopes.append(Scope(page, record, signatures, record in known, example))
        return scopes

    def _of_the_template(self) -> list[Clue]:
        """Without the clues that belong to the examples' data."""
        # Many records see one heading, so only another page bears out a clue about it.
        witnesses: dict[object, int] = defaultdict(int)
        for scope in self.scopes:
            witnesses[scope if self.bearing.is_own else scope.page] |= reduce(
                or_, scope.signatures.values(), 0
            )
        examples = len({it if self.bearing.is_own else it.page for it in self.scopes if it.chosen})
        few = len(witnesses) < (3 if self.bearing.is_own else 2)

        def is_credible(clue: Clue, support: int) -> bool:
            if clue.grade == Grade.MARKED:
                # Words before a colon in the value itself are a label only if other values have them too.
                is_of_value = clue.kind == "begins" and self.reading.texts[0].startswith(clue.value)
                return few or support > examples or not (clue.anywhere or is_of_value)
            if clue.kind in (*WORDINGS, "has"):
                least = 0.25 if clue.grade else 0.6
                return not few and support >= least * len(witnesses) and support > examples
            if clue.is_trait:
                is_own = clue.level < 2 and not clue.is_id
                return support > examples or (
                    not clue.is_numbered and (few or is_own) and not self.clues.is_made_of_title(clue)
                )
            return True

        supports = (sum(bits >> bit & 1 for bits in witnesses.values()) for bit in range(len(self.clues.all)))
        return [
            clue for clue, support in zip(self.clues.all, supports, strict=True) if is_credible(clue, support)
        ]

    def _of_any_heading(self) -> list[Clue]:
        """The fewest clues by which the examples' heading is the nearest: more would tie it to that one."""
        reach = self.bearing.reach

        def is_general(clue: Clue) -> bool:
            if clue.anywhere or clue.level > reach:
                return False
            if clue.kind in (*PLACES, "label"):
                is_inner = clue.level + clue.up < reach - 1
                return is_inner and (clue.kind == "nth" or clue.grade == Grade.MARKED)
            return clue.kind in ("name", "class", "plain", "bold", "attribute") and not clue.is_id

        general = list(filter(is_general, self._credible))
        # A class that the record has too, or a further one of what holds both, tells the kind of record.
        of_record = {name for it in self.scopes if it.chosen for name in classes(it.record)}
        for level in range(reach + 1):
            own = [it for it in general if (it.kind, it.level) == ("class", level)]
            kept = own[:1] if level == reach else [it for it in own if it.value not in of_record] or own
            general = [it for it in general if it in kept or it not in own]
        # A heading is ended by any of its rank, whatever its class.
        ranks = [level for level in range(reach) if self.clues.name_at(level) in HEADINGS]
        ranked = [
            it
            for it in general
            if not ranks or (it.level < reach and (it.kind == "name" or it.level not in ranks))
        ]
        placed = [it for it in self._credible if it.level < reach and it.kind in ("after", "label", "begins")]
        classed = {it.level for it in ranked if it.kind == "class"}
        unplaced = [it for it in ranked if it.kind != "nth" or it.level not in classed]
        counted = [it for it in self._credible if it.level < reach and it.kind == "nth"]
        for option in (unplaced, ranked, general, general + placed, general + counted):
            mask = self.clues.mask(option)
            if all(it.selected(mask)[:1] == [it.chosen] for it in self.scopes if it.chosen):
                return option
        return self._credible


def _weight_of(clue: Clue, traits_of_level: int) -> float:
    weight = _WEIGHTS[clue.kind] / (max(1, traits_of_level) ** 0.7 if clue.is_trait else 1)
    if clue.kind in ("label", "begins") and not clue.grade:
        weight /= 4
    return float(weight * (0.3 if clue.anywhere else max(0.15, 0.75**clue.level)))
