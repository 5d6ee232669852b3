"""A resolved query, with the plans that have been made for it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Select

from sgmlstore.dql import syntax as s
from sgmlstore.dql.binding import Catalog
from sgmlstore.dql.columns import column_names, hints
from sgmlstore.dql.resolve import Query, resolve
from sgmlstore.dql.sql.backend import Backend
from sgmlstore.dql.sql.build import Build
from sgmlstore.dql.sql.run import Plans, Question, Run
from sgmlstore.dql.sql.statement import ElementForm, Output, plain_columns, result_columns, statement
from sgmlstore.storage.session import Session
from sgmlstore.storage.statement import Statement


@dataclass(slots=True)
class Plan:
    clause: Select[Any]
    statement: Statement
    reads_documents: bool
    parameters: dict[str, Question]
    outputs: list[Output]
    kinds: tuple[str, ...]

    def values(self, run: Run) -> dict[str, Any]:
        return {name: value(run) for name, value in self.parameters.items()}


class Prepared:
    """A query resolved against one shape of the structure. `elements` is None if other SQL will use it."""

    def __init__(
        self, text: str, written: s.Select, catalog: Catalog, elements: ElementForm | None, keep_empty: bool
    ) -> None:
        self.catalog = catalog
        self.query: Query = resolve(written, catalog, keep_empty)
        self.columns = column_names(written, text)
        self.hints = hints(self.query)
        self._output_of = plain_columns if elements is None else result_columns(self.query, elements)
        self._runs_later = elements is None
        self._plans: Plans[Plan] = Plans()

    def plan(self, run: Run) -> Plan:
        plan = self._plans.find(run)
        if plan is None:
            build = Build(_backend(run.session), self.catalog, run, self._runs_later)
            clause, outputs = statement(build, self.query, self._output_of)
            compiled, used = build.compile(clause)
            reads_on = any(output.form in ("markup", "snippet") for output in outputs)
            plan = Plan(clause, compiled, reads_on, used, outputs, tuple(output.kind for output in outputs))
            self._plans.add(build.answers, plan)
        return plan


def _backend(session: Session) -> Backend:
    if session.database.backend == "sqlite":
        from sgmlstore.dql.sql.databases.sqlite import SQLite

        return SQLite()
    from sgmlstore.dql.sql.databases.citus import Citus
    from sgmlstore.dql.sql.databases.postgresql import PostgreSQL
    from sgmlstore.storage.citus import has_citus

    return Citus() if has_citus(session) else PostgreSQL()
