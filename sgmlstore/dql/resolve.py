"""A whole SELECT resolved: which rows it makes, and how its columns, groups and order stand to them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sgmlstore.dql import syntax as s
from sgmlstore.dql.binding import NOT_A_CONDITION, Binder, Catalog
from sgmlstore.dql.syntax import Mistake
from sgmlstore.dql.variables import Ref, Variable, references

FINISHED_IN_PYTHON = ("MARKUP", "SNIPPET")
_OF_AN_ELEMENT = ("MARKUP", "SNIPPET", "ID", "PATH", "NAME", "DOCUMENT")


@dataclass(eq=False)
class Rows:
    """The rows that some values make of a FROM element, and the condition that they must pass."""

    frame: Variable
    variables: list[Variable]
    values: list[s.Node]
    where: s.Node | None
    # A row is dropped if all of these are missing.
    one_of: list[Variable] = field(default_factory=list)
    # Values that add no rows, as those of ORDER BY.
    asides: list[s.Node] = field(default_factory=list)
    # A part of `where` that is known to be the best to start from.
    leading: s.Node | None = None


@dataclass(frozen=True)
class Grouped(s.Node):
    index: int


@dataclass(frozen=True)
class Aggregated(s.Node):
    function: str
    argument: int | None  # an index into `Grouping.arguments`; None for COUNT(*)
    separator: s.Node | None = None


@dataclass(eq=False)
class Argument:
    """What aggregates see: the groups' values and then the argument's, as rows of their own."""

    rows: Rows
    distinct: bool
    # The argument as seen from the groups' own rows, without WHERE's say in it.
    aside: s.Node
    functions: set[str] = field(default_factory=set)


@dataclass(eq=False)
class Grouping:
    arguments: list[Argument] = field(default_factory=list)
    counts_rows: bool = False
    having: s.Node | None = None


@dataclass(eq=False)
class Query:
    select: s.Select
    rows: Rows
    columns: list[s.Node]
    order_by: list[s.Ordering]
    grouping: Grouping | None = None


def resolve(select: s.Select, catalog: Catalog, keep_empty: bool = False) -> Query:
    values = [column.value for column in select.columns]
    order_by = [
        replace(each, value=_column_meant(each.value, select, alias_first=True)) for each in select.order_by
    ]
    _check_calls(select, values, order_by)
    everything = [*values, *(each.value for each in order_by)]
    if (
        select.group_by
        or select.having
        or any(s.is_aggregate(n) for each in everything for n in s.walk(each))
    ):
        query = _Grouper(select, catalog).query(values, order_by)
    else:
        binder, rows = _rows(select, catalog, values)
        if not keep_empty:
            rows.one_of = list(
                dict.fromkeys(ref.variable for value in rows.values for ref in references(value))
            )
        order_by = [replace(each, value=binder.aside(each.value)) for each in order_by]
        rows.asides = [each.value for each in order_by]
        query = Query(select, rows, rows.values, order_by)
    for ordering in query.order_by if select.distinct else ():
        if not _is_made_of(ordering.value, query.columns):
            raise Mistake("with DISTINCT, ORDER BY can use only what is selected", ordering)
    return query


def _rows(select: s.Select, catalog: Catalog, values: Sequence[s.Node]) -> tuple[Binder, Rows]:
    binder = Binder(catalog, catalog.frame_for(select.source), select.source.alias)
    resolved = [binder.column(value) for value in values]
    where = None if select.where is None else binder.condition(select.where)
    return binder, Rows(binder.frame, list(binder.bound), resolved, where)


def _is_made_of(node: s.Node, columns: Sequence[s.Node]) -> bool:
    if node in columns:
        return True
    return not isinstance(node, Ref | Grouped | Aggregated) and all(
        _is_made_of(c, columns) for c in s.children(node)
    )


def _column_meant(node: s.Node, select: s.Select, alias_first: bool) -> s.Node:
    """A column's number or alias stands for the column."""
    if isinstance(node, s.Constant) and isinstance(node.value, int):
        if not 1 <= node.value <= len(select.columns):
            raise Mistake(f"there is no column {node.value}; the query has {len(select.columns)}", node)
        return select.columns[node.value - 1].value
    return _without_aliases(node, select, alias_first)


def _without_aliases(node: s.Node, select: s.Select, alias_first: bool = False) -> s.Node:
    if not isinstance(node, s.Path):
        return node if s.is_aggregate(node) else s.map_children(node, lambda c: _without_aliases(c, select))
    name = node.bare_name and node.bare_name.key.casefold()
    for column in (each for each in select.columns if each.alias and each.alias.key.casefold() == name):
        # After `LOWER(title) AS title`, only a whole term of ORDER BY means the column, as in SQL.
        if alias_first or s.is_aggregate(column.value) or node not in s.walk(column.value):
            return column.value
    return node


def _check_calls(select: s.Select, values: Sequence[s.Node], order_by: Sequence[s.Ordering]) -> None:
    inner = [child for value in values for child in s.children(value)]
    others = [select.where, select.having, *select.group_by, *(each.value for each in order_by)]
    for node in (n for each in (*inner, *others) if each is not None for n in s.walk(each)):
        if isinstance(node, s.Call) and node.function in FINISHED_IN_PYTHON:
            raise Mistake(f"{node.function} stands only as a whole result column", node)
    for node in s.walk(select):
        if isinstance(node, s.Call) and node.function in _OF_AN_ELEMENT:
            if not isinstance(node.arguments[0], s.Path):
                raise Mistake(f"{node.function} takes an element", node.arguments[0])
            if select.distinct and node.function in FINISHED_IN_PYTHON:
                raise Mistake(f"DISTINCT compares text, so it cannot go with {node.function}", node)
    for bound in (select.limit, select.offset):
        if bound is not None and not s.is_constant(bound):
            raise Mistake("LIMIT and OFFSET take a number or a parameter", bound)


class _Grouper:
    """Resolves a query that groups. Each aggregate's argument makes rows of its own."""

    def __init__(self, select: s.Select, catalog: Catalog) -> None:
        self._select, self._catalog = select, catalog
        self._groups = [_column_meant(each, select, alias_first=False) for each in select.group_by]
        for node in (n for each in self._groups for n in s.walk(each) if s.is_aggregate(n)):
            raise Mistake("an aggregate cannot stand in GROUP BY", node)
        self._binder, self._base = _rows(select, catalog, self._groups)
        self._grouping = Grouping()
        self._written: list[tuple[s.Node, bool]] = []

    def query(self, values: Sequence[s.Node], order_by: Sequence[s.Ordering]) -> Query:
        columns = [self._of_a_group(value) for value in values]
        ordered = [replace(each, value=self._of_a_group(each.value)) for each in order_by]
        if self._select.having is not None:
            self._grouping.having = self._test_of_a_group(_without_aliases(self._select.having, self._select))
        return Query(self._select, self._base, columns, ordered, self._grouping)

    def _of_a_group(self, node: s.Node) -> s.Node:
        if isinstance(node, s.Call) and s.is_aggregate(node):
            return self._aggregated(node)
        if s.is_constant(node):
            return node
        if not any(map(s.is_aggregate, s.walk(node))):
            resolved = self._binder.aside(node)
            if resolved in self._base.values:
                return Grouped(self._base.values.index(resolved), at=node.at)
        if isinstance(node, s.Path) or (
            isinstance(node, s.Call) and node.function in (*_OF_AN_ELEMENT, "SCORE")
        ):
            raise Mistake("this is neither grouped nor aggregated; add it to GROUP BY", node)
        if isinstance(node, s.Case):
            conditions = tuple(map(self._test_of_a_group, node.conditions))
            return replace(node, conditions=conditions, results=tuple(map(self._of_a_group, node.results)))
        is_logic = isinstance(node, s.And | s.Or | s.Not)
        return s.map_children(node, self._test_of_a_group if is_logic else self._of_a_group)

    def _test_of_a_group(self, node: s.Node) -> s.Node:
        if not isinstance(node, s.Condition | s.Path):
            raise Mistake(NOT_A_CONDITION, node)
        resolved = self._of_a_group(node)
        if isinstance(node, s.Path):
            return s.IsNull(resolved, negated=True, at=node.at)
        # A condition that is itself grouped by has become a value, 0 or 1.
        return s.Comparison(resolved, "=", s.Constant(1)) if isinstance(resolved, Grouped) else resolved

    def _aggregated(self, call: s.Call) -> Aggregated:
        if not call.arguments:
            self._grouping.counts_rows = True
            return Aggregated(call.function, None, at=call.at)
        value, *separator = call.arguments
        for node in filter(s.is_aggregate, s.walk(value)):
            raise Mistake("one aggregate cannot stand inside another", node)
        if separator and not s.is_constant(separator[0]):
            raise Mistake("the separator is a string or a parameter", separator[0])
        if (value, call.distinct) not in self._written:
            self._written.append((value, call.distinct))
            _, rows = _rows(self._select, self._catalog, [*self._groups, value])
            self._grouping.arguments.append(Argument(rows, call.distinct, self._binder.aside(value)))
        index = self._written.index((value, call.distinct))
        self._grouping.arguments[index].functions.add(call.function)
        return Aggregated(call.function, index, separator[0] if separator else None, at=call.at)
