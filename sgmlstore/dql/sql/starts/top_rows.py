"""ORDER BY with a small LIMIT: a bound from the value index spares reading and sorting all the other rows.

If enough rows have a key within the bound, the first rows are among those. The bound then joins WHERE, and
the query starts from it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from math import isqrt
from typing import Any

from sqlalchemy import Select, select

from sgmlstore.dql import syntax as s
from sgmlstore.dql.meeting import with_anchors
from sgmlstore.dql.resolve import Query, Rows
from sgmlstore.dql.sql import rows
from sgmlstore.dql.sql.backend import ONE, ZERO, Sql
from sgmlstore.dql.sql.build import Build
from sgmlstore.dql.sql.joins import Joins
from sgmlstore.dql.sql.probes import Probe, count_up_to
from sgmlstore.dql.sql.run import Run
from sgmlstore.dql.sql.starts import leads
from sgmlstore.dql.sql.starts.access import LEAST_NUMBER
from sgmlstore.dql.sql.steps import presence
from sgmlstore.dql.sql.steps.ranges import of_variable
from sgmlstore.dql.variables import Ref, Variable, filtered_in

# With fewer elements than this, sorting them all is as quick.
_MANY = 1_000
# A bound is tried only if it spares all but this share of the rows. Each next one reaches this much further.
_SHARE, _WIDER = 1 / 4, 4


def bounded(build: Build, query: Query, wanted: Callable[[Run], int]) -> Rows:
    """The query's rows, or as few of them as are sure to hold the first `wanted`."""
    first, given = query.order_by[0], query.rows
    if (
        first.nulls_first
        or not isinstance(first.value, Ref)
        or not _is_indexed_key(first.value.variable, given)
    ):
        return given
    # Other SQL would run in a later snapshot than the one that the bound was found in.
    if build.runs_later or any(map(_is_costly, _tests_in(given))):
        return given
    key, known = first.value.variable, {given.frame, *given.variables}
    # Numbers sort before other text, and long texts are not in the index.
    if key.has_only_numbers or (key.has_numbers and not first.descending):
        column = "number"
    elif not (key.has_numbers or key.has_long):
        column = "value"
    else:
        return given
    found = leads.leads_in(Joins(build), s.conjuncts(given.where), known)
    if any(access.sorted_by and access.variable is key for lead in found for access in lead.accesses):
        return given  # that lead has the rows in order already
    # No caller can name this parameter, and a subquery has another.
    parameter = s.Parameter(f"bound at {first.value.at}")
    within = s.Comparison(first.value, ">=" if first.descending else "<=", parameter)
    narrowed = replace(given, where=s.And((within, *s.conjuncts(given.where))), leading=within)
    counters = [lead.counter(build) for lead in found]
    nth_key = Probe(build, "integer", partial(_nth_key, key, column, first.descending))
    enough = Probe(build, "integer", partial(_rows_within, narrowed))

    def finds_bound(run: Run) -> bool:
        count = max(wanted(run), 1)
        run.arguments[parameter.key] = None
        plenty = 2 * _WIDER * isqrt(count * key.count)
        matches = min((each(run, plenty) for each in counters), default=key.count)
        reach = 2 * count * max(key.count // max(matches, 1), 1)
        while reach <= matches * _SHARE and (entries := nth_key.rows(run, reach)):
            [(bound,)] = entries
            if bound != run.arguments[parameter.key]:
                run.arguments[parameter.key] = bound
                if enough.rows(run, count) == [(count,)]:
                    return True
            reach *= _WIDER
        return False

    return narrowed if build.decide(finds_bound) else given


def _tests_in(given: Rows) -> Iterator[s.Node]:
    where = s.conjuncts(given.where)
    filters = (each for step in filtered_in([*where, *given.values, *given.asides]) for each in step.filters)
    return (node for test in (*where, *filters) for node in s.walk(test))


def _is_costly(test: s.Node) -> bool:
    """Whether it may list all its matches first, which each try at a bound would do again."""
    if isinstance(test, s.Search) and isinstance(test.subject, Ref):
        return test.is_for_words or test.subject.variable.has_long
    return isinstance(test, s.InQuery)


def _is_indexed_key(key: Variable, given: Rows) -> bool:
    """Whether the key has many entries under one name, and no row has two of them."""
    of_row = {given.frame, *given.variables}
    steps = with_anchors([key], {given.frame}, of_row.__contains__)
    is_single = all(step.is_helper or presence.is_one_at_most(step, {given.frame}) for step in steps)
    is_below = key.is_inside and (key is given.frame or key.is_plain_step)
    return is_single and is_below and len(key.name_ids) == 1 and key.count >= _MANY


def _nth_key(key: Variable, column: str, descending: bool, build: Build, skipped: Sql) -> Select[Any]:
    joins = Joins(build)
    row, joins.sorted_by = joins.new_row_for(key), key
    is_of_its_kind = row["number"] >= LEAST_NUMBER if column == "number" else row["number"].is_(None)
    keys = [of_variable(joins, row, key), row["value"].is_not(None), is_of_its_kind]
    build.backend.seek_by_index(joins, row, "value", keys)
    order = [row[each].desc() if descending else row[each] for each in ("number", "value")]
    return joins.select(row[column]).order_by(*order).limit(ONE).offset(skipped)


def _rows_within(narrowed: Rows, build: Build, most: Sql) -> Select[Any]:
    source = rows.RowJoins(build, narrowed)
    # Rows that the joins can repeat would be counted twice.
    return select(ZERO) if source.finish() is not None else count_up_to(most, source.joins)
