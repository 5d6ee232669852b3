"""Runs queries: parse, resolve, plan, emit, and finish the rows.

What each step gives is kept for the next run.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from typing import Any

from sqlalchemy import Connection

from sgmlstore.dql.emit.emitter import ElementForm
from sgmlstore.dql.emit.sqlite import define_functions
from sgmlstore.dql.explain import Explanation, explanation
from sgmlstore.dql.finishing import Snippeter, finisher
from sgmlstore.dql.operands.parameters import Parameters, arguments_for
from sgmlstore.dql.operands.run import Decisions, Run
from sgmlstore.dql.plan.printing import printed
from sgmlstore.dql.prepared import CompiledPlan, Options, Prepared, StoreState
from sgmlstore.dql.refusals import TOO_DEEP, refusal
from sgmlstore.dql.syntax.errors import query_error
from sgmlstore.dql.syntax.nodes import Mistake, ParsedQuery
from sgmlstore.dql.syntax.parser import parse
from sgmlstore.errors import Error, QueryError, StoreError
from sgmlstore.results.result import Batch, Result
from sgmlstore.storage.database import Database, NoStore
from sgmlstore.storage.session import Session

__all__ = ["ElementForm", "Explanation", "Parameters", "Runner"]

_QUERIES_KEPT = 500


@contextmanager
def _errors_in(text: str) -> Iterator[None]:
    try:
        yield
    except (Mistake, RecursionError, StoreError) as error:
        raise _for_the_user(error, text) from error.__cause__


def _for_the_user(error: Exception, text: str) -> Error:
    if isinstance(error, Mistake):
        return query_error(error, text)
    if isinstance(error, StoreError):
        return refusal(error) or error
    return QueryError(TOO_DEEP)


def _with_query_errors(batches: Iterator[Batch], text: str) -> Generator[Batch, None, None]:
    """A database can refuse a query long after its first rows."""
    with _errors_in(text):
        yield from batches


def _as_it_is(batch: Batch) -> Batch:
    return batch


class Runner:
    def __init__(
        self, database: Database, missing_is_null: bool, snippet: Snippeter, options: Options | None = None
    ) -> None:
        self.database = database
        self._options, self._snippet = options or Options(missing_is_null), snippet
        self._parse = lru_cache(_QUERIES_KEPT)(parse)
        self._state: StoreState | None = None

    def run(
        self, text: str, given: Parameters, timeout: float | None, elements: ElementForm, keep_empty: bool
    ) -> Result:
        try:
            written = self._parsed(text)
            if written.explain:
                return Result(
                    ("explanation",), ("text",), [(line,) for line in self.explain(text, given).lines()]
                )
            arguments = arguments_for(written.parameters, given)
            session = self.database.read(timeout)
            try:
                run = Run(session, arguments)
                prepared, state = self._prepared(session, text, elements, keep_empty)
                plan, values = prepared.bound(run, state)
                first, rest = session.deliver_rows(
                    plan.statement, values, self._finisher(run, plan), plan.reads_documents
                )
            except BaseException as error:
                session.__exit__(type(error), error, None)
                raise
            rest = rest and _with_query_errors(rest, text)
            return Result(prepared.columns, plan.kinds, first, rest, plan.hints, run.prefer_text)
        except NoStore as error:
            return self.instead_of_no_store(error).run(text, given, timeout, elements, keep_empty)
        except (Mistake, RecursionError, StoreError) as error:
            raise _for_the_user(error, text) from error.__cause__

    def run_in(
        self,
        session: Session,
        text: str,
        given: Parameters = None,
        elements: ElementForm = "text",
        keep_empty: bool = False,
    ) -> Result:
        """All of a query's rows in the caller's snapshot, which stays open."""
        with _errors_in(text):
            run = Run(session, arguments_for(self._parsed(text).parameters, given))
            prepared, state = self._prepared(session, text, elements, keep_empty)
            plan, values = prepared.bound(run, state)
            finish, rows = self._finisher(run, plan), session.fetch(plan.statement, values)
            return Result(prepared.columns, plan.kinds, rows and finish(rows), hints=plan.hints)

    def for_other_sql(
        self, text: str, given: Parameters, on: Connection | None = None
    ) -> tuple[Prepared, CompiledPlan, dict[str, Any]]:
        """A query's plan and its parameters' values, as they are now, or as the connection `on` sees them."""
        database = self.database if on is None else self.database.through(on)
        with _errors_in(text):
            arguments = arguments_for(self._parsed(text).parameters, given)
            with database.read() as session:
                prepared, state = self._prepared(session, text, None, False)
                return prepared, *prepared.bound(Run(session, arguments), state)

    def explain(self, text: str, given: Parameters) -> Explanation:
        with _errors_in(text):
            arguments = arguments_for(self._parsed(text).parameters, given)
            with self.database.read() as session:
                run = Run(session, arguments)
                prepared, state = self._prepared(session, text, "element", False)
                plan = prepared.compile(Decisions(run), state, is_explained=True)
                values = plan.compiled.values(run)
        return explanation(
            text, prepared.query, plan.placements, printed(plan.nodes), plan.compiled.sql, values
        )

    def instead_of_no_store(self, error: NoStore) -> Runner:
        """Where unknown names count as missing, a store that nothing has created yet is an empty one."""
        if not self._options.missing_is_null:
            raise error
        return self._of_an_empty_store

    @cached_property
    def _of_an_empty_store(self) -> Runner:
        database = Database("sqlite://")
        with database.write(create=True):
            return Runner(database, True, self._snippet)

    def _parsed(self, text: str) -> ParsedQuery:
        if not isinstance(text, str):
            raise QueryError(f"a query is a string, not {type(text).__name__}")
        return self._parse(text)

    def _prepared(
        self, session: Session, text: str, elements: ElementForm | None, keep_empty: bool
    ) -> tuple[Prepared, StoreState]:
        session.define_functions(define_functions)
        state = self._state
        if state is None or state.version != session.version or len(state.queries) > _QUERIES_KEPT:
            state = self._state = StoreState(session, state)
        key = (text, elements, keep_empty)
        if (found := state.queries.get(key)) is None:
            found = Prepared(session, state, text, self._parse(text), self._options, elements, keep_empty)
            state.queries[key] = found
        return found, state

    def _finisher(self, run: Run, plan: CompiledPlan) -> Callable[[Batch], Batch]:
        return finisher(run, plan.outputs, self._snippet) if plan.needs_finishing else _as_it_is
