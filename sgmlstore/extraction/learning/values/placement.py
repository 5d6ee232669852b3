"""Choosing one occurrence of each example value, so that each example's values lie close together."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, partial
from heapq import nsmallest
from itertools import chain, islice
from math import log2
from statistics import fmean

from sgmlstore.extraction.learning.alignment import Key, difference, keys_of, path_of
from sgmlstore.extraction.learning.values.occurrences import Occurrence
from sgmlstore.extraction.pages.tree import ancestry, common_ancestor
from sgmlstore.extraction.time_limit import check_time
from sgmlstore.storage.elements.tree import Node

Choices = Mapping[str, list[Occurrence]]
Placed = dict[str, Occurrence]

_STARTS = (8, 3)
_NEIGHBOURS = 6
_PASSES = 3
_MOST_WAYS = 3
_COMPARED_STEPS = 5
# Costs, on the scale of steps through the tree.
_OVERLAP, _BEGINS = 30.0, 5.0  # for two fields that overlap; less if they only start at the same place
_REPEAT = 50.0  # two examples are one record
# The weights of a path unlike the other examples', of the occurrence's own penalty, and of the fields' order.
_UNLIKE, _PENALTY, _DISORDER = 2.5, 1.5, 3.0


class _Placer:
    """A local search for the cheapest placement. `models` are the other examples, as placed so far."""

    def __init__(self, examples: Sequence[Choices] = ()) -> None:
        self._uses = Counter((field, found[0].normalized) for it in examples for field, found in it.items())
        self._is_list = len(examples) > 1
        self._order = {field: at for at, field in enumerate(dict.fromkeys(chain(*examples)))}
        self._depth = cache(lambda node: sum(1 for _ in ancestry(node)))
        self._difference = cache(difference)
        self._keys = cache(self._find_keys)
        self._unlikeness = cache(self._find_unlikeness)
        self.distance = cache(self._find_distance)

    @staticmethod
    def _find_keys(occurrence: Occurrence) -> list[tuple[Key, ...]]:
        return [keys_of(path_of(holder)[:_COMPARED_STEPS]) for holder in occurrence.holders[:_COMPARED_STEPS]]

    def _find_unlikeness(self, one: Occurrence, other: Occurrence) -> float:
        least = min(
            # Records lie at different depths, so the steps further up count for little.
            0.75 * self._difference(a[:2], b[:2]) + 0.25 * self._difference(a, b)
            for a in self._keys(one)
            for b in self._keys(other)
        )
        return least + 3 * (one.attribute != other.attribute) + (one.is_whole != other.is_whole)

    def _find_distance(self, one: Occurrence, other: Occurrence) -> float:
        a, b = one.holders[-1], other.holders[-1]
        around = common_ancestor(a, b)
        steps = self._depth(a) + self._depth(b) - 2 * self._depth(around)
        gap = max(0, max(a.id, b.id) - min(a.last_id, b.last_id))
        # A value at the start of an element, such as its title, counts as near to all else in that element.
        gap = min(gap, 4 * (min(a.id, b.id) - around.id)) if self._is_list else gap
        # The last term keeps a value from pairing with one of the next record, whose common ancestor is
        # large.
        return 0.5 * steps + 0.7 * log2(2 + gap) + 0.25 * log2(2 + around.last_id - around.id)

    def _disorder(self, field: str, it: Occurrence, placed: Placed) -> float:
        """The share of the other fields that are out of order with this one. People type in reading order."""
        passed = [
            (self._order[field] < self._order[name]) != (it.start < other.start)
            for name, other in placed.items()
            if name != field and not (it.attribute or other.attribute)
        ]
        return fmean(passed or [0])

    def cost(self, field: str, it: Occurrence, placed: Placed, models: Sequence[Placed]) -> float:
        check_time()
        others = [other for name, other in placed.items() if name != field]
        distances = [self.distance(it, other) for other in others] or [0]
        taken = (other for model in models for name, other in model.items() if name != field)
        clashes = (
            _BEGINS if it.start == o.start and it.end != o.end else _OVERLAP for o in others if it.overlaps(o)
        )
        clash = max(clashes, default=0) + _OVERLAP * any(map(it.overlaps, taken))
        cost = _PENALTY * it.penalty + min(distances) + 0.5 * fmean(distances) + clash
        if peers := [model[field] for model in models if field in model]:
            cost += _UNLIKE * self._unlikeness(it, peers[0])
        if self._is_list:
            cost += _DISORDER * self._disorder(field, it, placed)
        return cost

    def settle(self, choices: Choices, start: Placed, models: Sequence[Placed]) -> tuple[float, Placed]:
        """Place each field where it goes best with the other fields and with the other examples."""
        placed = dict(start)
        (pivot, origin), *_ = start.items()
        near = {
            field: _near(found, origin.node)
            for field, found in sorted(choices.items(), key=lambda item: len(item[1]))
            if field != pivot
        }
        for _ in range(_PASSES):
            for field, found in near.items():
                placed[field] = min(found, key=lambda it: self.cost(field, it, placed, models))
        cost = sum(self.cost(field, it, placed, models) for field, it in placed.items())
        repeats = any(
            all(field in model and it.overlaps(model[field]) for field, it in placed.items())
            for model in models
        )
        return cost + _REPEAT * repeats, placed

    def starts(self, choices: Choices, models: Sequence[Placed]) -> list[Placed]:
        """Where to start searching: the best occurrences of the rarest values that no other example has."""
        own = [field for field, found in choices.items() if self._uses[field, found[0].normalized] == 1]
        pivots = sorted(own or choices, key=lambda field: len(choices[field]))[:2]
        return [
            {pivot: it}
            for pivot, most in zip(pivots, _STARTS, strict=False)
            for it in nsmallest(most, choices[pivot], key=partial(self.cost, pivot, placed={}, models=models))
        ]

    def best(self, choices: Choices, models: Sequence[Placed]) -> Placed:
        settled = (self.settle(choices, start, models) for start in self.starts(choices, models))
        return min(settled, key=lambda outcome: outcome[0])[1]


def _near(found: list[Occurrence], origin: Node) -> list[Occurrence]:
    """The occurrences next to `origin`, the best of the others, and the first in each of its ancestors."""
    if len(found) <= 3 * _NEIGHBOURS:
        return found
    split = bisect_left(found, origin.id, key=lambda it: it.node.id)
    neighbours = range(max(0, split - _NEIGHBOURS), min(len(found), split + _NEIGHBOURS))
    outwards = chain(reversed(range(split)), range(split, len(found)))
    further = nsmallest(_NEIGHBOURS, outwards, key=lambda place: found[place].penalty)
    leading = (bisect_left(found, around.id, key=lambda it: it.node.id) for around in ancestry(origin))
    return [found[place] for place in sorted({*neighbours, *further, *leading} - {len(found)})]


def placement_costs(field: str, found: list[Occurrence], placed: Placed) -> dict[Occurrence, float]:
    """How badly each occurrence of a value would go with the rest of its example."""
    placer = _Placer()
    return {it: placer.cost(field, it, placed, []) for it in found}


def placements(examples: Sequence[Choices]) -> list[list[Placed]]:
    """Ways to give each value of each example one occurrence, the best first."""
    ways = _ranked(examples)[:_MOST_WAYS]
    # Mentions within prose lie closer together than whole elements do, so try whole elements alone too.
    if not all(it.is_whole for placed in ways[0] for it in placed.values()):
        wholes = [
            {field: [it for it in found if it.is_whole] or found for field, found in choices.items()}
            for choices in examples
        ]
        ways[1:1] = _ranked(wholes)[:_MOST_WAYS]
    return [way for at, way in enumerate(ways) if way not in ways[:at]]


def _ranked(examples: Sequence[Choices]) -> list[list[Placed]]:
    placer = _Placer(examples)
    first, *others = examples
    ways: list[tuple[float, list[Placed]]] = []
    for start in placer.starts(first, []):
        placed = [placer.settle(first, start, [])[1]]
        for choices in others:
            placed.append(placer.best(choices, placed))
        # An example may have copied the mistakes of an earlier one, so each is placed again against the rest.
        total = 0.0
        for at in range(len(placed)):
            pivot = dict(islice(placed[at].items(), 1))
            cost, placed[at] = placer.settle(examples[at], pivot, placed[:at] + placed[at + 1 :])
            total += cost
        way = [{name: it[name] for name in of} for it, of in zip(placed, examples, strict=True)]
        if all(way != other for _, other in ways):
            ways.append((round(total, 1), way))
    return [way for _, way in sorted(ways, key=lambda it: it[0])]
