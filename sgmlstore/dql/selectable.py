"""A DQL query as a subquery of an application's own SQLAlchemy statements."""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy
from typing import Any

from sqlalchemy import (
    BindParameter,
    Connection,
    Select,
    Subquery,
    TextClause,
    bindparam,
    cast,
    column,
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
from sgmlstore.storage.connections.embedding import executing_connection, watch_executions
from sgmlstore.storage.database import NoStore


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
    watch_executions(runner.database.application)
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
    connection = executing_connection(compiler.dialect)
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
