"""A query's rows as joins: from where they begin, up to the FROM element and down to the columns."""

from __future__ import annotations

from sqlalchemy import or_

from sgmlstore.dql import syntax as s
from sgmlstore.dql.meeting import anchors, with_anchors
from sgmlstore.dql.resolve import Rows
from sgmlstore.dql.sql import conditions, values
from sgmlstore.dql.sql.backend import Sql
from sgmlstore.dql.sql.build import Build
from sgmlstore.dql.sql.groups import counting
from sgmlstore.dql.sql.joins import Joins
from sgmlstore.dql.sql.order import RowOrder
from sgmlstore.dql.sql.starts import origin
from sgmlstore.dql.sql.steps import ascent, descent, first_steps, presence
from sgmlstore.dql.sql.words import scoring
from sgmlstore.dql.variables import Ref, Variable, implied_by, needed_by, references

# Past this many variables, those that add no rows are read by subqueries, to stay within the limit on joins.
_MANY_VARIABLES = 24


class RowJoins:
    """Build the values that you need from `joins`, and the keys of `order`; then `finish`."""

    def __init__(
        self, build: Build, rows: Rows, stops_early: bool = False, scored: s.Node | None = None
    ) -> None:
        self.joins = joins = Joins(build)
        self._rows = rows
        needed = needed_by(rows.where) if rows.where else set()
        if rows.one_of:
            needed |= set.intersection(*map(implied_by, rows.one_of))
        joins.present = {rows.frame, *needed.intersection(rows.variables)}
        if len(rows.variables) <= _MANY_VARIABLES:
            presence.add_sure_ones(joins, rows)
        self._start = scoring.start(joins, rows, scored) or origin.begin(joins, rows, stops_early)
        self._rungs = ascent.ladder(self._start, joins.present)
        ascent.climb(joins, self._rungs)
        unjoined = self._read_by_subquery()
        for variable in rows.variables:
            if variable.outside:
                first_steps.join_stray(joins, variable)
        for variable in rows.variables:
            if not joins.knows(variable) and variable not in unjoined:
                descent.join(joins, variable, optional=variable not in joins.present)
        joins.tests += conditions.all_of(joins, s.conjuncts(rows.where))
        if rows.one_of and joins.present.isdisjoint(rows.one_of):
            joins.tests.append(or_(*(self._id(each).is_not(None) for each in rows.one_of)))
        scoring.finish(joins, rows, scored)
        self.order = RowOrder(joins, rows, self._start)

    def finish(self) -> list[Sql] | None:
        """Gives what tells rows apart, if the joins can make the same row twice."""
        identity = self.order.identity()
        ascent.vouch(self.joins, self._rungs)
        return identity

    def _read_by_subquery(self) -> set[Variable]:
        rows, present = self._rows, self.joins.present
        if len(rows.variables) <= _MANY_VARIABLES:
            return set()
        tested = [ref.variable for ref in references(rows.where)] if rows.where else []
        hung_from = {anchor for each in rows.variables for anchor in anchors(each, present)}
        # Where FROM elements nest, the first column gives the rows their order.
        first = [ref.variable for value in rows.values for ref in references(value)][:1]
        used = with_anchors([*tested, *hung_from, *first], present, lambda _: False)
        # NEXT and PREVIOUS also depend on the FROM element, so they can tell one row from another.
        singles = (
            each for each in rows.variables if each.is_single and each.axis not in ("next", "previous")
        )
        return {
            each for each in singles if each.source in present and each not in used and each not in present
        }

    def _id(self, variable: Variable) -> Sql:
        return values.of_element(self.joins, Ref(variable), lambda _, row: row.id)

    def join_if_single(self, path: s.Node) -> None:
        """Join a path that adds no rows, so that it is sought once however often it is read."""
        joins = self.joins
        steps = joins.steps_to(ref.variable for ref in references(path))
        has_room = len(joins.rows) + len(steps) <= _MANY_VARIABLES
        if has_room and all(presence.is_one_at_most(step, joins.present) for step in steps):
            for step in steps:
                descent.join(joins, step, optional=True)

    def offer_value_index(self) -> bool:
        """Rows that are just one name's elements, grouped by their text, can be read in that order."""
        start = self._start
        if self._rows.values != [Ref(start)] or [*self.joins.rows] != [start] or start.has_long:
            return False
        self.joins.tests.append(self.joins.rows[start]["value"].is_not(None))
        return True

    def count_from_structure(self) -> Sql | None:
        """After `finish`: the number of rows, if the structure's counts tell it."""
        if self._start.filters:
            return None
        if self._rows.where is None:
            return (
                counting.all_of(self.joins.build, self._start)
                if [*self.joins.rows] == [self._start]
                else None
            )
        return (
            None
            if self._rows.variables
            else counting.passing(self.joins.build, self._rows.frame, self._rows.where)
        )
