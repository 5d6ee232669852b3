"""A DQL query as a subquery of an application's own SQLAlchemy statements."""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy
from typing import Any

from sqlalchemy import (
    BigInteger,
    Double,
    Select,
    Subquery,
    Text,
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

from sgmlstore.dql.emit.sqlite import define_functions
from sgmlstore.dql.runner import Parameters, Runner
from sgmlstore.errors import Error
from sgmlstore.storage.connections.embedding import executing_connection, watch_executions
from sgmlstore.storage.database import NoStore

_TYPES: dict[str, Any] = {"text": Text, "number": Double, "integer": BigInteger}


class _Planned(TextClause):
    """Planned anew whenever a statement that holds it runs, since later loads change what its names mean."""

    inherit_cache = False
    runner: Runner
    dql: str
    given: Parameters
    kinds: tuple[str, ...]


def selectable(runner: Runner, text: str, given: Parameters, name: str | None) -> Subquery:
    try:
        prepared, plan, _ = runner.for_other_sql(text, given)
    except NoStore as error:
        prepared, plan, _ = runner.instead_of_no_store(error).for_other_sql(text, given)
    watch_executions(runner.database.application)
    source = _Planned("dql")
    source.runner, source.dql, source.kinds = runner, text, plan.kinds
    source.given = dict(given) if isinstance(given, Mapping) else copy(given)
    columns = enumerate(zip(prepared.columns, plan.kinds, strict=True))
    labelled = (column(f"c{place}", _TYPES[kind]).label(label) for place, (label, kind) in columns)
    return select(*labelled).select_from(source).subquery(name)


@compiles(_Planned)
def _render(source: _Planned, compiler: SQLCompiler, **options: Any) -> str:
    backend = source.runner.database.backend
    if compiler.dialect.name not in (backend, "default"):
        raise Error(f"this selectable is of a store on {backend}; run it on the store's own database")
    connection = executing_connection(compiler.dialect, define_functions)
    try:
        _, plan, values = source.runner.for_other_sql(source.dql, source.given, connection)
    except NoStore as error:
        rows = _from_nothing(source, error).subquery("dql")
        return compiler.process(rows, **{**options, "asfrom": True, "from_linter": None})
    parameters: dict[str, Any] = {name: bindparam(None, value) for name, value in values.items()}
    return (
        f"({plan.compiled.with_parameters(lambda name: compiler.process(parameters[name], **options))})"
        " AS dql"
    )


def _from_nothing(source: _Planned, error: NoStore) -> Select[Any]:
    """No rows or, for an aggregate, one."""
    rows = source.runner.instead_of_no_store(error).run(source.dql, source.given, None, "text", False).all()
    cells = zip(rows[0] if rows else [None] * len(source.kinds), source.kinds, strict=True)
    columns = (
        cast(literal(cell), _TYPES[kind]).label(f"c{place}") for place, (cell, kind) in enumerate(cells)
    )
    return select(*columns).where(true() if rows else false())
