"""Answer a condition once for all rows, from an index, where that costs less than testing each row."""

from __future__ import annotations

from collections.abc import Callable

from sgmlstore.dql.operands.predicates import is_infix
from sgmlstore.dql.operands.run import Run
from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.aliases import Alias
from sgmlstore.dql.plan.analysis import fanout, uses
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.plan.rewriting import line_up, map_rows, wants_few_rows
from sgmlstore.dql.plan.routes import Option, branch_to, options_for
from sgmlstore.dql.plan.seeks import SeekKind, from_hits
from sgmlstore.dql.syntax import nodes as s

# Costs, in microseconds.
_PER_MATCH, _PER_SUBQUERY, _PER_ROW_PASSED = 1.2, 1.0, 0.1
_PER_WORD_SEEN, _PER_WORD_SPLIT, _PER_TEXT = 0.05, 0.5, 3.0
_NOT_WORTH_ASKING = 100
_MOST_COUNTED = 20_000
# An element with more words than this is not put together for a pattern that one of its text rows matches.
_LARGE = 200


def hash_semi_joins(select: p.Select, context: Context) -> p.Select:
    if context.abilities.is_distributed:
        return select  # the index's answer would have to travel to every worker
    stops_early = not select.order_by and wants_few_rows(select, context)
    return map_rows(
        select, lambda rows: s.changed(rows, block=_Hashing(context, rows.block, stops_early).block)
    )


class _Hashing:
    def __init__(self, context: Context, block: p.Block, stops_early: bool) -> None:
        self._context, self._first, self._stops_early = context, block.joins[0], stops_early
        starts = _starts(self._first)
        self._count_starts = starts and context.estimates.rows(starts)
        self.block = self._visit_block(block, is_driving=True)

    def _visit_block(self, block: p.Block, is_driving: bool) -> p.Block:
        joins = []
        for join in block.joins:
            # The index has found these rows already, so it would not narrow them again.
            is_sought = is_driving and isinstance(join.access, p.Among) and join is block.joins[0]
            if isinstance(join.access, p.Among):
                branches = tuple(self._visit_block(branch, is_sought) for branch in join.access.branches)
                join = s.changed(join, access=s.changed(join.access, branches=branches))
            sought = _sought(join) if is_driving else []
            tests = (self._shortened(test) if test in sought else self._visit(test) for test in join.tests)
            joins.append(s.changed(join, tests=tuple(tests)))
        return p.Block(tuple(joins), tuple(map(self._visit, block.tests)))

    def _visit(self, node: s.Node) -> s.Node:
        if isinstance(node, s.And | s.Or | s.Not):
            return s.map_children(node, self._visit)
        if isinstance(node, p.Exists | s.Search | s.Comparison) and len(used := uses(node)) == 1:
            [alias] = used
            if alias.table == "tag" and (hashed := self._hashed(node, alias)):
                return hashed
        return p.Exists(self._visit_block(node.block, False)) if isinstance(node, p.Exists) else node

    def _hashed(self, node: s.Node, alias: Alias) -> s.Node | None:
        root = p.Join(alias, p.Scan())
        usable = (each for each in options_for(self._context, node) if _is_usable(each, root))
        option = min(usable, key=lambda each: each.kind, default=None)
        if option is None or not self._pays(option, alias, self._cost(node)):
            return None
        if isinstance(node, p.Exists):
            return p.IsAmong(alias, tuple(branch_to(alias, [root], route) for route in option.routes))
        seek = option.routes[0].seek
        among = p.IsAmong(alias, seek.branches)
        return among if seek.proves else s.And((among, self._shortened(node)))

    def _shortened(self, test: s.Node) -> s.Node:
        """A large element matches an infix pattern as soon as one of its text rows does."""
        if not isinstance(test, s.Search) or not isinstance(test.subject, p.Ref):
            return test
        alias = test.subject.alias
        if not self._context.pays(alias.average_words > _LARGE) or not self._context.decide(
            lambda run: is_infix(run, test)
        ):
            return test
        hit, element = from_hits(self._context, test, "pattern", alias).joins
        sure = s.changed(hit, tests=(s.changed(test, subject=p.Ref(hit.alias)),))
        return s.Or((p.IsAmong(alias, (p.Block((sure, element)),)), test))

    def _cost(self, node: s.Node) -> float:
        """Of testing one row."""
        if isinstance(node, p.Exists):
            cost, rows = 0.0, 1.0
            for join in node.block.joins:
                cost += rows * _PER_SUBQUERY
                rows *= fanout(join)
                cost += rows * (_PER_ROW_PASSED + sum(map(self._cost, join.tests)))
            return cost
        if isinstance(node, s.Predicate) and isinstance(node.subject, p.Ref | p.TextWithout):
            alias = node.subject.alias if isinstance(node.subject, p.Ref) else node.subject.subject
            if isinstance(node, s.Search) and node.is_for_words:
                per_word = _PER_WORD_SEEN if self._context.abilities.stores_words else _PER_WORD_SPLIT
                return _PER_TEXT + alias.average_words * per_word
            if isinstance(node.subject, p.TextWithout) or (alias.has_long and isinstance(node, s.Search)):
                return _PER_TEXT + alias.average_words * _PER_WORD_SEEN
        return sum(map(self._cost, s.children(node))) if isinstance(node, s.And | s.Or | s.Not) else 0

    def _pays(self, option: Option, alias: Alias, cost: float) -> bool:
        if self._context.ignores_cost:
            return cost > 0
        if alias.count * cost < _NOT_WORTH_ASKING:
            return False
        count_rows, count_matches = self._rows_at(alias), option.counter(self._context)

        def is_cheaper(run: Run) -> bool:
            work = count_rows(run) * cost
            most = int(work / _PER_MATCH)
            return work >= _NOT_WORTH_ASKING and count_matches(run, most) < most

        return self._context.decide(is_cheaper)

    def _rows_at(self, alias: Alias) -> Callable[[Run], float]:
        """About how many of an alias's rows will be tested."""
        count_starts, per_start = self._count_starts, max(1, alias.count / max(1, self._first.alias.count))
        most = min(alias.count, 1_000 * per_start) if self._stops_early else alias.count
        if not count_starts:
            return lambda _: most
        return lambda run: (
            most if (n := count_starts(run, _MOST_COUNTED)) == _MOST_COUNTED else min(most, n * per_start)
        )


def _starts(join: p.Join) -> list[p.Block] | None:
    """The seeks that a block begins with, if it does."""
    if isinstance(join.access, p.Among):
        found = [_starts(branch.joins[0]) for branch in join.access.branches]
        return [block for each in found if each for block in each] if all(found) else None
    is_seek = isinstance(join.access, p.ValueSeek | p.WordSeek | p.IdSeek | p.HiddenScan)
    return [p.Block((p.Join(join.alias, join.access),))] if is_seek else None


def _sought(join: p.Join) -> list[s.Node]:
    branches = join.access.branches if isinstance(join.access, p.Among) else ()
    return [access.predicate for each in branches if isinstance(access := each.joins[0].access, p.WordSeek)]


def _is_usable(option: Option, root: p.Join) -> bool:
    """Not for a pattern on long texts: testing all its candidates costs more than testing the rows."""
    return all(
        line_up([root, *route.joins], route.seek.alias)
        and not (
            route.joins
            and route.seek.kind == SeekKind.WORDS
            and not route.seek.proves
            and route.seek.alias.has_long
        )
        for route in option.routes
    )
