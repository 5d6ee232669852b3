"""A DQL query as a subquery of an application's own SQLAlchemy statements."""

from __future__ import annotations

from collections.abc import Mapping
from contextvars import ContextVar
from copy import copy
from typing import Any
from weakref import ref

from sqlalchemy import (
    BindParameter,
    Connection,
    Engine,
    Select,
    Subquery,
    TextClause,
    bindparam,
    cast,
    column,
    event,
    false,
    literal,
    select,
    true,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.visitors import replacement_traverse

from sgmlstore.dql.parameters import Parameters
from sgmlstore.dql.runner import Runner
from sgmlstore.dql.sql.build import TYPES
from sgmlstore.errors import Error
from sgmlstore.storage.database import NoStore, register_functions

# A compiler is not told the connection, but only that one sees its own transaction's loads, and a second
# one may not be had from the pool.
_executing: ContextVar[ref[Connection] | None] = ContextVar("executing", default=None)


@event.listens_for(Engine, "before_execute")
def _note_connection(
    connection: Connection, clause: object, many: object, one: object, options: object
) -> None:
    _executing.set(ref(connection))


def _connection_of(compiler: SQLCompiler) -> Connection | None:
    connection = noted() if (noted := _executing.get()) else None
    if connection is None or connection.closed or connection.dialect is not compiler.dialect:
        return None
    # A store keeps its own connections detached, and none of those runs the caller's statement.
    return None if connection.invalidated or connection.connection.is_detached else connection


class _Planned(TextClause):
    """Planned anew whenever a statement that holds it runs, since later loads change what its names mean."""

    inherit_cache = False
    runner: Runner
    dql: str
    given: Parameters
    kinds: tuple[str, ...]


def selectable(runner: Runner, text: str, given: Parameters, name: str | None) -> Subquery:
    try:
        prepared, plan, _ = runner.planned(text, given, None)
    except NoStore as error:
        prepared, plan, _ = runner.instead_of_no_store(error).planned(text, given, None)
    source = _Planned("dql")
    source.runner, source.dql, source.kinds = runner, text, plan.kinds
    source.given = dict(given) if isinstance(given, Mapping) else copy(given)
    columns = enumerate(zip(prepared.columns, plan.kinds, strict=True))
    labelled = (column(f"c{place}", TYPES[kind]).label(label) for place, (label, kind) in columns)
    return select(*labelled).select_from(source).subquery(name)


@compiles(_Planned)
def _render(source: _Planned, compiler: SQLCompiler, **options: Any) -> str:
    backend = source.runner.database.backend
    if compiler.dialect.name not in (backend, "default"):
        raise Error(f"this selectable is of a store on {backend}; run it on the store's own database")
    if connection := _connection_of(compiler):
        register_functions(connection)
    try:
        clause = _with_values(source, connection)
    except NoStore as error:
        clause = _from_nothing(source, error)
    return compiler.process(clause.subquery("dql"), **{**options, "asfrom": True, "from_linter": None})


def _with_values(source: _Planned, connection: Connection | None) -> Any:
    _, plan, values = source.runner.planned(source.dql, source.given, None, connection)

    def with_value(element: Any, **_: Any) -> Any:
        is_ours = isinstance(element, BindParameter) and element.key in values
        return bindparam(None, values[element.key]) if is_ours else None

    return replacement_traverse(plan.clause, {}, with_value)


def _from_nothing(source: _Planned, error: NoStore) -> Select[Any]:
    """No rows or, for an aggregate, one."""
    rows = source.runner.instead_of_no_store(error).run(source.dql, source.given, None, "text", False).all()
    cells = zip(rows[0] if rows else [None] * len(source.kinds), source.kinds, strict=True)
    columns = (
        cast(literal(cell), TYPES[kind]).label(f"c{place}") for place, (cell, kind) in enumerate(cells)
    )
    return select(*columns).where(true() if rows else false())
