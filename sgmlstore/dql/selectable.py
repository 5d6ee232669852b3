"""A DQL query as a subquery of an application's own SQLAlchemy statements."""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy
from typing import Any

from sqlalchemy import BindParameter, Subquery, TextClause, bindparam, column, event, select
from sqlalchemy.engine.default import DefaultExecutionContext
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.visitors import replacement_traverse

from sgmlstore.dql.parameters import Parameters
from sgmlstore.dql.runner import Runner
from sgmlstore.dql.sql.build import TYPES
from sgmlstore.errors import Error
from sgmlstore.storage.database import register_functions


class _Planned(TextClause):
    """Planned anew whenever a statement that holds it runs, since later loads change what its names mean."""

    inherit_cache = False
    runner: Runner
    dql: str
    given: Parameters


def selectable(runner: Runner, text: str, given: Parameters, name: str | None) -> Subquery:
    prepared, plan, _ = runner.planned(text, given, None)
    source = _Planned("dql")
    source.runner, source.dql, source.given = (
        runner,
        text,
        dict(given) if isinstance(given, Mapping) else copy(given),
    )
    columns = zip(prepared.columns, plan.kinds, strict=True)
    labelled = (column(f"c{place}", TYPES[kind]).label(label) for place, (label, kind) in enumerate(columns))
    return select(*labelled).select_from(source).subquery(name)


@compiles(_Planned)
def _render(source: _Planned, compiler: SQLCompiler, **options: Any) -> str:
    backend = source.runner.database.backend
    if compiler.dialect.name not in (backend, "default"):
        raise Error(f"this selectable is of a store on {backend}; run it on the store's own database")
    if compiler.dialect.name == "sqlite" and not event.contains(
        compiler.dialect, "do_execute", _give_functions
    ):
        event.listen(compiler.dialect, "do_execute", _give_functions)
    _, plan, values = source.runner.planned(source.dql, source.given, None)

    def with_value(element: Any, **_: Any) -> Any:
        if isinstance(element, BindParameter) and element.key in values:
            return bindparam(None, values[element.key])
        return None

    clause: Any = replacement_traverse(plan.clause, {}, with_value)
    return compiler.process(clause.subquery("dql"), **{**options, "asfrom": True, "from_linter": None})


def _give_functions(
    cursor: object, statement: str, parameters: object, context: DefaultExecutionContext
) -> None:
    if context is not None and "sgmlstore_" in statement:
        register_functions(context.root_connection)
