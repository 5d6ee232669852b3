"""Where a query's joins begin: at the matches of a lead, or at all the elements of one name."""

from __future__ import annotations

from sgmlstore.dql import syntax as s
from sgmlstore.dql.meeting import anchors, lies_under, with_anchors
from sgmlstore.dql.resolve import Rows
from sgmlstore.dql.sql.joins import Joins
from sgmlstore.dql.sql.starts import leads
from sgmlstore.dql.sql.starts.access import WORDS
from sgmlstore.dql.sql.starts.start import Start
from sgmlstore.dql.sql.steps.ranges import join_all
from sgmlstore.dql.variables import Ref, Variable, references


def begin(joins: Joins, rows: Rows, stops_early: bool) -> Variable:
    """Join the first of the row's variables, and give it."""
    if rows.asides and isinstance(first_key := rows.asides[0], Ref):
        joins.sorted_by = first_key.variable
    start = Start(joins, rows.frame, rows.variables)
    scanned = _lowest_to_scan(rows, joins.present, start)
    known = {rows.frame, *rows.variables}
    filters = (each for variable in rows.variables if variable in joins.present for each in variable.filters)
    found = [
        lead for each in (rows.where, *filters) for lead in leads.leads_in(joins, s.conjuncts(each), known)
    ]
    usable = [lead for lead in found if start.routes(lead)]
    candidates = [lead for lead in usable if lead.condition is rows.leading] or usable
    if lead := leads.choose(joins, candidates, scanned.count, stops_early):
        joins.has_few_rows, joins.lead = True, lead
        return start.follow(lead)
    # If the word index was passed over here, it would not do better later.
    joins.has_few_rows = any(lead.kind == WORDS for lead in usable)
    joins.rows[scanned] = join_all(joins, scanned)
    return scanned


def _lowest_to_scan(rows: Rows, present: set[Variable], start: Start) -> Variable:
    """The lowest variable whose elements can be read by name, with no need of those above it."""
    nodes = (*rows.values, *rows.asides, *s.conjuncts(rows.where))
    mentioned = [ref.variable for node in nodes for ref in references(node)]
    everything = with_anchors([*mentioned, *rows.variables], present, lambda _: False)
    lowest = rows.frame
    while lowest not in mentioned and not lowest.filters:
        match [each for each in everything if each.axis != "deepest" and lowest in _hung_from(each, present)]:
            case [only] if only in present and lies_under(only, lowest) and start.reaches_frame(only):
                lowest = only
            case _:
                break
    return lowest


def _hung_from(variable: Variable, present: set[Variable]) -> list[Variable]:
    """A variable's anchors, looking through "deepest" helpers."""
    found = anchors(variable, present)
    return [
        inner for each in found for inner in (anchors(each, present) if each.axis == "deepest" else [each])
    ]
