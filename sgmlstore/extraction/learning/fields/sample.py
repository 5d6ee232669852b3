"""A sample of records from the similar pages, each with the elements that could hold a field's value."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from operator import or_

from sgmlstore.extraction.learning.features import POSITION_KINDS, TEXT_KINDS, Feature, Features
from sgmlstore.extraction.learning.fields.positions import ExamplePosition
from sgmlstore.extraction.learning.values.captures import Capture
from sgmlstore.extraction.pages.css_classes import classes
from sgmlstore.extraction.pages.labels import LabelStrength
from sgmlstore.extraction.pages.names import HEADINGS
from sgmlstore.extraction.pages.page import PageTree
from sgmlstore.extraction.rules.layout import Layout
from sgmlstore.storage.elements.tree import Node

_MOST_RECORDS = 240
_MANY = 60  # candidates for one record, beyond which only the promising are looked at
_MOST_HEADINGS, _MOST_IN_RECORD, _MOST_IN_PAGE = 20, 200, 5000
_WEIGHTS = {
    "label": 4.0, "begins": 4.0, "column": 3.0, "class": 2.5, "attribute": 2.5, "under": 1.0, "name": 1.0,
    "plain": 1.0, "nth": 0.8, "bold": 0.5, "after": 0.5, "has": 0.5, "last": 0.3,
}  # fmt: skip


@dataclass(eq=False)
class SampleRow:
    page: PageTree
    record: Node
    signatures: dict[Node, int]  # which features hold of each candidate
    is_known: bool
    chosen: Node | None

    def selected(self, mask: int) -> list[Node]:
        return [node for node, bits in self.signatures.items() if bits & mask == mask]


class Sample:
    """`known` has the examples' elements by record, and None for records known to lack the field."""

    def __init__(
        self,
        capture: Capture,
        position: ExamplePosition,
        layouts: Sequence[Layout],
        known: Mapping[Node, Node | None],
        values: Sequence[str],
    ) -> None:
        self.capture, self.position = capture, position
        self.features = Features(capture.targets, values, position.tops, position.since)
        self.value = cache(capture.cut.value)
        self.weight = cache(self._weight)
        self.rows = [row for layout in layouts for row in self._rows(layout, len(layouts), known)]
        self._credible = self._not_from_data()
        if not position.is_own:
            self._credible = self._of_any_heading()
        self.used = self.features.mask(self._credible)
        attributes = Counter((it.level, it.anywhere) for it in self._credible if it.is_attribute)
        self._weights = [_weight_of(it, attributes[it.level, it.anywhere]) for it in self.features.all]

    def mask(self, wanted: Callable[[Feature], object]) -> int:
        """The bit mask of the credible features for which `wanted` is true."""
        return self.features.mask(filter(wanted, self._credible))

    def first(self, row: SampleRow, mask: int) -> Node | None:
        """What a selector of these features would give."""
        return next((node for node in row.selected(mask) if self.value(row.page, node)), None)

    def chosen_bits(self, row: SampleRow) -> int:
        return row.signatures[row.chosen] & self.used if row.chosen else 0

    def _weight(self, signature: int) -> float:
        return sum(weight for bit, weight in enumerate(self._weights) if (signature & self.used) >> bit & 1)

    def share(self, signature: int) -> float:
        """The share of the examples' features, by weight, that a signature has."""
        return self.weight(signature) / self.weight(self.used)

    def _rows(self, layout: Layout, pages: int, known: Mapping[Node, Node | None]) -> list[SampleRow]:
        position, page = self.position, layout.page
        most = _MOST_HEADINGS if not position.is_own else _MOST_IN_RECORD if position.tops else _MOST_IN_PAGE
        nodes = page.named(self.features.levels[0].step.names)
        if len(nodes) > _MANY * len(layout.records):
            nodes = list(filter(self.features.is_promising, nodes))
        options = layout.options_by_record(nodes, position, most)
        stride = 1 + len(layout.records) * pages // _MOST_RECORDS
        rows = []
        for place, record in enumerate(layout.records):
            if place % stride == 0 or record in known:
                signatures = {node: self.features.signature(page, node, top) for node, top in options[record]}
                if (example := known.get(record)) and example not in signatures:
                    signatures[example] = self.features.mask(self.features.all)
                rows.append(SampleRow(page, record, signatures, record in known, example))
        return rows

    def _not_from_data(self) -> list[Feature]:
        """The credible features: those that come from the template, and not from the examples' own data."""
        # A witness is a record that can confirm a feature. Records share a heading, so for that it is a page.
        is_own, witnesses = self.position.is_own, defaultdict[object, int](int)
        for row in self.rows:
            witnesses[row if is_own else row.page] |= reduce(or_, row.signatures.values(), 0)
        examples = len({it if is_own else it.page for it in self.rows if it.chosen})
        few = len(witnesses) < (3 if is_own else 2)

        def is_credible(feature: Feature, support: int) -> bool:
            if feature.strength == LabelStrength.STRONG:
                # Words before a colon in the value itself are a label only if other values have them too.
                is_of_value = feature.kind == "begins" and self.capture.texts[0].startswith(feature.value)
                return few or support > examples or not (feature.anywhere or is_of_value)
            if feature.kind in (*TEXT_KINDS, "has") and (feature.value != ":" or is_own):
                least = 0.25 if feature.strength else 0.6
                return not few and support >= least * len(witnesses) and support > examples
            if feature.is_id and feature.is_numbered:
                return support > max(examples, len(witnesses) / 2)  # a generated id may recur by chance
            if feature.is_attribute and support <= examples:
                is_plausible = few or (feature.level < 2 and not feature.is_id)
                return is_plausible and not (feature.is_numbered or self.features.is_made_of_title(feature))
            return True

        supports = {
            it: sum(bits >> bit & 1 for bits in witnesses.values())
            for bit, it in enumerate(self.features.all)
        }
        return [it for it, support in supports.items() if is_credible(it, support)]

    def _of_any_heading(self) -> list[Feature]:
        """The features for a heading: just enough to select the examples' own as the nearest one before them.

        With more features, the selector would match no other heading.
        """
        reach = self.position.reach

        def is_general(feature: Feature) -> bool:
            if feature.anywhere or feature.level > reach:
                return False
            if feature.kind in (*POSITION_KINDS, "label"):
                is_inner = feature.level + feature.up < reach - 1
                return is_inner and (feature.kind == "nth" or feature.strength == LabelStrength.STRONG)
            if feature.kind == "attribute":
                return not feature.is_id and feature.level < max(1, reach)
            return feature.kind in ("name", "class", "plain", "bold")

        general = list(filter(is_general, self._credible))
        # Drop the classes that only name the kind of group: those the record has too, and its container's
        # extra ones.
        of_record = {name for it in self.rows if it.chosen for name in classes(it.record)}
        for level in range(reach + 1):
            own = [it for it in general if (it.kind, it.level) == ("class", level)]
            kept = own[:1] if level == reach else [it for it in own if it.value not in of_record] or own
            general = [it for it in general if it in kept or it not in own]
        # Any heading of the same rank starts a new group, whatever its class.
        ranks = [level for level in range(reach) if self.features.name_at(level) in HEADINGS]
        ranked = [it for it in general if it.level < reach and (it.kind == "name" or it.level not in ranks)]
        ranked, below = ranked if ranks else general, [it for it in self._credible if it.level < reach]
        placed = [it for it in below if it.kind in ("has", "after", "label", "begins")]
        classed = {it.level for it in ranked if it.kind == "class"}
        unplaced = [it for it in ranked if it.kind != "nth" or it.level not in classed]
        counted = [it for it in below if it.kind == "nth"]
        for option in (unplaced, ranked, general, general + placed, general + counted):
            mask = self.features.mask(option)
            if all(it.selected(mask)[:1] == [it.chosen] for it in self.rows if it.chosen):
                return option
        return self._credible


def _weight_of(feature: Feature, attributes_of_level: int) -> float:
    weight = _WEIGHTS[feature.kind] / (max(1, attributes_of_level) ** 0.7 if feature.is_attribute else 1)
    if feature.kind in ("label", "begins") and not feature.strength:
        weight /= 4
    if feature.kind in TEXT_KINDS and feature.is_numbered:
        weight *= 0.9  # so that the same words without the number are kept, where they suffice
    return float(weight * (0.3 if feature.anywhere else max(0.15, 0.75**feature.level)))
