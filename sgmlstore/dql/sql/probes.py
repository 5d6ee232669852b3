"""Small queries that a run asks first, to choose its plan or to work out a parameter."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sqlalchemy import Select, select

from sgmlstore.dql.sql.backend import ONE, ZERO, Sql, sql
from sgmlstore.dql.sql.build import Build
from sgmlstore.dql.sql.joins import Joins
from sgmlstore.dql.sql.run import Plans, Question, Run
from sgmlstore.storage.link import Rows
from sgmlstore.storage.statement import Statement

_COUNT = sql("count(*)")


class Probe:
    """`make` builds the SELECT from a build of its own and a parameter that each call gives."""

    def __init__(self, beside: Build, kind: str, make: Callable[[Build, Sql], Select[Any]]) -> None:
        self._backend, self._catalog, self._kind, self._make = beside.backend, beside.catalog, kind, make
        self._plans: Plans[tuple[Statement, dict[str, Question]]] = Plans()

    def rows(self, run: Run, given: object) -> Rows:
        return run.session.fetch(*self._planned(run, given))

    def estimate(self, run: Run, given: object) -> Any:
        """The one value, where it only bears on speed and so need not come from the run's snapshot."""
        return run.session.fetch_unconfirmed(*self._planned(run, given))[0][0]

    def _planned(self, run: Run, given: object) -> tuple[Statement, dict[str, Any]]:
        run.known[self] = given
        if (plan := self._plans.find(run)) is None:
            build = Build(self._backend, self._catalog, run)
            plan = build.compile(self._make(build, build.bind(lambda run: run.known[self], self._kind)))
            self._plans.add(build.answers, plan)
        statement, parameters = plan
        return statement, {name: value(run) for name, value in parameters.items()}


def count_up_to(most: Sql, *each: Joins) -> Select[Any]:
    """How many rows these have together, or `most` if that is less."""
    build = each[0].build
    rows = build.backend.union([joins.select(ONE) for joins in each])
    return select(_COUNT).select_from(rows.limit(most).offset(ZERO).subquery(build.alias()))
