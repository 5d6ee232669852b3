"""Learning the way to one field.

First every record of the sample is given the element that most resembles the examples, or none. Then the
fewest clues are sought that select just those elements.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, reduce
from operator import or_

from sgmlstore.extraction.clues import PLACES, WORDINGS, Clue, Clues
from sgmlstore.extraction.cut_learning import Reading
from sgmlstore.extraction.layout import Layout
from sgmlstore.extraction.page import CELLS, Grade, Page, Spot, classes
from sgmlstore.extraction.rule import OWN_SIDES, Route, Side
from sgmlstore.storage.tree import Node

_MOST_RECORDS = 240
_MOST_ROUTES = 4
_COMPARED = 4  # candidates whose text is looked at
_LIKENESS = 4.0
_WEIGHTS = {
    "label": 4.0, "begins": 4.0, "column": 3.0, "class": 2.5, "attribute": 2.5, "under": 1.0, "name": 1.0,
    "plain": 1.0, "bold": 0.5, "nth": 0.8, "after": 0.5, "has": 0.5, "last": 0.3,
}  # fmt: skip


@dataclass(frozen=True)
class Bearing:
    """Where the examples' values lie, seen from their records."""

    side: Side = "inside"
    reach: int = 0
    tops: Sequence[Node] = ()
    since: str = ""


@dataclass(eq=False)
class _Scope:
    """A record of the sample, with the elements that could hold its value."""

    page: Page
    record: Node
    signatures: dict[Node, int]
    is_known: bool
    chosen: Node | None = None


@dataclass
class _Decoys:
    """What has been seen next to the value in some record, and so is not the value in another."""

    signatures: set[int] = field(default_factory=set)
    solid: set[int] = field(default_factory=set)
    kinds: set[tuple[str, ...]] = field(default_factory=set)


def _kind(page: Page, node: Node) -> tuple[str, ...]:
    return *classes(node), page.column(node) if node.name in CELLS else "", *classes(node.parent or node)


class FieldLearner:
    """`known` has the examples' elements by record, and None for records known to lack the field."""

    def __init__(
        self,
        reading: Reading,
        bearing: Bearing,
        layouts: Sequence[Layout],
        known: Mapping[Node, Node | None],
        values: Sequence[str],
        is_key: bool = False,
    ) -> None:
        self._reading, self._bearing, self._is_key = reading, bearing, is_key
        self._clues = clues = Clues(reading.spots, values, bearing.tops, bearing.since)
        self._value = cache(reading.cut.value)
        self._weight = cache(self._find_weight)
        self._scopes = self._sample(layouts, known)
        credible = self._credible()
        if bearing.side not in OWN_SIDES:
            credible = self._for_any_heading(credible)
        self._used = clues.mask(credible)
        traits = Counter((clue.level, clue.anywhere) for clue in credible if clue.is_trait)
        self._weights = [_weight(clue, traits[clue.level, clue.anywhere]) for clue in clues.all]
        self._firm = clues.mask(filter(_is_firm, credible))
        self._traits = clues.mask(it for it in credible if it.is_trait and _is_firm(it))
        self._own_traits = clues.mask(it for it in credible if it.is_trait and not it.level)
        self._labels = clues.mask(it for it in credible if it.grade and _is_firm(it))
        self._solid = clues.mask(
            it for it in credible if it.grade or it.kind not in (*PLACES, *WORDINGS, "has")
        )
        self._slot = clues.mask(
            it
            for it in credible
            if it.level < 3
            and not it.anywhere
            and it.kind != "column"
            and (it.grade or it.kind in ("name", "nth"))
        )

    def _sample(self, layouts: Sequence[Layout], known: Mapping[Node, Node | None]) -> list[_Scope]:
        bearing, scopes = self._bearing, []
        most = 20 if bearing.side not in OWN_SIDES else 200 if bearing.tops else 5000
        for layout in layouts:
            page = layout.page
            claims = layout.claims(
                page.named(self._clues.levels[0].step.names), bearing.side, bearing.reach, most
            )
            stride = 1 + len(layout.records) * len(layouts) // _MOST_RECORDS
            for place, record in enumerate(layout.records):
                if place % stride == 0 or record in known:
                    found = claims[record]
                    if (example := known.get(record)) and all(node is not example for node, _ in found):
                        found = [*found, (example, None)]
                    signatures = {node: self._clues.signature(page, node, branch) for node, branch in found}
                    scopes.append(_Scope(page, record, signatures, record in known, known.get(record)))
        return scopes

    def _credible(self) -> list[Clue]:
        """Without the clues that belong to the examples' data, not to the template."""
        anywhere = [reduce(or_, scope.signatures.values(), 0) for scope in self._scopes]
        few = len(anywhere) < 3
        examples = sum(scope.chosen is not None for scope in self._scopes)

        def is_credible(clue: Clue, support: int) -> bool:
            if clue.grade == Grade.MARKED:
                return few or support > examples or not clue.anywhere
            if clue.kind in (*WORDINGS, "has"):
                least = 0.25 if clue.grade and not self._clues.is_rooted else 0.6
                return not few and support >= least * len(anywhere) and support > examples
            if clue.is_trait and clue.condition:
                numbered = any(map(str.isdigit, clue.condition.value))
                own = clue.level < 2 and not clue.is_id
                return support > examples or (not numbered and (few or own))
            return True

        return [
            clue
            for bit, clue in enumerate(self._clues.all)
            if is_credible(clue, sum(bits >> bit & 1 for bits in anywhere))
        ]

    def _for_any_heading(self, clues: list[Clue]) -> list[Clue]:
        """Examples under one heading say nothing of its place, unless it is not the nearest of its kind."""
        reach = self._bearing.reach

        def is_general(clue: Clue) -> bool:
            if clue.anywhere or clue.level > reach:
                return False
            if clue.kind in PLACES:
                return clue.level < reach - 1 and clue.kind == "nth"
            if clue.kind == "label":
                return clue.grade == Grade.MARKED and clue.level + clue.up < reach - 1
            return clue.kind in ("name", "class", "plain", "bold") or (
                clue.kind == "attribute" and not clue.is_id
            )

        general = [clue for clue in clues if is_general(clue)]
        near = [
            it
            for it in clues
            if is_general(it) or (it.level < reach and it.kind in ("after", "label", "begins"))
        ]
        for option in (general, near):
            mask = self._clues.mask(option)
            if all(self._selected(it, mask)[:1] == [it.chosen] for it in self._scopes if it.chosen):
                return option
        return clues

    def _find_weight(self, signature: int) -> float:
        return sum(weight for bit, weight in enumerate(self._weights) if (signature & self._used) >> bit & 1)

    def _selected(self, scope: _Scope, mask: int) -> list[Node]:
        return [node for node, bits in scope.signatures.items() if bits & mask == mask]

    def _first(self, scope: _Scope, mask: int) -> Node | None:
        return next((node for node in self._selected(scope, mask) if self._value(scope.page, node)), None)

    def _choose(self, scope: _Scope) -> Node | None:
        ranked = sorted(scope.signatures, key=lambda node: -self._weight(scope.signatures[node]))[:_COMPARED]
        best, merit = None, 0.0
        for node in ranked:
            weight = self._weight(scope.signatures[node])
            if best and (weight + _LIKENESS <= merit or scope.signatures[node] == scope.signatures[best]):
                continue
            value = self._value(scope.page, node)
            total = weight + _LIKENESS * (self._reading.likeness(value) if value else 0.5)
            # Text alone decides only between elements that the markup hardly tells apart.
            if best is None or total > merit + 0.5:
                best, merit = node, total
        return best

    def _label_sample(self) -> None:
        for scope in self._scopes:
            if not scope.is_known:
                scope.chosen = self._choose(scope)
        decoys = _Decoys()
        for scope in self._scopes:
            won = self._bits(scope)
            if scope.is_known or (
                won & self._firm == self._firm and self._weight(won) > 0.75 * self._weight(-1)
            ):
                lost = {
                    node: bits & self._used
                    for node, bits in scope.signatures.items()
                    if bits & self._used != won
                }
                decoys.signatures |= {bits for bits in lost.values() if bits & won != won or not won}
                decoys.solid |= {bits & self._solid for bits in lost.values() if won & self._solid & ~bits}
                decoys.kinds |= {_kind(scope.page, node) for node in lost}
        exact = {it.record.parent for it in self._scopes if self._selected(it, self._solid)}
        for scope in self._scopes:
            if scope.chosen and not scope.is_known:
                value = self._value(scope.page, scope.chosen)
                stray = (
                    self._is_key and scope.record.parent not in exact and self._traits & ~self._bits(scope)
                )
                if (
                    not value
                    or stray
                    or not self._is_plausible(scope.page, scope.chosen, self._bits(scope), value, decoys)
                ):
                    scope.chosen = None

    def _label_headings(self) -> None:
        """The nearest heading is the right one, so none is chosen for its looks unless a page has no other."""
        served = {scope.page for scope in self._scopes if self._selected(scope, self._used)}
        for scope in self._scopes:
            if scope.page in served and not scope.is_known:
                scope.chosen = self._first(scope, self._used)

    def _bits(self, scope: _Scope) -> int:
        return scope.signatures[scope.chosen] & self._used if scope.chosen else 0

    def _is_plausible(self, page: Page, node: Node, bits: int, value: str, decoys: _Decoys) -> bool:
        if bits == self._used or (self._labels and not self._solid & ~bits):
            return True
        if any(not bits & ~decoy for decoy in decoys.signatures):
            return False
        is_alike = self._reading.likeness(value) > 0.6
        is_new = _kind(page, node) not in decoys.kinds
        if self._firm & ~bits and is_new and not self._slot & ~bits and not self._is_key:
            # In the value's very place, with a class or in a column that is never seen beside it.
            if is_alike or node.name in CELLS:
                return True
        if any(not bits & self._solid & ~decoy for decoy in decoys.solid):
            return False
        share = self._weight(bits) / self._weight(-1)
        if bits & self._firm == self._firm:
            return bool(self._firm) or share > 0.4
        is_named = not page.is_html or (self._own_traits and not self._own_traits & ~bits)
        return share > 0.3 and bool(is_alike or is_named)

    def routes(self) -> list[Route]:
        self._label_sample()
        if self._bearing.side not in OWN_SIDES:
            self._label_headings()
        chosen = [Spot(scope.page, scope.chosen) for scope in self._scopes if scope.chosen][:40]
        reading = self._reading.without_trailers(chosen)
        cut = reading.tuned([reading.cut.stretch(*spot) for spot in chosen])
        pending, masks = list(self._scopes), []
        while len(masks) < _MOST_ROUTES and (mask := self._cover(pending)):
            masks.append(self._pruned(mask, pending))
            pending = [scope for scope in pending if not self._first(scope, mask)]
        selectors = (self._clues.selector(self._clues.of(mask)) for mask in masks)
        return [Route(it, cut, self._bearing.side, self._bearing.reach) for it in selectors]

    def _cover(self, scopes: list[_Scope]) -> int:
        """The clues shared by as many chosen elements as can be selected without a further mistake."""
        wanted = Counter(it.signatures[it.chosen] & self._used for it in scopes if it.chosen)
        examples = {it.signatures[it.chosen] & self._used for it in scopes if it.chosen and it.is_known}

        def balance(mask: int) -> tuple[int, int]:
            picks = [(self._first(scope, mask), scope) for scope in scopes]
            wrong = sum(100 if it.is_known else 1 for pick, it in picks if pick and pick is not it.chosen)
            return sum(pick is it.chosen for pick, it in picks if pick), wrong

        mask, least = 0, 0
        for bits in sorted(wanted, key=lambda bits: (bits not in examples, -self._weight(bits)))[:30]:
            wider = mask & bits if mask else bits
            if wider == mask:
                continue
            right, wrong = balance(wider)
            if (mask and wrong <= least and self._weight(wider) > 0.3 * self._weight(-1)) or (
                not mask and (bits in examples or right > 2 * wrong)
            ):
                mask, least = wider, wrong
        return mask

    def _pruned(self, mask: int, scopes: list[_Scope]) -> int:
        """Without the accidents: weak clues that change nothing in the sample."""
        clues = self._clues.of(mask)
        landmarks = [it.level for it in clues if it.is_trait and it.level > 0 and not it.anywhere]
        if self._clues.is_rooted:
            context = len(self._clues.levels)
        else:
            context = max(self._bearing.reach, min(landmarks[:1] or [3]))
        signatures = {bits for scope in scopes for bits in scope.signatures.values()}
        excluded = [bits for bits in signatures if bits & mask != mask]
        around = [it for it in clues if it.anywhere and it.is_trait][:1] * (not landmarks)
        # A label that changes nothing yet still guards against a row that other pages will have.
        named = any(it.is_trait and not it.level for it in clues)
        guards = [it for it in clues if it.grade and not it.anywhere and not it.up and not named][:1]
        for clue in sorted(
            clues,
            key=lambda it: (
                _is_firm(it),
                it.kind == "name",
                it.kind == "nth",
                self._weights[self._clues.all.index(it)],
            ),
        ):
            stays = clue.level <= context and not clue.anywhere and (clue.kind == "name" or clue.is_trait)
            if stays or clue in around or clue in guards:
                continue
            fewer = mask & ~self._clues.mask([clue])
            if all(bits & fewer != fewer for bits in excluded):
                mask = fewer
        return mask


def _is_firm(clue: Clue) -> bool:
    """Whether a clue says what the element is, not merely where."""
    if clue.anywhere:
        return False
    return clue.grade > Grade.STRAY or (clue.is_trait and clue.level < 2)


def _weight(clue: Clue, traits_of_level: int) -> float:
    weight = _WEIGHTS[clue.kind] / (max(1, traits_of_level) ** 0.7 if clue.is_trait else 1)
    if clue.kind in ("label", "begins") and not clue.grade:
        weight /= 4
    return float(weight * (0.3 if clue.anywhere else max(0.15, 0.75**clue.level)))
