"""A whole query: rows, lists, groups, unions, order and limits."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from math import fsum

from tests.dql.reference.matching import Matcher, found, found_in, references
from tests.dql.reference.refusals import check_negations
from tests.dql.reference.syntax import (
    AGGREGATES,
    Call,
    Path,
    Refused,
    calls_in,
    is_call,
    paths_in,
    subqueries_in,
)
from tests.dql.reference.values import holds, number, plain, sort_key, text, value_of
from tests.dql.reference.variables import Scope


def run(query, collection):
    sort_keys = [ordering.expression for ordering in query.order_by]
    if calls_in(sort_keys, "list"):
        raise Refused("a list has no order")
    if len(query.selects) == 1:
        rows = _Select(query.selects[0], collection).result(sort_keys)
    else:
        rows = _union(query, collection, sort_keys)
    for index, ordering in reversed(list(enumerate(query.order_by))):
        nulls = [row for row in rows if row[1][index] is None]
        others = [row for row in rows if row[1][index] is not None]
        others.sort(key=lambda row, index=index: sort_key(row[1][index]), reverse=ordering.descending)
        rows = nulls + others if ordering.nulls_first else others + nulls
    return [cells for cells, _ in rows][query.offset :][: query.limit]


def _union(query, collection, sort_keys):
    columns = query.selects[0].columns
    if any(len(select.columns) != len(columns) for select in query.selects):
        raise Refused("the sides of a union differ in their number of columns")
    if not set(sort_keys) <= set(columns):
        raise Refused("a union is sorted by its columns")
    rows = []
    for select, keeps_duplicates in zip(query.selects, (True, *query.keeps_duplicates), strict=True):
        rows += [cells for cells, _ in _Select(select, collection).result([])]
        rows = rows if keeps_duplicates else list(dict.fromkeys(rows))
    return [(cells, [cells[columns.index(key)] for key in sort_keys]) for cells in rows]


@dataclass
class _Row:
    known: dict  # what each column path found
    position: tuple  # sorts in document order
    identity: tuple  # equal for rows whose columns have the same elements, whatever an aggregate's has
    binding: dict  # the first that gave this row
    scope: Scope


class _Select:
    def __init__(self, select, collection):
        self.select = select
        self.subquery = cache(lambda inner: run(inner, collection))
        kinds = [each for each in collection.structures if any(map(self.is_origin, each.elements))]
        # Some queries are ambiguous even if there is no FROM element.
        self.matchers = {each: Matcher(each, self.subquery) for each in kinds or [*collection.structures][:1]}

    def is_origin(self, node):
        origin = self.select.origin
        return origin.name.matches(node.name) and not (origin.axis == "root" and node.parent)

    def value(self, expression, known):
        return plain(value_of(expression, known, self.subquery))

    def result(self, sort_keys):
        """Each row's cells, and the values of its sort keys."""
        select = self.select
        outputs = [*select.columns, select.having, *sort_keys]
        for expression in (select.where, *outputs):
            for query in subqueries_in(expression):
                self.subquery(query)  # a wrong one is refused even if no row asks it
        calls = calls_in(outputs, "list", *AGGREGATES)
        aggregated = [path for call in calls for path in paths_in(*call.arguments)]
        grouped = select.group_by or select.having or calls_in(outputs, *AGGREGATES)
        for structure in self.matchers:
            scope, _ = self.resolve(structure, select.group_by if grouped else select.columns)
            check_negations(scope, select.where, aggregated)
        if grouped:
            _check_grouping(outputs, select.group_by)
        rows, seen = [], set()
        for known in self.groups(calls) if grouped else self.ungrouped(calls, sort_keys):
            cells = tuple(self.value(column, known) for column in select.columns)
            if not (select.distinct and cells in seen):
                seen.add(cells)
                rows.append((cells, [self.value(key, known) for key in sort_keys]))
        return rows

    def resolve(self, structure, columns):
        scope = Scope(structure, self.select.origin.name, self.select.alias)
        return scope, {path: scope.resolve(path) for path in paths_in(*columns)}

    def rows(self, columns, call=None, listing=False):
        """The rows that pass WHERE, each once and in order. A call's argument is one more column.

        With `listing`, nested FROM elements that give a row each have the inner elements in both lists.
        """
        where, rows = self.select.where, {}
        for structure, matcher in self.matchers.items():
            scope, column_paths = self.resolve(structure, columns)
            scope = scope.with_more_columns("aggregate")
            paths = column_paths | {
                path: scope.resolve(path) for path in paths_in(*call.arguments[:1] if call else ())
            }
            passes = matcher.condition(where, scope) if where else lambda binding: True
            for top in filter(self.is_origin, structure.elements):
                outermost = list(filter(self.is_origin, (top, *top.ancestors)))[-1]
                for binding in filter(passes, matcher.extended({scope.origin: top}, scope.columns)):
                    places = [place for path in paths.values() for place in _places(binding, path, top)]
                    position = (outermost.order, *places, top.order)
                    identity = _identity(binding, column_paths, top)
                    row = _Row(found_in(binding, paths, scope), position, identity, binding, scope)
                    row = rows.setdefault((_identity(binding, paths, top), listing and (identity, top)), row)
                    row.position = min(row.position, position)
        return sorted(rows.values(), key=lambda row: row.position)

    def ungrouped(self, lists, sort_keys):
        """For each row, what its columns, its lists and ORDER BY found."""
        columns = self.select.columns
        for structure in self.matchers:  # an ambiguous sort key is refused even if there is no row
            for path in paths_in(*sort_keys):
                self.resolve(structure, columns)[0].resolve(path)
        members = defaultdict(list)
        for call in set(lists):
            for row in self.rows(columns, call, listing=True):
                members[call, row.identity, row.binding[row.scope.origin]].append(row)
        for row in self.rows(columns):
            key = row.identity, row.binding[row.scope.origin]  # of nested FROM elements, the outermost
            known = row.known | {call: self.aggregate(call, members[call, *key]) for call in lists}
            elements = [known[path] for path in paths_in(*columns)]
            if elements and not any(elements) and all(self.value(each, known) is None for each in columns):
                continue
            yield {path: self.first_found(row, path) for path in paths_in(*sort_keys)} | known

    def first_found(self, row, written):
        path, top = row.scope.with_more_columns().resolve(written), row.binding[row.scope.origin]
        bindings = self.matchers[row.scope.structure].extended(row.binding, path.all_variables)
        present = [binding for binding in bindings if found(binding, path)]
        first = min(present, key=lambda binding: _places(binding, path, top)[-1], default=None)
        return first and found(first, path)

    def groups(self, calls):
        select = self.select

        def rows_by_group(call=None):
            groups = defaultdict(list, {} if select.group_by else {(): []})
            for row in self.rows(select.group_by, call):
                groups[tuple(self.value(key, row.known) for key in select.group_by)].append(row)
            return groups

        members = {call: rows_by_group(call) for call in calls}
        for key, rows in rows_by_group().items():
            known = {each: value_of(each, rows[0].known, self.subquery) for each in select.group_by}
            known |= {call: self.aggregate(call, members[call][key]) for call in calls}
            if not select.having or holds(select.having, known, self.subquery):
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
        if call.name == "list":
            return tuple(values)
        if call.name in ("sum", "avg"):
            values = [number(value) for value in values if number(value) is not None]
        if not values:
            return None
        if call.name == "string_agg":
            return call.arguments[1].value.join(map(text, values))
        if call.name in ("min", "max"):
            return (min if call.name == "min" else max)(map(sort_key, values))[1]
        return fsum(values) / (len(values) if call.name == "avg" else 1)


def _ends(binding, path):
    """For a path and each of its sources: the path, its deepest element, and how many steps it found."""
    nodes = [binding[variable] for variable in path.variables]
    deepest = next(filter(None, reversed(nodes)), None)
    return [*(_ends(binding, path.source) if path.source else []), (path, deepest, sum(map(bool, nodes)))]


def _identity(binding, paths, top):
    """Nested FROM elements give one row for the same elements inside them."""
    ends = [end for path in paths.values() for end in _ends(binding, path)]
    inside = any(node and not path.variables[0].outside for path, node, _ in ends)
    return (None if inside else top, *((node, steps) for _, node, steps in ends))


def _places(binding, path, top):
    """Keys that sort a path's rows in document order, but references in the order of their attribute."""
    places = []
    for each, node, steps in _ends(binding, path):
        first, reference = each.variables[0], 0
        if first.step.axis == "ref" and binding[first]:
            reference = references(binding[first.parent], first.step.attribute)[binding[first]]
        places.append((reference, (node or top).order, steps))
    return places


def _check_grouping(expressions, group_by):
    for expression in expressions:
        if expression in group_by or is_call(expression, "list", *AGGREGATES):
            continue
        if isinstance(expression, Path) or is_call(expression, "meta"):
            raise Refused("a column is neither grouped nor aggregated")
        if isinstance(expression, Call):
            _check_grouping(expression.arguments, group_by)
