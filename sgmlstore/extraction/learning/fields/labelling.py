"""Guessing the true value in each record of a sample: the element most like the examples, or none."""

from sgmlstore.extraction.learning.features import POSITION_KINDS, TEXT_KINDS
from sgmlstore.extraction.learning.fields.sample import Sample, SampleRow
from sgmlstore.extraction.pages.css_classes import classes
from sgmlstore.extraction.pages.names import CELLS
from sgmlstore.extraction.pages.page import PageTree
from sgmlstore.extraction.pages.text import label_text
from sgmlstore.storage.elements.tree import Node

_COMPARED = 4  # candidates whose text is looked at
_SIMILARITY = 4.0  # the weight of the text, beside those of the features
_SURE, _ALIKE = 0.75, 0.6


def label(sample: Sample, is_key: bool) -> None:
    """Sets `chosen` in each row whose true value is not known from an example."""
    unknown = [row for row in sample.rows if not row.is_known]
    for row in unknown:
        row.chosen = _likeliest(sample, row)
    judge = _DecoyDetector(sample, is_key)
    # On a page that has headings with all the examples' features, the nearest of those is always taken.
    headed = {it.page for it in sample.rows if not sample.position.is_own and it.selected(sample.used)}
    for row in unknown:
        if row.page in headed:
            row.chosen = sample.first(row, sample.used)
        elif row.chosen and not judge.accepts(row, row.chosen):
            row.chosen = None


def _likeliest(sample: Sample, row: SampleRow) -> Node | None:
    signatures = row.signatures
    best, score = None, 0.0
    for node in sorted(signatures, key=lambda node: -sample.weight(signatures[node]))[:_COMPARED]:
        weight = sample.weight(signatures[node])
        if best and (weight + _SIMILARITY <= score or signatures[node] == signatures[best]):
            continue
        value = sample.value(row.page, node)
        total = weight + _SIMILARITY * (sample.capture.similarity(value) if value else 0.5)
        # Text alone decides only between elements that the markup hardly tells apart.
        if best is None or total > score + 0.5:
            best, score = node, total
    return best


def _kinds(page: PageTree, node: Node) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Two keys for the kind of an element: its classes and column, and those with its parent's classes."""
    column = (
        label_text(page.columns.header(node)) or str(page.columns.number(node))
        if page.role(node) in CELLS
        else ""
    )
    own = (*classes(node), column)
    return own, (*own, "in", *classes(node.parent or node))


class _DecoyDetector:
    """Decides whether an element that lacks some of the examples' features is still the field.

    A decoy is an element that stands in a record whose true value is certain, and is not that value. Elements
    that look like a decoy are refused in the other records too.
    """

    def __init__(self, sample: Sample, is_key: bool) -> None:
        self._sample, self._is_key = sample, is_key
        self._identifying = sample.mask(lambda it: it.is_identifying)
        self._attributes = sample.mask(lambda it: it.is_identifying and it.is_attribute)
        self._own_attributes = sample.mask(lambda it: it.is_attribute and not it.level)
        # The features that do not depend on a position or on chance words.
        self._stable = sample.mask(
            lambda it: it.strength or it.kind not in (*POSITION_KINDS, *TEXT_KINDS, "has")
        )
        self._slot = sample.mask(
            lambda it: it.level < 3 and not it.anywhere and (it.kind in ("name", "nth") or it.is_label)
        )
        self._is_labelled = bool(sample.mask(lambda it: it.strength and it.is_identifying))
        self._true_lists = {it.record.parent for it in sample.rows if it.selected(self._stable)}
        self._decoys: set[int] = set()
        self._stable_decoys: set[int] = set()  # their stable features alone
        self._decoy_kinds: set[tuple[str, ...]] = set()
        for row in sample.rows:
            won = sample.chosen_bits(row)
            if row.is_known or (not self._identifying & ~won and sample.share(won) > _SURE):
                self._note_losers(row, won)

    def _note_losers(self, row: SampleRow, won: int) -> None:
        """Records the row's other candidates as decoys. `won` is the signature of its true value."""
        for node, signature in row.signatures.items():
            if (bits := signature & self._sample.used) != won:
                self._decoy_kinds.update(_kinds(row.page, node))
                if won & ~bits or not won:
                    self._decoys.add(bits)
                if won & self._stable & ~bits:
                    self._stable_decoys.add(bits & self._stable)

    def accepts(self, row: SampleRow, node: Node) -> bool:
        sample = self._sample
        bits = sample.chosen_bits(row)
        lacks = sample.used & ~bits
        if not (value := sample.value(row.page, node)):
            return False
        if self._is_key and lacks & self._attributes and row.record.parent not in self._true_lists:
            return False
        if not lacks or (self._is_labelled and not lacks & self._stable):
            return True
        if any(not bits & ~decoy for decoy in self._decoys):
            return False  # it has no feature that a known decoy lacks
        is_alike = sample.capture.similarity(value) > _ALIKE
        # Accept a substitute, such as a sale price: it is in the field's place, and never occurs beside it.
        own, with_parent = _kinds(row.page, node)
        is_new = (own if lacks & self._own_attributes else with_parent) not in self._decoy_kinds
        stands_in = is_new and lacks & self._identifying and not lacks & self._slot
        if stands_in and not self._is_key and (is_alike or row.page.role(node) in CELLS):
            return True
        if any(not bits & self._stable & ~decoy for decoy in self._stable_decoys):
            return False
        if not lacks & self._identifying:
            return bool(self._identifying) or sample.share(bits) > 0.4
        is_named = not row.page.is_html or (self._own_attributes and not lacks & self._own_attributes)
        return sample.share(bits) > 0.3 and bool(is_alike or is_named)
