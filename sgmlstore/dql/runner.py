"""The passes in order: parse, resolve, build SQL, make rows. What each gives is kept for the next run."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any

from sqlalchemy import Connection

from sgmlstore.dql.binding import Catalog
from sgmlstore.dql.explain import Explanation, explanation
from sgmlstore.dql.parameters import Arguments, Parameters, arguments_for
from sgmlstore.dql.parse import parse
from sgmlstore.dql.prepared import Plan, Prepared
from sgmlstore.dql.refusals import TOO_DEEP, refusal
from sgmlstore.dql.rows import Batch, Result, Snippeter, finisher
from sgmlstore.dql.sql.run import Run
from sgmlstore.dql.sql.statement import ElementForm
from sgmlstore.dql.syntax import Mistake
from sgmlstore.dql.syntax import Statement as Written
from sgmlstore.errors import Error, QueryError, StoreError
from sgmlstore.storage.database import Database, NoStore
from sgmlstore.storage.session import Session
from sgmlstore.storage.structure import structure_of

_QUERIES_KEPT = 500
_parse_once = lru_cache(_QUERIES_KEPT)(parse)


def _parsed(text: str) -> Written:
    if not isinstance(text, str):
        raise QueryError(f"a query is a string, not {type(text).__name__}")
    return _parse_once(text)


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


def _explained(batches: Iterator[Batch]) -> Generator[Batch, None, None]:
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
            found = kept[key] = Prepared(text, _parsed(text).select, catalog, elements, keep_empty)
        return found

    def run(
        self, text: str, given: Parameters, timeout: float | None, elements: ElementForm, keep_empty: bool
    ) -> Result:
        try:
            written = _parsed(text)
            if written.explain:
                return Result(
                    ("explanation",), ("text",), [(line,) for line in self.explain(text, given).lines()]
                )
            arguments = arguments_for(written.parameters, given)
            return self._result(self.database.read(timeout), text, arguments, elements, keep_empty)
        except NoStore as error:
            return self.instead_of_no_store(error).run(text, given, timeout, elements, keep_empty)
        except (Mistake, RecursionError, StoreError) as error:
            raise _for_the_user(error, text) from None

    def run_in(
        self,
        session: Session,
        text: str,
        given: Parameters = None,
        elements: ElementForm = "text",
        keep_empty: bool = False,
    ) -> Result:
        """All of a query's rows in the caller's snapshot, which stays open."""
        with mistakes_in(text):
            run = Run(session, arguments_for(_parsed(text).parameters, given))
            prepared = self.prepared(session, text, elements, keep_empty)
            plan = prepared.plan(run)
            rows = session.fetch(plan.statement, plan.values(run))
            finish = finisher(run, plan.outputs, self._snippet)
            return Result(prepared.columns, plan.kinds, rows and finish(rows), hints=prepared.hints)

    def _result(
        self, session: Session, text: str, arguments: Arguments, elements: ElementForm, keep_empty: bool
    ) -> Result:
        try:
            prepared, run = self.prepared(session, text, elements, keep_empty), Run(session, arguments)
            plan = prepared.plan(run)
            finish = finisher(run, plan.outputs, self._snippet)
            first, rest = session.deliver_rows(plan.statement, plan.values(run), finish, plan.reads_documents)
            return Result(prepared.columns, plan.kinds, first, rest and _explained(rest), prepared.hints)
        except BaseException as error:
            session.__exit__(type(error), error, None)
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
