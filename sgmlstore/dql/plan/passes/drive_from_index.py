"""Start from the matches of the most selective predicate that an index can serve, and climb from there."""

from __future__ import annotations

from collections.abc import Sequence

from sgmlstore.dql.operands.run import Run
from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.analysis import conditions_of
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.plan.driving import Driver, driver_for
from sgmlstore.dql.plan.estimates import Counter
from sgmlstore.dql.plan.rewriting import map_rows, wants_few_rows
from sgmlstore.dql.plan.routes import options_for
from sgmlstore.dql.plan.seeks import SeekKind
from sgmlstore.dql.syntax import nodes as s

# Costs, in microseconds: to follow one index entry to its row, to pass one row by, and to test a short text.
_PER_HIT, _PER_ROW, _PER_VALUE = 2.0, 0.4, 0.25
# To read a word for a pattern, and for CONTAINS.
_PER_WORD_SEEN, _PER_WORD_SPLIT = 0.05, 0.5
# Counting stops here, and a predicate with no more matches than `_FEW` ends the search for a better one.
_MANY, _FEW = 5_000, 20
_MOST_DRIVERS = 6


def drive_from_index(select: p.Select, context: Context) -> p.Select:
    stops_early = not select.order_by and wants_few_rows(select, context)
    return map_rows(select, lambda rows: _driven(context, rows, stops_early))


def _driven(context: Context, rows: p.Rows, stops_early: bool) -> p.Rows:
    block = rows.block
    if not isinstance(block.joins[0].access, p.Scan) or block.joins[0].pick:
        return rows
    tests = conditions_of(block)
    found = (
        driver_for(context, block, option) for test in tests for option in options_for(context, test, tests)
    )
    drivers = sorted(
        (each for each in found if each and context.pays(_may_pay(each, stops_early))), key=_rank
    )
    drivers = drivers[: 1 if drivers and drivers[0].option.kind == SeekKind.ID else _MOST_DRIVERS]
    if not drivers:
        return rows
    scan = None if context.ignores_cost else _scan_cost(drivers, block, stops_early)
    counters = [each.option.counter(context) for each in drivers]
    choice = (
        0
        if len(drivers) == 1 and scan is None
        else context.decide(lambda run: _cheapest(run, counters, scan))
    )
    note = _note(context.decide.run, counters, choice, scan) if context.is_explained else ""
    if choice is None:
        first, *rest = block.joins
        return s.changed(rows, block=s.changed(block, joins=(s.changed(first, note=note), *rest)))
    return s.changed(rows, block=drivers[choice].block(note))


def _rank(driver: Driver) -> tuple[bool, SeekKind]:
    return driver.option.kind == SeekKind.PRESENCE, max(
        driver.option.kind, SeekKind.RANGE if driver.is_loose else SeekKind.ID
    )


def _may_pay(driver: Driver, stops_early: bool) -> bool:
    scanned = sum(
        route.seek.alias.scanned for route in driver.option.routes if route.seek.kind == SeekKind.PRESENCE
    )
    return not scanned or (
        scanned * (20 if stops_early else 1.5) < driver.target.count and not driver.is_loose
    )


def _scan_cost(drivers: Sequence[Driver], block: p.Block, stops_early: bool) -> float | None:
    """What doing without an index would cost, in hits; None if no seek could cost as much."""
    seek = drivers[0].option.routes[0].seek
    if any(each.option.kind != SeekKind.WORDS for each in drivers) or isinstance(seek.predicate, p.Matches):
        return None
    if stops_early:
        return _MANY / 2  # where matches are common a scan soon has enough, but a seek lists them all first
    alias = seek.alias
    words = alias.average_words * alias.count
    if words * 10 > sum(root.word_count for root in alias.structure.roots):
        return None
    splits = isinstance(seek.predicate, s.Search) and seek.predicate.is_for_words
    if not alias.has_long and not splits:
        return max(
            _FEW,
            (
                alias.count * _PER_VALUE
                + (alias is not block.joins[0].alias) * drivers[0].target.count * _PER_ROW
            )
            / _PER_HIT,
        )
    reading = words * (_PER_WORD_SPLIT if splits else _PER_WORD_SEEN)
    return max(_FEW, ((drivers[0].target.count + alias.count) * _PER_ROW + reading) / _PER_HIT)


def _cheapest(run: Run, counters: Sequence[Counter], scan: float | None) -> int | None:
    best, fewest = (0, _MANY) if scan is None else (None, int(scan) + 1)
    for place, count in enumerate(counters):
        if (hits := count(run, fewest)) < fewest:
            best, fewest = place, hits
            if hits <= _FEW:
                break
    return best


def _note(run: Run, counters: Sequence[Counter], choice: int | None, scan: float | None) -> str:
    limit = max(_MANY, int(scan or 0) + 1)
    counts = [
        f"{count:,}" + " or more" * (count == limit) for count in (each(run, limit) for each in counters)
    ]
    if choice is None:
        return f"the word index has {counts[0]} entries, and a scan costs as much as {int(scan or 0):,}"
    chosen = counts.pop(choice)
    return f"index entries: {chosen}" + (f"; for the other predicates: {', '.join(counts)}" if counts else "")
