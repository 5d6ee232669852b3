"""A whole query resolved: which rows it makes, and how its columns, groups and order stand to them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from sgmlstore.dql.functions import function_named
from sgmlstore.dql.resolve.binder import NOT_A_CONDITION, Binder, bind_source
from sgmlstore.dql.resolve.variables import PathRef, StoreSchema, Variable
from sgmlstore.dql.syntax import nodes as s
from sgmlstore.dql.syntax.nodes import Mistake


@dataclass(eq=False)
class Bindings:
    """The variables that some columns bind for each FROM element, and the condition that they must pass."""

    frame: Variable
    variables: list[Variable]
    values: list[s.Node]
    where: s.Node | None


@dataclass(frozen=True)
class ColumnNumber(s.Node):
    """The value of a GROUP BY term, or of a UNION's column, counted from 0."""

    index: int


@dataclass(frozen=True)
class Aggregate(s.Node):
    function: str
    argument: int | None  # an index into `Query.arguments`; None for COUNT(*)
    separator: s.Node | None = None


@dataclass(eq=False)
class Argument:
    """What aggregates or a LIST see: the bindings with the argument as one more column, which is the last."""

    bindings: Bindings
    distinct: bool


@dataclass(frozen=True, eq=False)
class Query(s.Node):
    select: s.Select = field(compare=False)
    # Those of the columns or, if it groups, of GROUP BY. Without groups, an Aggregate is a LIST.
    bindings: Bindings
    columns: tuple[s.Node, ...]
    order_by: tuple[s.Ordering, ...]
    having: s.Node | None
    is_grouped: bool
    arguments: list[Argument]
    bare_steps: list[tuple[s.Step, Variable]]

    __eq__, __hash__ = object.__eq__, object.__hash__


def resolve(query: s.Node, schema: StoreSchema) -> s.Node:
    """A Query, or a Union of them."""
    if isinstance(query, s.Select):
        return _Resolver(query, schema).query()
    assert isinstance(query, s.Union)
    first = query.selects[0]
    order_by = [s.changed(each, value=_union_column(each.value, first)) for each in query.order_by]
    for select in query.selects[: query.distinct]:
        _check_comparable(select, "UNION")
    selects = tuple(resolve(select, schema) for select in query.selects)
    return s.changed(query, selects=selects, order_by=tuple(order_by))


def _union_column(node: s.Node, first: s.Select) -> s.Node:
    meant = _column_meant(node, first, alias_first=True)
    for place, column in enumerate(first.columns):
        last = column.value.steps[-1].name if isinstance(column.value, s.Path) else None
        if column.value is meant or (
            meant is node
            and (column.value == node or (isinstance(node, s.Path) and last and node.bare_name == last))
        ):
            _check_whole_columns([], [column.value])
            return ColumnNumber(place)
    raise Mistake("a UNION is sorted by a column of its first SELECT, or by a column's number", node)


def _is_finished_in_python(node: s.Node) -> bool:
    return isinstance(node, s.Call) and function_named(node.function).is_finished_in_python


def _check_comparable(select: s.Select, word: str) -> None:
    for column in select.columns:
        if isinstance(column.value, s.Call) and _is_finished_in_python(column.value):
            raise Mistake(f"{word} compares text, so it cannot go with {column.value.function}", column.value)


def _check_whole_columns(columns: Sequence[s.Node], others: Sequence[s.Node | None]) -> None:
    for node in s.walk(*(child for column in columns for child in s.children(column)), *others):
        if isinstance(node, s.Call) and (node.function == "LIST" or _is_finished_in_python(node)):
            raise Mistake(f"{node.function} stands only as a whole result column", node)


def _column_meant(node: s.Node, select: s.Select, alias_first: bool) -> s.Node:
    """A column's number or alias stands for the column."""
    if isinstance(node, s.Constant) and isinstance(node.value, int):
        if not 1 <= node.value <= len(select.columns):
            raise Mistake(f"there is no column {node.value}; the query has {len(select.columns)}", node)
        return select.columns[node.value - 1].value
    return _without_aliases(node, select, alias_first)


def _without_aliases(node: s.Node, select: s.Select, alias_first: bool = False) -> s.Node:
    if not isinstance(node, s.Path):
        is_closed = s.is_aggregate(node) or isinstance(node, s.Except)
        return node if is_closed else s.map_children(node, lambda child: _without_aliases(child, select))
    name = node.bare_name and node.bare_name.key.casefold()
    for column in (each for each in select.columns if each.alias and each.alias.key.casefold() == name):
        # After `LOWER(title) AS title`, only a whole term of ORDER BY means the column, as in SQL.
        if alias_first or s.is_aggregate(column.value) or node not in s.walk(column.value):
            return column.value
    return node


def _is_made_of(node: s.Node, columns: Sequence[s.Node]) -> bool:
    return node in columns or (
        not isinstance(node, PathRef | ColumnNumber | Aggregate)
        and all(_is_made_of(child, columns) for child in s.children(node))
    )


class _Resolver:
    def __init__(self, select: s.Select, schema: StoreSchema) -> None:
        self._select = select
        self._binder = bind_source(select.source, schema, resolve)
        self._arguments: list[Argument] = []
        self._written: list[tuple[s.Node, bool]] = []
        self._values: list[s.Node] = []

    def query(self) -> Query:
        select, binder = self._select, self._binder
        values = [column.value for column in select.columns]
        sorts = [_column_meant(each.value, select, alias_first=True) for each in select.order_by]
        groups = [_column_meant(each, select, alias_first=False) for each in select.group_by]
        having = select.having and _without_aliases(select.having, select)
        _check_whole_columns(values, [select.where, having, *groups, *sorts])
        if select.distinct:
            _check_comparable(select, "DISTINCT")
        for node in filter(s.is_aggregate, s.walk(*groups)):
            raise Mistake("an aggregate cannot stand in GROUP BY", node)
        calls = [
            node
            for node in s.walk(*values, *sorts, having)
            if s.is_aggregate(node) or s.is_call(node, "LIST")
        ]
        is_grouped = bool(groups or having or any(map(s.is_aggregate, calls)))

        self._values = [binder.column(value) for value in (groups if is_grouped else values)]
        bindings = self._bindings(binder, self._values)
        if select.where is not None:
            binder.check_negations(select.where, calls)
        if is_grouped:
            columns, sorts = [*map(self._of_a_group, values)], [*map(self._of_a_group, sorts)]
            having = having and self._test_of_a_group(having)
        else:
            columns = [self._aggregate(each) if s.is_call(each, "LIST") else each for each in self._values]
            bindings.values = [each for each in self._values if not s.is_call(each, "LIST")]
            sorts = [binder.fork().column(each) for each in sorts]
        order_by = tuple(
            s.changed(each, value=value) for each, value in zip(select.order_by, sorts, strict=True)
        )
        for ordering in order_by if select.distinct else ():
            if not _is_made_of(ordering.value, columns):
                raise Mistake("with DISTINCT, ORDER BY can use only what is selected", ordering)
        return Query(
            select, bindings, tuple(columns), order_by, having, is_grouped, self._arguments, binder.bare_steps
        )

    def _bindings(self, binder: Binder, values: list[s.Node]) -> Bindings:
        try:
            where = self._select.where and binder.condition(self._select.where)
        except Mistake as mistake:
            written = binder.schema.text[slice(*mistake.at or (0, 0))]
            if not any(each.alias and each.alias.written == written for each in self._select.columns):
                raise
            mistake.cause = f"{written} is a column's alias, which WHERE cannot see; write the column's path"
            raise
        return Bindings(binder.frame, [*binder.bound], values, where)

    def _of_a_group(self, node: s.Node) -> s.Node:
        if s.is_aggregate(node) or s.is_call(node, "LIST"):
            return self._aggregate(node)
        if s.is_constant(node):
            return node
        if (
            not any(map(s.is_aggregate, s.walk(node)))
            and (resolved := self._binder.fork().column(node)) in self._values
        ):
            return ColumnNumber(self._values.index(resolved), at=node.at)
        reads_row = isinstance(node, s.Call) and (
            node.function in ("SCORE", "META")
            or function_named(node.function).arguments[0] in ("element", "node")
        )
        if isinstance(node, s.Path) or reads_row:
            raise Mistake("this is neither grouped nor aggregated; add it to GROUP BY", node)
        if isinstance(node, s.Search) and node.is_for_words:
            raise Mistake(f"{node.operator} stands in WHERE, not in HAVING", node)
        if isinstance(node, s.Case):
            last = len(node.parts) - 1
            parts = (
                self._of_a_group(part) if place % 2 or place == last else self._test_of_a_group(part)
                for place, part in enumerate(node.parts)
            )
            return s.changed(node, parts=tuple(parts))
        is_logic = isinstance(node, s.And | s.Or | s.Not)
        return self._binder.with_subquery(
            s.map_children(node, self._test_of_a_group if is_logic else self._of_a_group)
        )

    def _test_of_a_group(self, node: s.Node) -> s.Node:
        if not isinstance(node, s.Condition | s.Path):
            raise Mistake(NOT_A_CONDITION, node)
        resolved = self._of_a_group(node)
        if isinstance(node, s.Path):
            return s.IsNull(resolved, negated=True, at=node.at)
        # A condition that is itself grouped by has become a value, 0 or 1.
        return s.Comparison(resolved, "=", s.Constant(1)) if isinstance(resolved, ColumnNumber) else resolved

    def _aggregate(self, call: s.Node) -> Aggregate:
        assert isinstance(call, s.Call)
        if not call.arguments:
            return Aggregate(call.function, None, at=call.at)
        value, *separator = call.arguments
        for node in filter(s.is_aggregate, s.walk(value)):
            raise Mistake("one aggregate cannot stand inside another", node)
        if (value, call.distinct) not in self._written:
            self._written.append((value, call.distinct))
            binder = self._binder.fork("aggregate")
            earlier = [each for each in self._values if not s.is_call(each, "LIST")]
            self._arguments.append(
                Argument(self._bindings(binder, [*earlier, binder.column(value)]), call.distinct)
            )
        index = self._written.index((value, call.distinct))
        return Aggregate(call.function, index, separator[0] if separator else None, at=call.at)
