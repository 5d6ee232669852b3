"""GROUP BY and aggregates. The parts are laid end to end, each in columns of its own, and grouped once."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from sgmlstore.dql.emit.fragments import NUMERIC, SqlType, SqlValue, View, first_of
from sgmlstore.dql.emit.layers import TYPES, Layer, Subquery, compared, distinct, merged, ranked, rows_layer
from sgmlstore.dql.emit.scope import SqlScope, emit_value
from sgmlstore.dql.emit.values import call, constant, of_either, of_number, of_text
from sgmlstore.dql.functions.arithmetic import INEXACT
from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.analysis import other_tests
from sgmlstore.dql.plan.rewriting import counts_by_element, names_of
from sgmlstore.dql.resolve.query import Aggregate, ColumnNumber
from sgmlstore.dql.syntax import nodes as s

_ONE = p.Literal(1)


def groups_layer(scope: SqlScope, select: p.Select, nodes: Sequence[s.Node]) -> Layer:
    assert isinstance(select.source, p.Groups)
    parts = select.source.parts
    found = [each for each in s.walk(*nodes, select.having) if isinstance(each, Aggregate | ColumnNumber)]
    groups = _Groups(scope, parts, [each for each in found if isinstance(each, Aggregate)])
    outer, inner = scope.inner(), Subquery(scope.writer)
    for node in found:
        value = groups.key(node.index) if isinstance(node, ColumnNumber) else groups.aggregate(node)
        outer.known[node] = value.through(inner.column)
    values = [outer.value(node) for node in nodes]
    order = (
        [inner.column(groups.first_row())]
        if groups.has_keys and not groups.is_sorted_by(select.order_by)
        else []
    )
    having = outer.condition(select.having) if select.having else ""

    def write(*columns: str) -> str:
        # Only an aggregate among the columns makes all rows one group.
        grouped = parts and groups.select(*inner.columns(), *["count(*)"] * (not groups.has_keys))
        return (
            f"SELECT {', '.join(columns)}"
            + (f" FROM ({grouped}) {inner.name}" if grouped else "")
            + f" WHERE {having}" * bool(having)
        )

    return Layer(values, order, write)


@emit_value.register
def _collect(node: p.Collect, scope: SqlScope) -> SqlValue:
    aggregate = Aggregate(node.function, node.part.inputs[0].argument)
    groups = _Groups(scope, [node.part], [aggregate])
    return groups.aggregate(aggregate).through(lambda sql: f"({groups.select(sql)})")


@emit_value.register
def _literal(node: p.Literal, scope: SqlScope) -> SqlValue:
    return of_number(scope, str(node.number), "integer")


def _is_read_in_order(parts: Sequence[p.Part]) -> bool:
    """Whether the rows are one range of the primary key, which gives them in document order."""
    part, joins = parts[0], parts[0].rows.block.joins
    if len(parts) != 1 or len(joins) != 1:
        return False
    [join] = joins
    return (
        isinstance(join.access, p.Children | p.Descendants)
        and len(join.alias.name_ids) == 1
        and part.rows.order == (p.FirstId((join.alias,)),)
        and not (other_tests(join) or part.rows.block.tests)
        and not (part.rows.identity or part.once or part.ignores_repeats)
    )


class _Groups:
    def __init__(self, scope: SqlScope, parts: Sequence[p.Part], calls: Sequence[Aggregate]) -> None:
        self._scope, self._dialect, self._parts, self._calls = scope, scope.dialect, parts, calls
        self._count = len(parts[0].keys) if parts else 0
        self.has_keys = self._count > 0
        self._table = Subquery(scope.writer)
        self._orders: list[str] = []
        # A layer's values are the keys, then the weight, and then a value or a count for each input.
        self._layers = [self._layer(part) for part in parts]
        keys = zip(
            *(
                [sql for value in layer.values[: self._count] for sql in compared(value)]
                for layer in self._layers
            ),
            strict=True,
        )
        self._keys = {each: self._table.column(*each) for each in keys}

    def _layer(self, part: p.Part) -> Layer:
        writer, scope, count = self._scope.writer, self._scope.inner(), len(part.keys)
        given = [each.count or each.value or _ONE for each in part.inputs]
        once = [*(p.FirstId((alias,)) for alias in part.once), *names_of(part.once)]
        layer = ranked(writer, rows_layer(scope, part.rows, [*part.keys, part.weight or _ONE, *given, *once]))
        keys = [sql for value in layer.values[:count] for sql in compared(value)]
        if part.is_presorted:
            return self._counted_in_order(layer)
        if once:
            ids = [value.number for value in layer.values[-len(once) :]]
            # As with COALESCE(price, 0), a row that has none of the elements still gives its value.
            if not counts_by_element(part):
                ids.append(f"CASE WHEN {first_of(*ids[: len(part.once)])} IS NULL THEN {layer.order[0]} END")
            layer = merged(writer, layer, [*keys, *ids], by_document=True)
        if (
            not part.is_own
            and part.inputs[0].distinct
            and not self._functions(part.inputs[0]) <= {"COUNT", "MIN", "MAX"}
        ):
            layer = distinct(writer, layer, count + 2)
        return layer

    def _functions(self, given: p.Input) -> set[str]:
        return {each.function for each in self._calls if each.argument == given.argument}

    def _counted_in_order(self, layer: Layer) -> Layer:
        key, scope = layer.values[0 if self.has_keys else 1], self._scope
        short = SqlValue("stored", lambda view: key["short" if view == "text" else view], key.alias)

        def select(*columns: str) -> str:
            return f"{layer.select(*columns)} GROUP BY {key.number}, {key['short']}"

        count = of_number(scope, "count(*)", "integer")
        values = [short, count] if self.has_keys else [count, short]
        return Layer(values, [f"min({each})" for each in layer.order], select)

    def _column(self, kind: SqlType, sql: Callable[[p.Part, Layer], str | None]) -> str:
        """A column that only some parts have."""
        found = (sql(part, layer) for part, layer in zip(self._parts, self._layers, strict=True))
        return self._table.column(*(each or self._dialect.null(kind) for each in found))

    def key(self, index: int) -> SqlValue:
        def write(view: View) -> str:
            in_each = tuple(layer.values[index][view] for layer in self._layers)
            return self._keys.get(in_each) or f"min({self._table.column(*in_each)})"

        first = self._layers[0].values[index]
        return SqlValue(first.kind, write, first.alias, "grouped")

    def is_sorted_by(self, order_by: Sequence[s.Ordering]) -> bool:
        """Whether ORDER BY leaves no ties between groups. Different texts tie if they are the same number."""
        sorted_by = {each.value.index for each in order_by if isinstance(each.value, ColumnNumber)}
        keys = self._layers[0].values[: self._count]
        return len(sorted_by) == len(keys) and not any(key.may_be_numeral for key in keys)

    def first_row(self) -> str:
        return f"min({self._column('integer', lambda part, layer: layer.order[0] if part.is_own else None)})"

    def _own_rows(self) -> str:
        weights = self._column(
            "integer", lambda part, layer: layer.values[self._count].number if part.is_own else None
        )
        if any(part.weight or part.is_presorted for part in self._parts):
            return f"CAST(sum({weights}) AS bigint)"
        return "count(*)" if len(self._parts) == 1 else f"count({weights})"

    def aggregate(self, node: Aggregate) -> SqlValue:
        scope, dialect, function = self._scope, self._dialect, node.function
        if node.argument is None:
            return of_number(scope, self._own_rows(), "integer")
        part, given = next(
            (e, each) for e in self._parts for each in e.inputs if each.argument == node.argument
        )
        layer = self._layers[[each is part for each in self._parts].index(True)]
        inner = layer.values[self._count + 1 + part.inputs.index(given)]

        def column(view: View) -> str:
            return self._column(
                TYPES.get(view, "integer"), lambda each, _: inner[view] if each is part else None
            )

        value = SqlValue(inner.kind, column, inner.alias)
        if function == "COUNT":
            if given.count is not None:
                return of_number(scope, f"CAST(coalesce(sum({value.number}), 0) AS bigint)", "integer")
            counted = (
                f"DISTINCT {value.native}" if given.distinct else value["id"] if value.alias else value.native
            )
            return of_number(scope, f"count({counted})", "integer")
        if function in ("SUM", "AVG"):
            total = dialect.total(value.number)
            return of_number(
                scope, total if function == "SUM" else call(scope, "/", total, f"count({value.number})")
            )
        if function in ("MIN", "MAX"):
            return self._extreme(function.lower(), value)
        order = self._column("integer", lambda each, _: layer.order[0] if each is part else None)
        self._orders.append(order.partition(".")[2])
        if function == "LIST":
            text = dialect.listed_in_group(value.text, order)
            return SqlValue("list", lambda _: text, about=value.kind)
        assert node.separator is not None
        return of_text(
            scope, dialect.joined_in_group(value.text, constant(scope, node.separator).text, order)
        )

    def _extreme(self, pick: str, value: SqlValue) -> SqlValue:
        scope, dialect = self._scope, self._dialect
        if value.kind in NUMERIC:
            return of_number(scope, f"{pick}({value.number})", value.kind)
        number = f"{pick}({value.number})"
        # Numbers come before other text: the least is a number if any is, the greatest only if all are.
        if value.alias and value.alias.has_only_numbers:
            other_text = dialect.null("text")
        else:
            other_text = (
                f"{pick}({dialect.by_code_point(f'CASE WHEN {value.number} IS NULL THEN {value.text} END')})"
            )
            number = number if pick == "min" else f"CASE WHEN {other_text} IS NULL THEN {number} END"
        digits = dialect.text_of(number)
        if value.may_be_numeral:
            digits = (
                f"CASE WHEN abs({number}) >= {INEXACT} THEN"
                f" {dialect.digits_of(f'{pick}(' + value['exact'] + ')')} ELSE {digits} END"
            )
        return of_either(scope, first_of(digits, other_text), number)

    def select(self, *columns: str) -> str:
        # A group exists only if it has rows of its own.
        has_others = self.has_keys and not all(part.is_own for part in self._parts)
        having = f" HAVING {self._own_rows()} > 0" if has_others else ""
        rows = self._dialect.union_all(
            [layer.select(*self._table.columns(at)) for at, layer in enumerate(self._layers)]
        )
        if self._orders and (self.has_keys or not _is_read_in_order(self._parts)):
            rows = self._dialect.in_order(rows, self._orders)
        grouping = f" GROUP BY {', '.join(self._keys.values())}" if self.has_keys else ""
        return f"SELECT {', '.join(columns)} FROM ({rows}) {self._table.name}{grouping}{having}"
