"""Choosing where a query starts: at the matches of its most selective predicate, if an index has them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sgmlstore.dql import syntax as s
from sgmlstore.dql.sql.build import Build
from sgmlstore.dql.sql.joins import Joins
from sgmlstore.dql.sql.run import Run
from sgmlstore.dql.sql.starts.access import ID, PRESENCE, WORDS, Access, Counter, access_for, by_scan
from sgmlstore.dql.variables import Variable, implied_by, needed_by

# Costs, in microseconds: to follow one index entry to its row, to pass one row by, and to test a short text.
_PER_HIT, _PER_ROW, _PER_VALUE = 2.0, 0.4, 0.25
# To read a word for LIKE, and for CONTAINS or MATCH.
_PER_WORD_SEEN, _PER_WORD_SPLIT = 0.05, 0.5
# Counting stops here, and a predicate with no more matches than `_FEW` ends the search for a better one.
_MANY, _FEW = 5_000, 20
_MOST_LEADS = 6


@dataclass(eq=False)
class Lead:
    """Every row of the result has a match of one of these accesses."""

    accesses: list[Access]
    # The condition that they come from, among those that hold together with it: WHERE's, or a filter's.
    condition: s.Node
    neighbours: Sequence[s.Node]

    @property
    def kind(self) -> int:
        return max(access.kind for access in self.accesses)

    def counter(self, build: Build) -> Counter:
        # Several parts of a plan may ask, and each access's count is a statement to compile.
        counters = build.once(self, lambda: [access.counter(build) for access in self.accesses])
        return lambda run, limit: min(limit, sum(count(run, limit) for count in counters))


def leads_in(joins: Joins, parts: Sequence[s.Node], known: set[Variable]) -> list[Lead]:
    """The leads in conditions that hold together, and in the filters of their variables not yet `known`."""
    return [Lead(found, part, parts) for part in parts for found in _accesses(joins, part, parts, known)]


def _accesses(
    joins: Joins, condition: s.Node, neighbours: Sequence[s.Node], known: set[Variable]
) -> Iterator[list[Access]]:
    if isinstance(condition, s.Or):
        best = [
            min(leads_in(joins, s.conjuncts(part), known), key=lambda lead: lead.kind, default=None)
            for part in condition.parts
        ]
        if best and all(best) and len(best) <= 2 * _MOST_LEADS:
            yield [access for lead in best if lead for access in lead.accesses]
        return
    if (access := access_for(joins, condition, neighbours)) and access.variable.paths:
        yield [access]
    for variable in _in_order(condition):
        if variable not in known:
            for each in variable.filters:
                yield from (
                    lead.accesses for lead in leads_in(joins, s.conjuncts(each), known | implied_by(variable))
                )


def _in_order(condition: s.Node) -> list[Variable]:
    """The filtered variables that a condition needs, in an order that is the same every time."""
    return sorted((each for each in needed_by(condition) if each.filters and each.step), key=_written_at)


def _written_at(variable: Variable) -> tuple[int, int]:
    return variable.step.at if variable.step else (0, 0)


def choose(joins: Joins, leads: list[Lead], rows_scanned: int, stops_early: bool) -> Lead | None:
    """The cheapest lead, or None if it is cheaper to pass over `rows_scanned` rows."""
    leads = sorted((lead for lead in leads if _may_pay(lead, rows_scanned)), key=lambda lead: lead.kind)
    leads = leads[: 1 if leads and leads[0].kind == ID else _MOST_LEADS]
    if not leads:
        return None
    scan = _scan_cost(joins, leads, rows_scanned, stops_early)
    if len(leads) == 1 and scan is None:
        return leads[0]
    counters = [lead.counter(joins.build) for lead in leads]
    choice: int | None = joins.build.decide(lambda run: _cheapest(run, counters, scan))
    if choice is not None:
        return leads[choice]
    if stops_early or not _has_short_texts(leads[0]):
        return None
    [access] = leads[0].accesses
    return replace(leads[0], accesses=[by_scan(access.predicate, access.variable)])


def _has_short_texts(lead: Lead) -> bool:
    """Whether a pattern can be tested on the rows of its element's name as they are passed."""
    [access, *others] = lead.accesses
    return not (others or access.variable.has_long or _splits_words(access))


def _splits_words(access: Access) -> bool:
    return isinstance(access.predicate, s.Search) and access.predicate.is_for_words


def _may_pay(lead: Lead, rows_scanned: int) -> bool:
    present = sum(access.variable.count for access in lead.accesses if access.kind == PRESENCE)
    return present * 2 < rows_scanned or not present


def _scan_cost(joins: Joins, leads: Sequence[Lead], rows_scanned: int, stops_early: bool) -> float | None:
    """What doing without an index would cost, in hits; None if no lead could cost as much."""
    if any(lead.kind != WORDS for lead in leads):
        return None
    if stops_early:
        # Where matches are common, a scan soon has enough; the index would list them all first.
        return _MANY / 2
    access = leads[0].accesses[0]
    words = access.variable.average_words * access.variable.count
    if words * 10 > sum(root.word_count for root in joins.build.structure.roots):
        return None
    if _has_short_texts(leads[0]):
        return max(_FEW, access.variable.count * _PER_VALUE / _PER_HIT)
    reading = words * (_PER_WORD_SPLIT if _splits_words(access) else _PER_WORD_SEEN)
    return max(_FEW, ((rows_scanned + access.variable.count) * _PER_ROW + reading) / _PER_HIT)


def _cheapest(run: Run, counters: Sequence[Counter], scan: float | None) -> int | None:
    best, fewest = (0, _MANY) if scan is None else (None, int(scan) + 1)
    for place, count in enumerate(counters):
        if (hits := count(run, fewest)) < fewest:
            best, fewest = place, hits
            if hits <= _FEW:
                break
    return best
