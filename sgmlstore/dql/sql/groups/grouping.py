"""GROUP BY and aggregates.

The groups' own rows and the rows of each aggregate's argument are laid end to end, each in columns of its
own, and grouped once. So no aggregate multiplies another. Where it can, an own row gives its share of an
aggregate instead.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar

from sqlalchemy import BigInteger, Double, Label, Select, Text, case, cast, func, select

from sgmlstore.dql import syntax as s
from sgmlstore.dql.resolve import Aggregated, Argument, Grouped, Query, Rows
from sgmlstore.dql.sql import conditions, rows, statement, values
from sgmlstore.dql.sql.backend import NULL, ONE, ZERO, Sql, sql
from sgmlstore.dql.sql.build import Build
from sgmlstore.dql.sql.groups.arguments import comes_once, is_read_from_own_rows
from sgmlstore.dql.sql.joins import Joins
from sgmlstore.dql.sql.words import scoring
from sgmlstore.dql.variables import Ref, needed_by, references

N = TypeVar("N", bound=s.Node)
_TYPES: dict[str, Any] = {"t": Text, "n": Double, "i": BigInteger}


class Groups:
    """In the laid-out rows, a column's name ends in its type: t for text, n for number, i for integer."""

    def __init__(self, build: Build, query: Query) -> None:
        assert query.grouping is not None
        self.joins = Joins(build)
        self._build, self._grouping = build, query.grouping
        self._count = len(query.rows.values)
        self._kinds: dict[str, values.Kind] = {}
        self._keys: list[str] = []
        self._ties: list[str] = []
        # Counts that the structure table has ready, by the column that would be counted.
        self._ready: dict[str, Sql] = {}
        self._parts: list[tuple[statement.Chooser, dict[str, Sql]]] = []
        named = {f"a{place}": argument for place, argument in enumerate(self._grouping.arguments)}
        self._shares = {
            name: each
            for name, each in named.items()
            if self._count and is_read_from_own_rows(each, query.rows)
        }
        if self._count or self._grouping.counts_rows:
            self._add_own_rows(query.rows)
        for name, argument in named.items():
            if name not in self._shares:
                self._add_argument(name, argument)
        self._having = [sql("count(own_i) > 0")] if self._count and len(self._parts) > 1 else []
        if self._grouping.having is not None:
            self._having.append(conditions.condition_sql(self.joins, self.known([self._grouping.having])[0]))

    def _source(self, given: Rows) -> tuple[rows.RowJoins, dict[str, Sql]]:
        source = rows.RowJoins(self._build, given, scored=scoring.score_in(given.values))
        columns: dict[str, Sql] = {}
        for place, node in enumerate(given.values[: self._count]):
            value = values.value_of(source.joins, node)
            self._kinds[f"g{place}"] = value.kind
            columns |= _views(f"g{place}", value, text=True, number=value.kind != "text")
        # An element's number follows from its text, and one key sorts faster than two.
        implied = {f"g{place}_n" for place, node in enumerate(given.values) if isinstance(node, Ref)}
        self._keys = sorted(columns.keys() - implied)
        return source, columns

    def _add_own_rows(self, given: Rows) -> None:
        source, columns = self._source(given)
        if source.offer_value_index():
            self._keys = sorted(columns)  # the number before the text, as in that index
        for name, argument in self._shares.items():
            source.join_if_single(argument.aside)
            columns |= self._argument_views(name, argument, values.value_of(source.joins, argument.aside))
            if "COUNT" in argument.functions:
                columns[f"{name}_c_i"] = values.count_of(source.joins, argument.aside)
        ties = source.order.keys() if self._count else []
        identity = source.finish()
        if not self._count and (ready := self._ready_count(source)) is not None:
            self._ready["own_i"] = ready
            return
        chosen: statement.Chooser = source.joins.select
        parts = list(columns.values())
        if identity is not None:
            chosen, (parts, ties) = statement.merged(self._build, chosen, identity, [parts, ties])
        if ties and not source.order.has_one_line:
            # The least of each key need not come from one row, so the rows are numbered.
            ties = [self._build.backend.rank(ties)]
        self._ties = [f"o{place}_i" for place in range(len(ties))]
        named = dict(zip([*columns, *self._ties], [*parts, *ties], strict=True))
        self._parts.append((chosen, {**named, "own_i": ONE}))

    def _argument_views(self, name: str, argument: Argument, value: values.Value) -> dict[str, Sql]:
        self._kinds[name], functions = value.kind, argument.functions
        wants_text = argument.distinct or not functions.isdisjoint({"MIN", "MAX", "STRING_AGG"})
        return _views(name, value, text=wants_text, number=not functions <= {"COUNT", "STRING_AGG"})

    def _add_argument(self, name: str, argument: Argument) -> None:
        node, functions = argument.rows.values[-1], argument.functions
        ends = list(dict.fromkeys(ref.variable for ref in references(node)))
        argument.rows.one_of = ends if isinstance(node, Ref) else []
        source, columns = self._source(argument.rows)
        joins, groups = source.joins, list(columns.values())
        value = values.value_of(joins, node)
        columns |= self._argument_views(name, argument, value)
        if "COUNT" in functions:
            columns[f"{name}_c_i"] = ONE if isinstance(node, Ref) else case((value.native.is_not(None), ONE))
        order = source.order.keys() if "STRING_AGG" in functions else []
        each_once = [fact for end in ends for fact in values.facts_of(joins, Ref(end), "id", "name")]
        # As with COALESCE(price, 0), a row that has none of the argument's elements can still give a value.
        counts_missing = bool(ends) and (isinstance(node, s.Condition) or needed_by(node).isdisjoint(ends))
        row_keys = source.order.keys() if counts_missing else []
        identity = source.finish()
        if counts_missing:
            is_missing = func.coalesce(*each_once[::2], NULL).is_(None)
            each_once += [case((is_missing, key)) for key in identity or row_keys]
        only_counts = functions == {"COUNT"} and isinstance(node, Ref) and not argument.distinct
        if only_counts and not self._count and (ready := self._ready_count(source)) is not None:
            self._ready[f"{name}_c_i"] = ready
            return
        if argument.distinct:
            identity = [*groups, columns[next(key for key in columns if key.startswith(f"{name}_"))]]
        elif ends and (
            (self._count and not comes_once(argument.rows))
            or identity is not None
            or not all(end.is_inside for end in ends)
            or _is_beside(node)
        ):
            identity = [*source.order.shard(), *groups, *each_once]
        chosen: statement.Chooser = joins.select
        parts = list(columns.values())
        if order:
            parts.append(self._build.backend.rank(order))
        if identity is not None:
            chosen, (parts,) = statement.merged(self._build, chosen, identity, [parts])
        self._parts.append((chosen, dict(zip([*columns, f"{name}_order_i"], parts, strict=False))))

    def _ready_count(self, source: rows.RowJoins) -> Sql | None:
        # Citus takes no subquery beside an aggregate.
        is_alone = len(self._grouping.arguments) + self._grouping.counts_rows == 1
        return source.count_from_structure() if is_alone or not self._build.backend.is_distributed else None

    def known(self, nodes: Sequence[N]) -> list[N]:
        """The nodes, with values in place of their groups and aggregates."""

        def replaced(node: Any) -> Any:
            if isinstance(node, Grouped):
                return values.Known(self._value(f"g{node.index}"))
            if isinstance(node, Aggregated):
                return values.Known(self._aggregate(node))
            return s.map_children(node, replaced)

        return [replaced(node) for node in nodes]

    def _value(self, name: str) -> values.Value:
        kind = self._kinds[name]
        if kind in values.NUMERIC:
            return values.of_number(self.joins, sql(f"{name}_{'i' if kind == 'integer' else 'n'}"), kind)
        if kind == "text":
            return values.of_text(self.joins, sql(f"{name}_t"))
        number = sql(f"{name}_n")
        is_implied = f"{name}_t" in self._keys and f"{name}_n" not in self._keys
        return values.Value(
            kind, lambda: sql(f"{name}_t"), lambda: func.min(number) if is_implied else number
        )

    def _aggregate(self, call: Aggregated) -> values.Value:
        joins, name, function = self.joins, f"a{call.argument}", call.function
        if function == "COUNT":
            column = "own_i" if call.argument is None else f"{name}_c_i"
            is_summed = name in self._shares
            count = (
                cast(func.coalesce(func.sum(sql(column)), ZERO), BigInteger)
                if is_summed
                else func.count(sql(column))
            )
            return values.of_number(joins, self._ready.get(column, count), "integer")
        kind = self._kinds[name]
        number = sql(f"{name}_{'i' if kind == 'integer' else 'n'}")
        if function in ("SUM", "AVG"):
            # PostgreSQL's own average also sums the squares, which overflow far sooner.
            total, call_on = func.sum(cast(number, Double)), self._build.backend.function
            result = (
                call_on("finite", total)
                if function == "SUM"
                else call_on("divide", total, func.count(number))
            )
            return values.of_number(joins, result)
        text = self._value(name).text
        if function == "STRING_AGG":
            separator = sql("','") if call.separator is None else values.constant(joins, call.separator).text
            return values.of_text(
                joins, self._build.backend.joined_group(text, separator, [sql(f"{name}_order_i")])
            )
        pick = func.min if function == "MIN" else func.max
        if kind in values.NUMERIC:
            return values.of_number(joins, pick(number), kind)
        # Numbers come before other text: the least is a number if any is, the greatest only if all are.
        other_text = pick(self._build.backend.by_code_point(case((number.is_(None), text))))
        picked = pick(number) if function == "MIN" else case((other_text.is_(None), pick(number)))
        spelt = func.coalesce(values.of_number(joins, picked).text, other_text)
        return values.Value("any", lambda: spelt, lambda: picked)

    def order(self) -> list[Sql]:
        return [func.min(sql(name)) for name in self._ties]

    def select(self, *columns: Sql) -> Select[Any]:
        if not self._parts:
            return select(*columns).where(*self._having)
        names = list(dict.fromkeys(name for _, named in self._parts for name in named))
        laid_out = [
            chosen(*(named.get(name, cast(NULL, _TYPES[name[-1]])).label(name) for name in names))
            for chosen, named in self._parts
        ]
        table = self._build.backend.union(laid_out)
        if orders := [sql(name) for name in names if name.endswith("_order_i")]:
            # SQLite joins a group's texts in the order in which they come.
            table = select(sql("*")).select_from(table.subquery(self._build.alias())).order_by(*orders)
            table = table.limit(sql(2**62)).offset(ZERO)
        if not self._keys:
            # Only an aggregate among the columns makes all rows one group, and theirs may be ready or unused.
            first, *rest = columns
            assert isinstance(first, Label)
            columns = case((func.count() >= ZERO, first.element)).label(first.name), *rest
        grouped = (
            select(*columns).select_from(table.subquery(self._build.alias())).group_by(*map(sql, self._keys))
        )
        return grouped.having(*self._having)


def _views(name: str, value: values.Value, text: bool, number: bool) -> dict[str, Sql]:
    if value.kind in values.NUMERIC:
        return {f"{name}_{'i' if value.kind == 'integer' else 'n'}": value.number}
    return ({f"{name}_t": value.text} if text else {}) | ({f"{name}_n": value.number} if number else {})


def _is_beside(node: s.Node) -> bool:
    """NEXT and PREVIOUS can find one element from many."""
    return any(step.axis in ("next", "previous") for ref in references(node) for step in ref.steps)
