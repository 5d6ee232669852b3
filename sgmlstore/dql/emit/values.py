"""Values as SQL."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from sgmlstore.dql.emit.ancestors import location_of
from sgmlstore.dql.emit.fragments import NUMERIC, SqlRow, SqlValue, View, first_of, one_of
from sgmlstore.dql.emit.scope import SqlScope, emit_value
from sgmlstore.dql.emit.texts import text_of, text_without
from sgmlstore.dql.functions import Kind, function_named
from sgmlstore.dql.functions.table import BOUNDS
from sgmlstore.dql.operands.parameters import as_number, as_text, storable
from sgmlstore.dql.operands.predicates import kind_of, operand
from sgmlstore.dql.operands.run import Run
from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.aliases import Alias
from sgmlstore.dql.refusals import TOO_DEEP
from sgmlstore.dql.syntax import nodes as s

_LONGEST_SQL = 5_000_000


def _plain(scope: SqlScope, kind: Kind, text: Callable[[], str], number: Callable[[], str]) -> SqlValue:
    def write(view: View) -> str:
        if view == "exact":
            return scope.dialect.exact_of(value.text, value.number)
        if view == "result":
            return value.number if kind in (*NUMERIC, "any") else scope.dialect.null("number")
        return number() if view == "number" else text()

    value = SqlValue(kind, write)
    return value


def of_text(scope: SqlScope, text: str, kind: Kind = "text", number: str = "") -> SqlValue:
    return _plain(scope, kind, lambda: text, lambda: number or scope.dialect.number_of(text))


def of_number(scope: SqlScope, number: str, kind: Kind = "number") -> SqlValue:
    return _plain(scope, kind, lambda: scope.dialect.text_of(number), lambda: number)


def of_either(scope: SqlScope, text: str, number: str) -> SqlValue:
    return _plain(scope, "any", lambda: text, lambda: number)


def call(scope: SqlScope, name: str, *arguments: Any) -> str:
    sql = scope.dialect.call(name, function_named(name), arguments)
    # A template may repeat its argument, so calls inside one another can multiply the SQL.
    if len(sql) > _LONGEST_SQL:
        raise s.Mistake(TOO_DEEP)
    return sql


@emit_value.register(s.Constant)
@emit_value.register(s.Parameter)
def _constant(node: s.Node, scope: SqlScope) -> SqlValue:
    return constant(scope, node)


def constant(scope: SqlScope, node: s.Node, compared_by: str = "") -> SqlValue:
    writer, dialect = scope.writer, scope.dialect
    key = (repr(node), compared_by)  # 1 equals 1.0, but is written differently

    def given(run: Run) -> Any:
        return operand(run, node, compared_by)

    if key not in writer.kinds:
        is_literal = isinstance(node, s.Constant)
        writer.kinds[key] = (
            kind_of(given(writer.decide.run))
            if is_literal
            else writer.decide(lambda run: kind_of(given(run)))
        )
    kind = writer.kinds[key]

    def write(view: View) -> str:
        if kind == "null" or (view == "result" and kind == "text") or (view == "exact" and kind in NUMERIC):
            return dialect.null("text" if view == "text" else "exact" if view == "exact" else "integer")
        if view == "text":
            return writer.bind(lambda run: storable(as_text(given(run)) or ""), "text", (key, view))
        if view == "exact" and kind == "huge":
            return writer.bind(
                lambda run: dialect.exact_value(as_text(given(run)) or ""), "exact", (key, view)
            )
        if view == "exact":
            return dialect.exact_of(write("text"), write("number"))
        if kind == "integer":
            return writer.bind(given, "integer", (key, "number"))
        return writer.bind(
            lambda run: None if (n := as_number(given(run))) is None else float(n), "number", (key, "number")
        )

    return SqlValue("number" if kind == "huge" else kind, write, about=kind)


@emit_value.register
def _reference(node: p.Ref, scope: SqlScope) -> SqlValue:
    row, alias = scope[node.alias], node.alias
    if row.held is not None:
        return row.held

    def write(view: View) -> str:
        match view:
            case "text":
                return text_of(scope, row, alias)
            case "exact":
                return scope.dialect.exact_of(row.value, row.number)
            case "result":
                return scope.dialect.null("number")
            case "short":
                return row.value
            case "caseless":
                return f"CASE WHEN {row.caseless} THEN 1 ELSE 0 END"
        return str(getattr(row, view))

    return SqlValue("stored", write, None if alias.table == "text" else alias)


@emit_value.register
def _first(node: p.First, scope: SqlScope) -> SqlValue:
    inner = scope.inner()
    inner.is_sorted = bool(node.order)
    inner.join(node.block)
    order = [inner.value(key).number + " DESC" * node.descending for key in node.order]

    def first(sql: str) -> str:
        if not any(isinstance(key, p.ReferenceOrder) for key in node.order):
            return inner.first(sql, *order)
        # This key reads an attribute that may be an outer row's, which SQLite allows only in a column.
        rows = inner.select(f"{sql} AS value", f"{order[0]} AS listed", f"{order[1]} AS id")
        return f"(SELECT value FROM ({rows}) {scope.writer.new_name()} ORDER BY listed, id LIMIT 1)"

    return inner.value(node.value).through(first)


@emit_value.register
def _count(node: p.Count, scope: SqlScope) -> SqlValue:
    return of_number(scope, f"({scope.inner().join(node.block).select('count(*)')})", "integer")


@emit_value.register
def _total(node: p.Total, scope: SqlScope) -> SqlValue:
    return of_number(scope, getattr(scope[node.alias], f"total_{node.index}"), "integer")


@emit_value.register
def _text_without(node: p.TextWithout, scope: SqlScope) -> SqlValue:
    return of_text(scope, text_without(scope, node), "stored")


@emit_value.register
def _ranges(node: p.Ranges, scope: SqlScope) -> SqlValue:
    inner = scope.inner().join(node.block)
    row = inner[node.block.joins[-1].alias]
    return of_text(scope, scope.dialect.joined(inner, f"{row.id} || ' ' || {row.last} || ' '", row.id))


@emit_value.register
def _truth(node: s.Condition, scope: SqlScope) -> SqlValue:
    return of_number(scope, f"CASE WHEN {scope.condition(node)} THEN 1 ELSE 0 END", "integer")


def common_kind(values: Sequence[SqlValue]) -> Kind:
    kinds = {value.kind for value in values} - {"null"}
    if len(kinds) <= 1:
        return next(iter(kinds), "null")
    return "number" if kinds <= set(NUMERIC) else "stored" if kinds == {"stored", "text"} else "any"


def _of_several(scope: SqlScope, values: Sequence[SqlValue], write: Callable[[View], str]) -> SqlValue:
    """Where texts and numbers are mixed, a text that is a number is given as one."""
    kind = common_kind(values)
    return SqlValue(kind, lambda view: write("number" if view == "result" and kind == "any" else view))


@emit_value.register
def _case(node: s.Case, scope: SqlScope) -> SqlValue:
    tests = [scope.condition(each) for each in node.parts[:-1:2]]
    *results, otherwise = values = [scope.value(each) for each in (*node.parts[1::2], node.parts[-1])]

    def write(view: View) -> str:
        cases = " ".join(
            f"WHEN {test} THEN {result[view]}" for test, result in zip(tests, results, strict=True)
        )
        return f"CASE {cases} ELSE {otherwise[view]} END"

    return _of_several(scope, values, write)


def _coalesce(scope: SqlScope, values: Sequence[SqlValue]) -> SqlValue:
    kind = common_kind(values)

    def write(view: View) -> str:
        if view == "text" or kind in NUMERIC:
            return first_of(*(value[view] for value in values))
        # Text that is no number is still the value: the next one must not stand in for it.
        return (
            f"CASE {' '.join(f'WHEN {value.native} IS NOT NULL THEN {value[view]}' for value in values)} END"
        )

    return _of_several(scope, values, write)


def _null_if(scope: SqlScope, value: SqlValue, other: SqlValue) -> SqlValue:
    if value.kind in NUMERIC:
        return of_number(scope, f"nullif({value.number}, {other.number})")
    compared: View = "number" if other.kind in NUMERIC else "text"

    def write(view: View) -> str:
        if view == compared:
            return f"nullif({value[view]}, {other[view]})"
        return f"CASE WHEN {value[compared]} = {other[compared]} THEN NULL ELSE {value[view]} END"

    return SqlValue(value.kind, write)


class _Argument:
    """A row as a function's template sees it."""

    def __init__(self, scope: SqlScope, alias: Alias) -> None:
        self._scope, self._alias = scope, alias

    def __getattr__(self, column: str) -> str:
        row = self._scope[self._alias]
        return location_of(self._scope, row, self._alias) if column == "location" else getattr(row, column)


@emit_value.register
def _call(node: s.Call, scope: SqlScope) -> SqlValue:
    if s.is_constant(node):
        return constant(scope, node)
    name, function = node.function, function_named(node.function)
    if function.is_finished_in_python:
        element, *others = node.arguments
        ranges = next((scope.value(each) for each in others if isinstance(each, p.Ranges)), None)
        subject = scope.value(element)
        return SqlValue(
            function.result,
            lambda view: ranges.text if ranges and view == "ranges" else subject[view],
            about=node,
        )
    if not function.sql:
        values = [scope.value(each) for each in node.arguments]
        return _null_if(scope, *values) if name == "NULLIF" else _coalesce(scope, values)
    kinds = ("node", "text") if name == "META" else function.arguments
    arguments: list[Any] = []
    for kind, given in zip(kinds, node.arguments, strict=True):
        if kind in ("element", "node"):
            assert isinstance(given, p.Ref)
            arguments.append(_Argument(scope, given.alias))
        elif kind in BOUNDS:
            arguments.append(scope.dialect.whole(scope.value(given).number, *BOUNDS[kind]))
        else:
            arguments.append(scope.value(given).number if kind == "number" else scope.value(given).text)
    sql = call(scope, name, *arguments)
    return of_number(scope, sql, function.result) if function.result in NUMERIC else of_text(scope, sql)


# Keys.


@emit_value.register
def _first_id(node: p.FirstId, scope: SqlScope) -> SqlValue:
    return of_number(scope, first_of(*(scope[alias].id for alias in node.aliases)), "integer")


@emit_value.register
def _count_present(node: p.CountPresent, scope: SqlScope) -> SqlValue:
    ones = (f"CASE WHEN {scope[alias].id} IS NULL THEN 0 ELSE 1 END" for alias in node.aliases)
    return of_number(scope, f"({' + '.join(ones)})", "integer")


@emit_value.register
def _id_if_missing(node: p.IdIfMissing, scope: SqlScope) -> SqlValue:
    id, others = scope[node.alias].id, [scope[alias].id for alias in node.others]
    return of_number(
        scope, f"CASE WHEN {first_of(*others)} IS NULL THEN {id} END" if others else id, "integer"
    )


@emit_value.register
def _outermost_id(node: p.OutermostId, scope: SqlScope) -> SqlValue:
    return of_number(scope, f"({scope[node.alias].id} - {scope[node.alias].nest})", "integer")


@emit_value.register
def _name_id(node: p.NameId, scope: SqlScope) -> SqlValue:
    return of_number(scope, first_of(scope[node.alias].name, "0"), "integer")


def references_in(scope: SqlScope, attribute: Alias) -> str:
    """The attribute's ids without their #, each after a space."""
    return f"replace(' ' || {scope.value(p.Ref(attribute)).text}, ' #', ' ')"


@emit_value.register
def _reference_order(node: p.ReferenceOrder, scope: SqlScope) -> SqlValue:
    dialect, element, inner = scope.dialect, scope[node.element], scope.inner()
    row = inner.rows[node.ids] = inner.new_row(node.ids)
    keys = [
        one_of(row.name, node.ids.name_ids),
        *dialect.same_document(row, element),
        f"{row.id} = {element.id}",
    ]
    dialect.seek(inner, row, keys, (), False)
    listed, own = references_in(scope, node.attribute), inner.value(p.Ref(node.ids)).text
    if node.ids.has_caseless:
        listed, own = call(scope, "LOWER", listed), call(scope, "LOWER", own)
    place = inner.select(f"min(nullif({dialect.find}({listed} || ' ', ' ' || {own} || ' '), 0))")
    has_several = f"{dialect.find}({scope.value(p.Ref(node.attribute)).text}, ' ') > 0"
    return of_number(scope, f"CASE WHEN {has_several} THEN coalesce(({place}), 0) ELSE 0 END", "integer")


@emit_value.register
def _structure_count(node: p.StructureCount, scope: SqlScope) -> SqlValue:
    row, alias = SqlRow(scope.writer.new_name()), node.alias
    tests = one_of(row.name, alias.name_ids), "NOT " * (not alias.is_attribute) + row.is_attribute
    wanted = scope.writer.on_paths(row.id, node.paths, alias.namesakes)
    count = f'{row.sql_name}."count"' + f" - {row.repeated}" * node.counts_parents
    total = (
        f"SELECT sum({count}) FROM {scope.tables.structure}"
        f" {row.sql_name} WHERE {' AND '.join((*tests, wanted))}"
    )
    return of_number(scope, f"CAST(coalesce(({total}), 0) AS bigint)", "integer")


@emit_value.register
def _difference(node: p.Difference, scope: SqlScope) -> SqlValue:
    return of_number(
        scope, f"({scope.value(node.whole).number} - {scope.value(node.part).number})", "integer"
    )
