"""The statements of one plan: the query itself, and the probes whose answers chose the plan."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, Literal, TypeAlias

from sgmlstore.dql.emit import conditions, joins  # noqa: F401  (they register their functions)
from sgmlstore.dql.emit.citus import Citus
from sgmlstore.dql.emit.fragments import NUMERIC, SqlValue, View
from sgmlstore.dql.emit.postgresql import PostgreSQL
from sgmlstore.dql.emit.queries import emit_query
from sgmlstore.dql.emit.scope import Compiled, Dialect, SqlScope, SqlWriter
from sgmlstore.dql.emit.sqlite import SQLite
from sgmlstore.dql.emit.words import matches_of
from sgmlstore.dql.operands.run import Decisions, Plans, Run
from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.estimates import Probe
from sgmlstore.dql.syntax import nodes as s
from sgmlstore.storage.citus import has_citus
from sgmlstore.storage.databases.statement import Rows, Statement
from sgmlstore.storage.session import Session

# How a column of elements is given. With "auto", a lone column is markup and any others are text.
ElementForm: TypeAlias = Literal["element", "text", "markup", "auto"]
# What Python makes of a column's parts. "call" is for the functions that it finishes.
Form: TypeAlias = Literal["as it is", "element", "markup", "number", "any", "list", "number list", "call"]
_PLACE: tuple[View, ...] = ("id", "last", "document")


@dataclass(frozen=True)
class Output:
    kind: str  # as users see it: an element column stays one when it is given as text
    form: Form
    views: tuple[View, ...]
    call: s.Call | None = None


def dialect_of(session: Session) -> Dialect:
    database, declared = session.database, session.database.tables
    names = {
        name: getattr(declared, name)
        for name in ("tag", "attribute", "text", "document", "name", "structure")
    }
    tables = SimpleNamespace(
        meta=database.quoted(declared.source_metadata),
        **{name: database.quoted(table) for name, table in names.items()},
    )
    kind = SQLite if database.backend == "sqlite" else Citus if has_citus(session) else PostgreSQL
    return kind(tables, {name: table.c.keys() for name, table in names.items()})


class Emitter:
    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._shared: dict[Hashable, Any] = {}

    def statement(
        self, plan: s.Node, decide: Decisions, elements: ElementForm | None
    ) -> tuple[Compiled, list[Output]]:
        """`elements` is None if other SQL will read the columns, which are then c0, c1 and so on."""
        writer = SqlWriter(self._dialect, decide, self._shared)
        query = emit_query(writer, plan)
        if elements == "auto":
            elements = "markup" if len(query.columns) == 1 else "text"
        outputs = [_output(value, elements) if elements else _plain_output(value) for value in query.columns]
        parts = [
            value[view] for value, output in zip(query.columns, outputs, strict=True) for view in output.views
        ]
        return writer.finish(
            query.select(*(f"{part} AS c{place}" for place, part in enumerate(parts)))
        ), outputs

    def count_up_to(self, block: p.Block) -> Probe:
        match block:
            case p.Block((p.Join(access=p.IdSeek(p.Matches() as matches)),)):
                plans: Plans[Any] = Plans()

                def count(run: Run, most: int) -> Rows:
                    found = plans.get(
                        run,
                        lambda decide: matches_of(
                            SqlScope(SqlWriter(self._dialect, decide, self._shared)), matches
                        ),
                    )
                    return [(min(len(found(run).ids), most),)]

                return count
        return self._probe(
            lambda scope, most: f"SELECT count(*) FROM ({scope.join(block).select('1')} LIMIT {most}) counted"
        )

    def value_at(self, block: p.Block, order: p.IndexOrder, descending: bool) -> Probe:
        def write(scope: SqlScope, skipped: str) -> str:
            row, direction = scope.join(block)[order.alias], " DESC" * descending
            by = f"{row.number}{direction}, {row.value}{direction}"
            return f"{scope.select(getattr(row, order.column))} ORDER BY {by} LIMIT 1 OFFSET {skipped}"

        return self._probe(write)

    def _probe(self, write: Callable[[SqlScope, str], str]) -> Probe:
        """It is written only when it is first run."""
        plans: Plans[tuple[Statement, Compiled]] = Plans()

        def make(decide: Decisions) -> tuple[Statement, Compiled]:
            writer = SqlWriter(self._dialect, decide, self._shared)
            compiled = writer.finish(write(SqlScope(writer), self._dialect.parameter("given", "integer")))
            return Statement(compiled.sql, {}), compiled

        def probe(run: Run, given: int) -> Rows:
            statement, compiled = plans.get(run, make)
            return run.session.fetch(statement, {"given": given, **compiled.values(run)})

        return probe


def _output(value: SqlValue, elements: ElementForm) -> Output:
    if isinstance(call := value.about, s.Call):
        kind = "any" if call.function == "XPATH" else call.function.lower()
        has_ranges = any(isinstance(each, p.Ranges) for each in call.arguments)
        if call.function == "MARKUP" and not has_ranges:
            return Output(kind, "markup", _PLACE)
        return Output(kind, "call", (*_PLACE, "ranges") if has_ranges else _PLACE, call)
    if value.about == "elements" or (
        value.alias and not value.alias.is_attribute and value.about != "grouped"
    ):
        if elements == "markup":
            return Output("element", "markup", _PLACE)
        return (
            Output("element", "element", ("id", "text"))
            if elements == "element"
            else Output("element", "as it is", ("text",))
        )
    if value.kind == "list":
        return Output("list", "number list" if value.about in NUMERIC else "list", ("text",))
    if value.kind == "any":
        return Output("any", "any", ("result", "text"))
    if value.kind in NUMERIC:
        return Output("number", "as it is" if value.kind == "integer" else "number", ("number",))
    return Output("text", "as it is", ("text",))


def _plain_output(value: SqlValue) -> Output:
    if isinstance(call := value.about, s.Call):
        raise s.Mistake(
            f"{call.function} is finished in Python, so other SQL cannot use it; select ID(x)", call
        )
    return (
        Output(value.kind, "as it is", ("number",))
        if value.kind in NUMERIC
        else Output("text", "as it is", ("text",))
    )
