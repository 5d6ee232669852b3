"""A whole query: rows, groups, order and limits."""

from dataclasses import dataclass
from functools import cache

from tests.dql.reference.matching import Matcher, found, found_in
from tests.dql.reference.slots import Scope
from tests.dql.reference.syntax import AGGREGATES, Call, Path, Query, Refused, is_call, parts, paths_in
from tests.dql.reference.values import holds, number, plain, rank, text, value_of


def run(query, collection):
    return _Run(query, collection).result()


@dataclass
class _Row:
    known: dict  # what each column path found
    place: tuple
    filling: dict  # the first filling of the slots that gave this row


class _Run:
    def __init__(self, query, collection):
        self.query, self.collection = query, collection
        self.subquery = cache(lambda inner: run(inner, collection))
        self.matcher = Matcher(collection, self.subquery)
        self.sort_keys = [ordering.expression for ordering in query.order_by]

    def value(self, expression, known):
        return plain(value_of(expression, known, self.subquery))

    def result(self):
        query = self.query
        for part in parts(query.where):
            if isinstance(part, Query):
                self.subquery(part)  # a wrong one is refused even if no row asks it
        outputs = [*query.columns, query.having, *self.sort_keys]
        aggregates = [part for output in outputs for part in parts(output) if is_call(part, *AGGREGATES)]
        if aggregates or query.group_by or query.having:
            _check_grouping(outputs, query.group_by)
            records = [(known, known) for known in self.groups(aggregates)]
        else:
            records = self.ungrouped()
        rows = [(tuple(self.value(column, known) for column in query.columns), by) for known, by in records]
        if query.distinct:
            firsts = {}
            for row in rows:
                firsts.setdefault(row[0], row)
            rows = list(firsts.values())
        for ordering in reversed(query.order_by):
            rows = self.ordered(rows, ordering)
        return [cells for cells, _ in rows][query.offset :][: query.limit]

    def ordered(self, rows, ordering):
        valued = [(self.value(ordering.expression, row[1]), row) for row in rows]
        nulls = [row for value, row in valued if value is None]
        valued = [pair for pair in valued if pair[0] is not None]
        valued.sort(key=lambda pair: rank(pair[0]), reverse=ordering.descending)
        others = [row for _, row in valued]
        return nulls + others if ordering.nulls_first else others + nulls

    def bind(self, expressions):
        """The scope of these columns, and their rows that pass WHERE, each once and in order."""
        query = self.query
        scope = Scope(self.collection, query.origin, query.alias)
        routes = {path: scope.route(path) for path in paths_in(*expressions)}
        passes = self.matcher.condition(query.where, scope) if query.where else lambda filling: True
        rows = {}
        for top in (node for node in self.collection.elements if query.origin.matches(node.name)):
            outermost = [node for node in (top, *top.ancestors) if query.origin.matches(node.name)][-1]
            for filling in filter(passes, self.matcher.filled({scope.origin: top}, scope.columns)):
                keys = [key for route in routes.values() for key in _keys(filling, route)]
                inside = any(node and not route.slots[0].outside for node, _, route in keys)
                identity = (None if inside else top, *((node, steps) for node, steps, _ in keys))
                place = (
                    outermost.order,
                    *(((node or top).order, steps) for node, steps, _ in keys),
                    top.order,
                )
                row = rows.setdefault(identity, _Row(found_in(filling, routes), place, filling))
                row.place = min(row.place, place)
        return scope, sorted(rows.values(), key=lambda row: row.place)

    def ungrouped(self):
        """For each row, what its columns found and what ORDER BY found."""
        scope, rows = self.bind(self.query.columns)
        routes = {path: scope.with_more_columns().route(path) for path in paths_in(*self.sort_keys)}
        return [
            (row.known, {path: self.first_found(row, route) for path, route in routes.items()} | row.known)
            for row in rows
            if not row.known or any(row.known.values())
        ]

    def first_found(self, row, route):
        fillings = self.matcher.filled(row.filling, route.all_slots)
        present = filter(None, (found(filling, route) for filling in fillings))
        return min(present, key=lambda item: item.node.order, default=None)

    def grouped(self, *more):
        group_by = self.query.group_by
        groups = {} if group_by else {(): []}
        for row in self.bind([*group_by, *more])[1]:
            groups.setdefault(tuple(self.value(key, row.known) for key in group_by), []).append(row)
        return groups

    def groups(self, aggregates):
        query = self.query
        members = {call: self.grouped(*call.arguments[:1]) for call in aggregates}
        for key, rows in self.grouped().items():
            known = {
                expression: value_of(expression, rows[0].known, self.subquery)
                for expression in query.group_by
            }
            known |= {call: self.aggregate(call, groups.get(key, [])) for call, groups in members.items()}
            if not query.having or holds(query.having, known, self.subquery):
                yield known

    def aggregate(self, call, rows):
        if not call.arguments:
            return len(rows)
        once = {}
        for row in rows:
            elements = tuple(row.known[path] for path in paths_in(call.arguments[0]))
            once.setdefault(elements if any(elements) else id(row), self.value(call.arguments[0], row.known))
        values = [value for value in once.values() if value is not None]
        if call.distinct:
            values = list(dict.fromkeys(values))
        if call.name == "count":
            return len(values)
        if call.name in ("sum", "avg"):
            values = [number(value) for value in values if number(value) is not None]
        if not values:
            return None
        if call.name == "string_agg":
            return call.arguments[1].value.join(map(text, values))
        if call.name in ("min", "max"):
            return (min if call.name == "min" else max)(map(rank, values))[1]
        return sum(values) / (len(values) if call.name == "avg" else 1)


def _keys(filling, route):
    """What tells a path's rows apart: its deepest element, and how many of its steps are there."""
    nodes = [filling[slot] for slot in route.slots]
    deepest = next(filter(None, reversed(nodes)), None)
    return [*(_keys(filling, route.source) if route.source else []), (deepest, sum(map(bool, nodes)), route)]


def _check_grouping(expressions, group_by):
    for expression in expressions:
        if expression in group_by or is_call(expression, *AGGREGATES):
            continue
        if isinstance(expression, Path):
            raise Refused("a column is neither grouped nor aggregated")
        if isinstance(expression, Call):
            _check_grouping(expression.arguments, group_by)
