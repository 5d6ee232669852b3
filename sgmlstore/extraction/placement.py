"""Choosing, among the occurrences of each value, those that sit together best."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, partial
from heapq import nsmallest
from itertools import chain
from math import log2
from statistics import fmean

from sgmlstore.extraction.alignment import Key, difference, keys_of, path_of
from sgmlstore.extraction.occurrences import Occurrence
from sgmlstore.extraction.page import common_ancestor, upwards
from sgmlstore.storage.tree import Node

Choices = Mapping[str, list[Occurrence]]
Placed = dict[str, Occurrence]

_STARTS = (8, 3)
_NEIGHBOURS = 6
_OVERLAP, _REPEAT, _UNLIKE, _DOUBT = 30.0, 50.0, 3.0, 1.5


class _Placer:
    def __init__(self, examples: Sequence[Choices] = ()) -> None:
        self._uses = Counter((field, found[0].squeezed) for it in examples for field, found in it.items())
        self._depth = cache(self._find_depth)
        self._keys = cache(self._find_keys)
        self.distance = cache(self._find_distance)

    @staticmethod
    def _find_depth(node: Node) -> int:
        return sum(1 for _ in upwards(node))

    @staticmethod
    def _find_keys(occurrence: Occurrence) -> tuple[Key, ...]:
        return keys_of(path_of(occurrence.holders[-1]))

    def _find_distance(self, one: Occurrence, other: Occurrence) -> float:
        a, b = one.holders[-1], other.holders[-1]
        steps = self._depth(a) + self._depth(b) - 2 * self._depth(common_ancestor(a, b))
        gap = max(0, max(a.id, b.id) - min(a.last_id, b.last_id))
        return 0.5 * steps + 0.5 * log2(2 + gap)

    def cost(self, field: str, it: Occurrence, placed: Placed, models: Sequence[Placed]) -> float:
        others = [other for name, other in placed.items() if name != field]
        distances = [self.distance(it, other) for other in others] or [0]
        taken = (other for model in models for name, other in model.items() if name != field)
        clash = _OVERLAP * any(map(it.overlaps, chain(others, taken)))
        cost = _DOUBT * it.doubt + min(distances) + 0.5 * fmean(distances) + clash
        if peers := [model[field] for model in models if field in model]:
            unlike = difference(self._keys(it), self._keys(peers[0])) + 3 * (
                it.attribute != peers[0].attribute
            )
            cost += _UNLIKE * unlike
        return cost

    def settle(self, choices: Choices, start: Placed, models: Sequence[Placed]) -> tuple[float, Placed]:
        """Place each field as well as it goes with the others, and with its like in the other examples."""
        placed = dict(start)
        (pivot, origin), *_ = start.items()
        near = {
            field: _near(found, origin.node)
            for field, found in sorted(choices.items(), key=lambda item: len(item[1]))
            if field != pivot
        }
        for _ in range(2):
            for field, found in near.items():
                placed[field] = min(found, key=lambda it: self.cost(field, it, placed, models))  # noqa: B023
        cost = sum(self.cost(field, it, placed, models) for field, it in placed.items())
        repeats = any(
            all(field in model and it.overlaps(model[field]) for field, it in placed.items())
            for model in models
        )
        return cost + _REPEAT * repeats, placed

    def starts(self, choices: Choices, models: Sequence[Placed]) -> list[Placed]:
        """The best occurrences of the rarest values that are the example's own."""
        own = [field for field, found in choices.items() if self._uses[field, found[0].squeezed] == 1]
        pivots = sorted(own or choices, key=lambda field: len(choices[field]))[:2]
        return [
            {pivot: it}
            for pivot, most in zip(pivots, _STARTS, strict=False)
            for it in nsmallest(most, choices[pivot], key=partial(self.cost, pivot, placed={}, models=models))
        ]

    def best(self, choices: Choices, models: Sequence[Placed]) -> tuple[float, Placed]:
        settled = (self.settle(choices, start, models) for start in self.starts(choices, models))
        return min(settled, key=lambda outcome: outcome[0])


def _near(found: list[Occurrence], origin: Node) -> list[Occurrence]:
    """The neighbours of a node, and the least doubtful before it, where its headings are."""
    if len(found) <= 3 * _NEIGHBOURS:
        return found
    split = bisect_left(found, origin.id, key=lambda it: it.node.id)
    neighbours = found[max(0, split - _NEIGHBOURS) : split + _NEIGHBOURS]
    earlier = sorted(found[max(0, split - 500) : split][::-1], key=lambda it: it.doubt)[:_NEIGHBOURS]
    return sorted({*neighbours, *earlier}, key=lambda it: (it.node.id, it.start, it.attribute))


def misfits(field: str, found: list[Occurrence], placed: Placed) -> dict[Occurrence, float]:
    """How badly each occurrence of a value would go with the rest of its example."""
    placer = _Placer()
    return {it: placer.cost(field, it, placed, []) for it in found}


def place(examples: Sequence[Choices]) -> list[Placed]:
    """One occurrence for each value of each example."""
    placer = _Placer(examples)
    first, *others = examples
    outcomes = []
    for start in placer.starts(first, []):
        total, placed = placer.settle(first, start, [])
        later: list[Placed] = []
        for choices in others:
            cost, chosen = placer.best(choices, [placed, *later])
            total += cost
            later.append(chosen)
        if later:
            cost, placed = placer.settle(first, start, later)
            total += cost
        outcomes.append((total, [placed, *later]))
    best = min(outcomes, key=lambda outcome: round(outcome[0], 1))[1]
    # The first example has now seen the others, which may have followed its mistakes.
    for index in range(1, len(best)):
        best[index] = placer.best(examples[index], best[:index] + best[index + 1 :])[1]
    return best
