"""A resolved query as a plain plan."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.aliases import Alias
from sgmlstore.dql.plan.analysis import on_paths, transform, uses
from sgmlstore.dql.plan.build.expressions import (
    condition,
    filter_tests,
    join_variable,
    unjoined,
    value,
    word_search,
)
from sgmlstore.dql.plan.build.keys import chains_of, identity_keys, order_keys
from sgmlstore.dql.plan.build.scope import JoinScope
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.resolve.query import Aggregate, Argument, Bindings, Query
from sgmlstore.dql.resolve.variables import Variable, needed_by, paths_in, value_needs
from sgmlstore.dql.syntax import nodes as s
from sgmlstore.dql.syntax.nodes import Mistake


def build_select(context: Context, query: Query, keeps_empty: bool) -> p.Select:
    """`keeps_empty` keeps the rows in which every column is missing."""
    select, source = query.select, _groups(context, query) if query.is_grouped else None
    if source is None:
        keep = None if keeps_empty else _has_something(query.columns)
        rows = _RowBuilder(JoinScope(context), query.bindings, keep)
        columns = [
            rows.list_of(query.arguments[each.argument or 0])
            if isinstance(each, Aggregate)
            else rows.value(each)
            for each in query.columns
        ]
        order_by = [s.changed(each, value=rows.value(each.value)) for each in query.order_by]
        return p.Select(
            rows.finish(), tuple(columns), None, tuple(order_by), select.distinct, select.limit, select.offset
        )
    scope = JoinScope(context)
    columns = [value(scope, each) for each in query.columns]
    order_by = [s.changed(each, value=value(scope, each.value)) for each in query.order_by]
    having = query.having and condition(scope, query.having)
    return p.Select(
        source, tuple(columns), having, tuple(order_by), select.distinct, select.limit, select.offset
    )


def _has_something(columns: Sequence[s.Node]) -> s.Node | None:
    """The condition that a row has one of its elements, or a value that is not NULL."""
    paths = [path for path in paths_in(*columns) if path.steps]
    has_score = any(s.is_call(each, "SCORE") for each in s.walk(*columns))
    if not paths or has_score or any(isinstance(each, Aggregate | s.Condition) for each in columns):
        return None
    values = (each for each in columns if not value_needs(each).intersection(path.variable for path in paths))
    return s.any_of(s.IsNull(each, negated=True) for each in dict.fromkeys([*paths, *values]))


def _groups(context: Context, query: Query) -> p.Groups:
    calls = [
        each for each in s.walk(*query.columns, *query.order_by, query.having) if isinstance(each, Aggregate)
    ]
    parts = []
    own = _RowBuilder(JoinScope(context), query.bindings)
    if query.bindings.values or not query.arguments or any(call.argument is None for call in calls):
        keys = tuple(map(own.value, query.bindings.values))
        parts.append(p.Part(own.finish(is_ordered=bool(keys)), keys, (), is_own=True))
    for place, argument in enumerate(query.arguments):
        functions = {call.function for call in calls if call.argument == place}
        rows = _RowBuilder(
            JoinScope(context), argument.bindings, needed=value_needs(argument.bindings.values[-1])
        )
        parts.append(rows.part(place, argument, query.bindings, functions))
    return p.Groups(tuple(parts))


def _searches(
    node: s.Node | None, operator: str, filtered: tuple[Variable, ...] = ()
) -> Iterator[tuple[s.Search, tuple[Variable, ...]]]:
    """The MATCH or CONTAINS predicates that are not negated, each with the steps in whose filters it is."""
    if isinstance(node, s.Search) and node.operator == operator and not node.negated:
        yield node, filtered
    if isinstance(node, s.And | s.Or):
        for part in node.parts:
            yield from _searches(part, operator, filtered)
    elif isinstance(node, s.Predicate):
        steps = (step for path in paths_in(node) for step in path.steps if step.axis != "from")
        for step in dict.fromkeys(step for step in steps if step not in filtered):
            for each in step.filters:
                yield from _searches(each, operator, (*filtered, step))


class _RowBuilder:
    """Joins the FROM element and the columns' steps. Ask it for values, and then `finish`."""

    def __init__(
        self,
        scope: JoinScope,
        bindings: Bindings,
        keep: s.Node | None = None,
        needed: Iterable[Variable] = (),
    ) -> None:
        self._scope, self._bindings = scope, bindings
        conditions = [each for each in (bindings.where, keep) if each is not None]
        present = set(needed).union(*map(needed_by, conditions))
        frame = bindings.frame
        if scope.outer is None:
            alias = scope.aliases[frame] = scope.context.alias(frame, frame.label, frame.paths)
            scope.add(
                p.Join(alias, p.Scan(), (*on_paths(alias, alias.paths), *filter_tests(scope, frame, alias)))
            )
        for variable in unjoined(scope, bindings.variables):
            join_variable(scope, variable, optional=variable not in present)
        self._tests = [condition(scope, each) for each in conditions]
        self._score: s.Node | None = None

    def value(self, node: s.Node) -> s.Node:
        def completed(each: s.Node) -> s.Node:
            if s.is_call(each, "SCORE"):
                return self._score_of(each)
            if isinstance(each, s.Call) and each.function == "SNIPPET":
                return s.changed(each, arguments=(*each.arguments, *self._patterns(each)))
            return each

        return transform(value(self._scope, node), completed)

    def finish(self, is_ordered: bool = True, values: Sequence[s.Node] | None = None) -> p.Rows:
        scope = self._scope
        frame = scope[self._bindings.frame]
        chains = chains_of(scope, self._bindings.values if values is None else values)
        order = order_keys(scope, frame, chains) if is_ordered else ()
        identity = identity_keys(frame, chains) if scope.outer is None else None
        tests = [test for test in self._tests if not (isinstance(test, s.Or) and s.TRUE in test.parts)]
        return p.Rows(scope.block(tests), order, identity, frame, chains)

    def part(self, place: int, argument: Argument, own: Bindings, functions: set[str]) -> p.Part:
        """The rows of an aggregate's argument, in which each of its elements counts once in a group."""
        *groups, given = argument.bindings.values[-1:] if self._scope.outer else argument.bindings.values
        keys, inputs = (
            tuple(map(self.value, groups)),
            (p.Input(place, self.value(given), None, argument.distinct),),
        )
        once = tuple(dict.fromkeys(self._scope[path.variable] for path in paths_in(given) if path.steps))
        is_ordered = bool(functions & {"STRING_AGG", "LIST"}) or not all(map(self._scope.is_present, once))
        rows = self.finish(is_ordered, [*groups, given])
        ignores_repeats = argument.distinct or functions <= {"MIN", "MAX"}
        is_alike = not uses(*self._tests) & self._joined_after(own)
        return p.Part(rows, keys, inputs, False, () if ignores_repeats else once, ignores_repeats, is_alike)

    def _joined_after(self, own: Bindings) -> set[Alias]:
        aliases = [join.alias for join in self._scope.joins]
        last = self._scope[(own.variables or [own.frame])[-1]]
        return set(aliases[aliases.index(last) + 1 :] if last in aliases else aliases)

    def list_of(self, argument: Argument) -> s.Node:
        """The subquery for LIST(x). It repeats those conditions of WHERE that test x's own steps."""
        inner = _RowBuilder(
            self._scope.inner(), argument.bindings, needed=value_needs(argument.bindings.values[-1])
        )
        added = inner._joined_after(self._bindings)
        inner._tests = [test for each in inner._tests for test in s.conjuncts(each) if uses(test) & added]
        return p.Collect(inner.part(0, argument, self._bindings, {"LIST"}), "LIST")

    def _patterns(self, call: s.Call) -> list[s.Node]:
        where = self._bindings.where
        asked = [*_searches(where, "MATCH")] or [*_searches(where, "CONTAINS")]
        if not asked:
            raise Mistake("SNIPPET needs a MATCH or a CONTAINS in WHERE", call)
        return [search.pattern for search, _ in asked]

    def _score_of(self, call: s.Node) -> s.Node:
        """The scores of several MATCHes add up. One whose element is not the row's gives its best."""
        if self._score is None:
            frame = self._bindings.frame
            filters = (found for each in frame.filters for found in _searches(each, "MATCH"))
            scores = [
                self._one_score(*each) for each in (*filters, *_searches(self._bindings.where, "MATCH"))
            ]
            if not scores:
                raise Mistake("SCORE() needs a MATCH in WHERE", call)
            self._score = reduce(lambda left, right: s.Call("+", (left, right)), scores)
        return self._score

    def _one_score(self, search: s.Search, filtered: tuple[Variable, ...]) -> s.Node:
        path = next(paths_in(search.subject))
        steps = unjoined(self._scope, [*filtered, path.variable])
        scope = self._scope.inner() if steps else self._scope
        for variable in steps:
            join_variable(scope, variable, optional=False)
        matches = word_search(s.changed(search, subject=value(scope, search.subject)))
        assert isinstance(matches, p.Matches)
        alias = scope.context.new_alias("score", table="value")
        score: s.Node = p.Ref(
            scope.add(p.Join(alias, p.ScoreOf(s.changed(matches, is_scored=True)), optional=not steps))
        )
        if steps:
            score = p.First(scope.block(), score, (score,), descending=True)
        return s.Call("COALESCE", (score, s.Constant(0.0)))
