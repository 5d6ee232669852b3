"""The passes in order: parse, resolve, build SQL, make rows. What each gives is kept for the next run."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from sqlalchemy import Connection, Select

from sgmlstore.dql.binding import Catalog
from sgmlstore.dql.columns import column_names, hints
from sgmlstore.dql.explain import Explanation, explanation
from sgmlstore.dql.parameters import Parameters, arguments_for
from sgmlstore.dql.parse import parse
from sgmlstore.dql.refusals import TOO_DEEP, refusal
from sgmlstore.dql.resolve import Query, resolve
from sgmlstore.dql.rows import Batch, Result, Snippeter, finished
from sgmlstore.dql.sql.backend import Backend
from sgmlstore.dql.sql.build import Build
from sgmlstore.dql.sql.run import Plans, Question, Run
from sgmlstore.dql.sql.statement import ElementForm, Output, plain_columns, result_columns, statement
from sgmlstore.dql.syntax import Mistake
from sgmlstore.dql.syntax import Statement as Written
from sgmlstore.errors import Error, QueryError, StoreError
from sgmlstore.storage.database import Database, NoStore, Statement
from sgmlstore.storage.session import Session
from sgmlstore.storage.structure import structure_of

_QUERIES_KEPT = 500
_parse_once = lru_cache(_QUERIES_KEPT)(parse)


def _parsed(text: str) -> Written:
    if not isinstance(text, str):
        raise QueryError(f"a query is a string, not {type(text).__name__}")
    return _parse_once(text)


@dataclass(slots=True)
class Plan:
    clause: Select[Any]
    statement: Statement
    parameters: dict[str, Question]
    outputs: list[Output]
    kinds: tuple[str, ...]

    def values(self, run: Run) -> dict[str, Any]:
        return {name: value(run) for name, value in self.parameters.items()}


class Prepared:
    """A query resolved against one shape of the structure. `elements` is None if other SQL will use it."""

    def __init__(self, text: str, catalog: Catalog, elements: ElementForm | None, keep_empty: bool) -> None:
        written = _parsed(text).select
        self.catalog = catalog
        self.query: Query = resolve(written, catalog, keep_empty)
        self.columns = column_names(written, text)
        self.hints = hints(self.query)
        self._output_of = plain_columns if elements is None else result_columns(self.query, elements)
        self._plans: Plans[Plan] = Plans()

    def plan(self, run: Run) -> Plan:
        plan = self._plans.find(run)
        if plan is None:
            database = run.session.database
            build = Build(_backend(run.session), self.catalog, run)
            clause, outputs = statement(build, self.query, self._output_of)
            compiled = database.prepare(clause)
            used = {name: value for name, value in build.parameters.items() if name in compiled.defaults}
            plan = Plan(clause, compiled, used, outputs, tuple(output.kind for output in outputs))
            self._plans.add(build.answers, plan)
        return plan


def _backend(session: Session) -> Backend:
    if session.database.backend == "sqlite":
        from sgmlstore.dql.sql.sqlite import SQLite

        return SQLite()
    from sgmlstore.dql.sql.citus import Citus
    from sgmlstore.dql.sql.postgresql import PostgreSQL
    from sgmlstore.storage.citus import has_citus

    return Citus() if has_citus(session) else PostgreSQL()


@cache
def _empty_store() -> Database:
    database = Database("sqlite://")
    with database.write(create=True):
        return database


@contextmanager
def mistakes_in(text: str) -> Iterator[None]:
    try:
        yield
    except (Mistake, RecursionError, StoreError) as error:
        raise _for_the_user(error, text) from None


def _for_the_user(error: Exception, text: str) -> Error:
    if isinstance(error, Mistake):
        start, end = error.at or (None, 0)
        return QueryError(error.cause, text, start, end - (start or 0))
    if isinstance(error, StoreError):
        return refusal(error) or error
    return QueryError(TOO_DEEP)


def _explained(batches: Iterator[Batch]) -> Iterator[Batch]:
    """A database can refuse a query long after its first rows."""
    try:
        yield from batches
    except StoreError as error:
        raise refusal(error) or error from error.__cause__


class Runner:
    def __init__(self, database: Database, lenient: bool, snippet: Snippeter) -> None:
        self.database = database
        self._lenient, self._snippet = lenient, snippet
        self._kept: tuple[int | None, dict[tuple[object, ...], Prepared]] = (None, {})

    def prepared(
        self, session: Session, text: str, elements: ElementForm | None, keep_empty: bool = False
    ) -> Prepared:
        shape, kept = self._kept
        if shape != session.shape or len(kept) > _QUERIES_KEPT:
            kept = {}
            self._kept = session.shape, kept
        key = (text, elements, keep_empty)
        if (found := kept.get(key)) is None:
            catalog = Catalog(structure_of(session), self._lenient)
            found = kept[key] = Prepared(text, catalog, elements, keep_empty)
        return found

    def run(
        self, text: str, given: Parameters, timeout: float | None, elements: ElementForm, keep_empty: bool
    ) -> Result:
        session = None
        try:
            written = _parsed(text)
            if written.explain:
                return Result(
                    ("explanation",),
                    ("text",),
                    iter([[(line,) for line in self.explain(text, given).lines()]]),
                )
            arguments = arguments_for(written.parameters, given)
            session = self.database.read(timeout)
            prepared, run = self.prepared(session, text, elements, keep_empty), Run(session, arguments)
            plan = prepared.plan(run)
            stream = _explained(session.stream(plan.statement, plan.values(run)))
            batches = finished(run, plan.outputs, self._snippet, stream)
            return Result(prepared.columns, plan.kinds, session.deliver(batches), prepared.hints)
        except BaseException as error:
            if session is not None:
                session.close()
            if isinstance(error, NoStore):
                return self.instead_of_no_store(error).run(text, given, timeout, elements, keep_empty)
            if isinstance(error, Mistake | RecursionError | StoreError):
                raise _for_the_user(error, text) from None
            raise

    def instead_of_no_store(self, error: NoStore) -> Runner:
        """Where unknown names count as missing, a store that nothing has created yet is an empty one."""
        if not self._lenient:
            raise error
        return Runner(_empty_store(), True, self._snippet)

    def planned(
        self, text: str, given: Parameters, elements: ElementForm | None, on: Connection | None = None
    ) -> tuple[Prepared, Plan, dict[str, Any]]:
        """A query's plan and its parameters' values, as they are now, or as the connection `on` sees them."""
        database = self.database if on is None else Database(on, self.database.schema)
        with mistakes_in(text):
            arguments = arguments_for(_parsed(text).parameters, given)
            with database.read() as session:
                prepared, run = self.prepared(session, text, elements), Run(session, arguments)
                plan = prepared.plan(run)
                return prepared, plan, plan.values(run)

    def explain(self, text: str, given: Parameters) -> Explanation:
        prepared, plan, values = self.planned(text, given, "element")
        return explanation(
            prepared.query.rows.frame, prepared.catalog.first_steps, plan.statement.sql, values
        )
