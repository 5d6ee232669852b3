"""Learning the way to one field: the fewest clues that select just the elements guessed in the sample."""

from __future__ import annotations

from sgmlstore.extraction.learning.clues import Clue
from sgmlstore.extraction.learning.guessing import guess
from sgmlstore.extraction.learning.sample import Sample, Scope
from sgmlstore.extraction.page import Spot
from sgmlstore.extraction.rule import Route

_MOST_ROUTES = 4
_MOST_VARIANTS = 30
_MOST_CUT = 40  # values that the cut is tuned on
_LEAST_SHARE = 0.3  # of the examples' description, that a selector keeps
_AGAINST_EXAMPLE = 100  # mistakes that one on a known record counts for


def learn_routes(sample: Sample, is_key: bool = False) -> tuple[Route, ...]:
    guess(sample, is_key)
    chosen = [Spot(scope.page, scope.chosen) for scope in sample.scopes if scope.chosen][:_MOST_CUT]
    reading = sample.reading.without_trailers(chosen, sample.bearing.is_own and not sample.bearing.tops)
    cut = reading.tuned([reading.cut.stretch(*spot) for spot in chosen])
    pending, routes = sample.scopes, list[Route]()
    while len(routes) < _MOST_ROUTES and (mask := _cover(sample, pending)):
        selector = sample.clues.selector(_pruned(sample, mask, pending))
        routes.append(Route(selector, cut, sample.bearing.side, sample.bearing.reach, sample.bearing.outer))
        pending = [scope for scope in pending if not sample.first(scope, mask)]
    return tuple(dict.fromkeys(routes))


def _cover(sample: Sample, scopes: list[Scope]) -> int:
    """The clues shared by as many guessed elements as can be selected without a further mistake."""
    wanted = dict.fromkeys(sample.chosen_bits(it) for it in scopes if it.chosen)
    examples = {sample.chosen_bits(it) for it in scopes if it.is_known}
    mask, mistakes = 0, 0
    for bits in sorted(wanted, key=lambda it: (it not in examples, -sample.weight(it)))[:_MOST_VARIANTS]:
        wider = mask & bits if mask else bits
        if wider == mask:
            continue
        picks = [(pick, scope) for scope in scopes if (pick := sample.first(scope, wider))]
        right = sum(pick is scope.chosen for pick, scope in picks)
        wrong = sum(_AGAINST_EXAMPLE if it.is_known else 1 for pick, it in picks if pick is not it.chosen)
        if mask:
            is_sound = wrong <= mistakes and sample.share(wider) > _LEAST_SHARE
        else:
            is_sound = bits in examples or right > 2 * wrong
        if is_sound:
            mask, mistakes = wider, wrong
    return mask


def _pruned(sample: Sample, mask: int, scopes: list[Scope]) -> list[Clue]:
    """Without the accidents: weak clues that change nothing in the sample."""
    clues = sample.clues.of(mask)
    guards = _guards(sample, clues)
    excluded = {bits for scope in scopes for bits in scope.signatures.values() if mask & ~bits}
    bit = {clue: sample.clues.mask([clue]) for clue in clues}
    for clue in sorted(
        clues, key=lambda it: (it.is_firm, it.kind == "name", it.kind == "nth", sample.weight(bit[it]))
    ):
        fewer = mask & ~bit[clue]
        if clue not in guards and all(fewer & ~bits for bits in excluded):
            mask = fewer
    return sample.clues.of(mask)


def _guards(sample: Sample, clues: list[Clue]) -> set[Clue]:
    """Clues to keep though they change nothing here: against pages of another kind, and rows yet unseen."""
    near = [clue for clue in clues if not clue.anywhere]
    landmarks = [clue.level for clue in near if clue.is_trait and clue.level]
    height = (
        len(sample.clues.levels) if sample.clues.is_rooted else max(sample.bearing.reach, (*landmarks, 3)[0])
    )
    guards = {clue for clue in near if clue.level <= height and (clue.kind == "name" or clue.is_trait)}
    if not landmarks:
        guards.update([clue for clue in clues if clue.anywhere and clue.is_trait][:1])
    if not any(clue.is_trait and not clue.level for clue in near):
        guards.update([clue for clue in near if clue.grade and not clue.up][:1])
    return guards
