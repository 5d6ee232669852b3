"""A whole SELECT or UNION as SQL: DISTINCT, ORDER BY and LIMIT, and a query inside IN."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sgmlstore.dql.emit.fragments import NUMERIC, SqlValue, View, either
from sgmlstore.dql.emit.groups import groups_layer
from sgmlstore.dql.emit.layers import Layer, Subquery, distinct, rows_layer
from sgmlstore.dql.emit.scope import SqlScope, SqlWriter, emit_condition, emit_value
from sgmlstore.dql.emit.values import call, common_kind
from sgmlstore.dql.operands.run import NO_LIMIT
from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.rewriting import wanted_rows
from sgmlstore.dql.resolve.query import ColumnNumber
from sgmlstore.dql.syntax import nodes as s

# Ids stay below this, so a SELECT's number and an id fit in one key.
_PER_SELECT = 2**52


@dataclass(frozen=True)
class SqlQuery:
    columns: Sequence[SqlValue]
    select: Callable[..., str]  # writes it with these columns


def emit_query(writer: SqlWriter, plan: s.Node, is_ordered: bool = True) -> SqlQuery:
    """Without `is_ordered`, the rows' order only matters if LIMIT or OFFSET cuts them."""
    assert isinstance(plan, p.Select | s.Union)
    if isinstance(plan, p.Select):
        layer = _select_layer(writer, plan)
        columns, sorted_by = layer.values[: len(plan.columns)], layer.values[len(plan.columns) :]
    else:
        layer = _union_layer(writer, plan)
        columns = layer.values
        sorted_by = [
            columns[each.value.index] for each in plan.order_by if isinstance(each.value, ColumnNumber)
        ]
    is_cut = plan.limit is not None or plan.offset is not None
    ending = ""
    if is_ordered or is_cut:
        keys = [
            key
            for value, each in zip(sorted_by, plan.order_by, strict=True)
            for key in _sort_keys(writer, value, each)
        ]
        keys += [*filter(None, [layer.document]), *layer.order] if layer.order else []
        ending = f" ORDER BY {', '.join(keys)}" if keys else ""
    if is_cut:
        ending += f" LIMIT {writer.bind(lambda run: run.count(plan.limit, NO_LIMIT), 'integer')}"
        ending += (
            f" OFFSET {writer.bind(lambda run: run.count(plan.offset, 0), 'integer')}" if plan.offset else ""
        )
    return SqlQuery(columns, lambda *columns: layer.select(*columns) + ending)


def _select_layer(writer: SqlWriter, select: p.Select) -> Layer:
    nodes = [*select.columns, *(each.value for each in select.order_by)]
    if isinstance(select.source, p.Groups):
        layer = groups_layer(SqlScope(writer), select, nodes)
    else:
        outer_limit, writer.limit = writer.limit, writer.bind(lambda run: wanted_rows(run, select), "integer")
        depends_on_more = bool(select.order_by) or any(isinstance(each, p.Collect) for each in nodes)
        layer = rows_layer(SqlScope(writer), select.source, nodes, depends_on_more)
        writer.limit = outer_limit
    if not select.distinct:
        return layer
    layer = distinct(writer, layer, len(select.columns))
    return Layer([_as_text(value) for value in layer.values], layer.order, layer.select)


def _as_text(value: SqlValue) -> SqlValue:
    """Equal texts have become one, so it is no longer one element."""
    return SqlValue(value.kind, value.__getitem__, about=value.about)


def _union_layer(writer: SqlWriter, union: s.Union) -> Layer:
    layers = [_select_layer(writer, each) for each in s.children(union) if isinstance(each, p.Select)]
    if union.distinct:
        first = _end_to_end(writer, layers[: union.distinct], union)
        first = distinct(writer, first, len(first.values))
        layers[: union.distinct] = [Layer([*map(_as_text, first.values)], first.order, first.select)]
    return layers[0] if len(layers) == 1 else _end_to_end(writer, layers, union)


def _end_to_end(writer: SqlWriter, layers: Sequence[Layer], union: s.Node) -> Layer:
    table = Subquery(writer)

    def column(values: Sequence[SqlValue]) -> SqlValue:
        first = values[0]
        if any(_finishing(value) != _finishing(first) for value in values):
            raise s.Mistake(
                "a column of a UNION that uses LIST, MARKUP or the like must use it alike in each SELECT",
                union,
            )
        are_elements = all(
            value.alias and not value.alias.is_attribute and not value.about for value in values
        )
        about = first.about if _finishing(first) else "elements" if are_elements else None

        def write(view: View) -> str:
            return table.column(*(value[view] for value in values))

        return SqlValue(common_kind(values), write, about=about)

    def place(number: int, layer: Layer) -> str:
        key = (
            layer.order[0] if len(layer.order) == 1 and not writer.dialect.abilities.is_distributed else None
        )
        numbered = f"row_number() OVER (ORDER BY {', '.join(layer.order)})" if layer.order else "0"
        return f"{number * _PER_SELECT} + {key if key and 'min(' not in key else numbered}"

    order = table.column(*(place(number, layer) for number, layer in enumerate(layers)))

    def select(*columns: str) -> str:
        rows = writer.dialect.union_all([layer.select(*table.columns(at)) for at, layer in enumerate(layers)])
        return f"SELECT {', '.join(columns)} FROM ({rows}) {table.name}"

    return Layer([*map(column, zip(*(layer.values for layer in layers), strict=True))], [order], select)


def _finishing(value: SqlValue) -> object:
    if isinstance(value.about, s.Call):
        return value.about.function, [
            each if s.is_constant(each) else type(each) for each in value.about.arguments
        ]
    return value.kind == "list" and ("list", value.about in NUMERIC)


@emit_value.register
def _index_order(node: p.IndexOrder, scope: SqlScope) -> SqlValue:
    return scope.value(p.Ref(node.alias))


def _sort_keys(writer: SqlWriter, value: SqlValue, ordering: s.Ordering) -> list[str]:
    dialect, direction = writer.dialect, " DESC" * ordering.descending
    exact = [value["exact"]] if value.may_be_numeral else []
    if isinstance(ordering.value, p.IndexOrder):
        # As the value index has them, so that LIMIT stops early.
        keys = [value.number, *exact] if ordering.value.column == "number" else [value.number, value["short"]]
        return [
            key + direction
            for key in keys[ordering.value.column == "value" and dialect.abilities.has_covering_index :]
        ]
    if value.kind in NUMERIC or (value.alias and value.alias.has_only_numbers):
        keys = [value.number, *exact]
    elif value.alias and not value.alias.has_numbers:
        keys = [dialect.by_code_point(value.text)]
    else:
        keys = [
            *dialect.sort_keys(value.number, value.text, ordering.descending != ordering.nulls_first),
            *exact,
        ]
    return [f"{key}{direction} NULLS {'FIRST' if ordering.nulls_first else 'LAST'}" for key in keys]


@emit_condition.register
def _in_query(node: s.InQuery, scope: SqlScope) -> str:
    writer, dialect, value = scope.writer, scope.dialect, scope.value(node.subject)
    query = emit_query(writer, node.query, is_ordered=False)
    [returned] = query.columns
    if _finishing(returned):
        raise s.Mistake("a query inside IN selects a text or a number", node)
    view: View = "number" if value.kind in NUMERIC or returned.kind in NUMERIC else "text"
    has_case = view == "text" and returned.may_be_caseless
    table = writer.common_table(
        query.select(
            f"{returned[view]} AS value", *([f"{returned['caseless']} AS caseless"] if has_case else [])
        )
    )

    def among(own: str, other: str = "value", test: str = "") -> str:
        return dialect.is_returned(own, f"SELECT {other} FROM {table} WHERE value IS NOT NULL{test}")

    tests = [among(value[view])]
    lowered = call(scope, "LOWER", value.text), call(scope, "LOWER", "value")
    if view == "text" and value.may_be_caseless:
        tests.append(f"({value['caseless']} = 1 AND {among(*lowered)})")
    if has_case:
        tests.append(among(*lowered, " AND caseless = 1"))
    return f"({value[view]} IS NOT NULL AND NOT ({either(tests)}))" if node.negated else either(tests)
