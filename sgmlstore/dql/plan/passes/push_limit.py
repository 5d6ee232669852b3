"""Push a LIMIT on rows in document order down into each join.

Otherwise PostgreSQL would read all of a FROM element's rows, and sort them, before it gave the first.
"""

from __future__ import annotations

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.analysis import fanout, is_single, uses
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.plan.rewriting import wants_few_rows
from sgmlstore.dql.syntax import nodes as s

_MANY_TURNS = 8


def push_limit(select: p.Select, context: Context) -> p.Select:
    rows = select.source
    if (
        not isinstance(rows, p.Rows)
        or select.order_by
        or rows.identity is not None
        or context.abilities.is_distributed
    ):
        return select
    joins = rows.block.joins
    loops = [join for join in joins if not is_single(join)]
    if rows.order != tuple(p.FirstId((join.alias,)) for join in loops) or not wants_few_rows(select, context):
        return select
    tests = [test for test in rows.block.tests if not _passes_all_that_is_there(test)]
    limited = [*joins]
    for place, join in enumerate(joins):
        dependents = {join.alias}
        for later in joins[place + 1 :]:
            dependents |= {later.alias} if uses(later) & dependents else set()
        can_fail = any(not later.optional and later.alias in dependents for later in joins[place + 1 :])
        is_step = isinstance(join.access, p.Children | p.Descendants) and join in loops
        if (
            is_step
            and not can_fail
            and not uses(*tests) & dependents
            and context.pays(fanout(join) > _MANY_TURNS)
        ):
            limited[place] = s.changed(join, is_limited=True) if _is_enough(join, rows.block) else join
    return s.changed(select, source=s.changed(rows, block=s.changed(rows.block, joins=tuple(limited))))


def _passes_all_that_is_there(test: s.Node) -> bool:
    return isinstance(test, s.Or) and all(
        isinstance(e, s.IsNull) and e.negated and isinstance(e.subject, p.Ref) for e in test.parts
    )


def _is_enough(join: p.Join, block: p.Block) -> bool:
    """Whether a row that has this element is kept, whatever else it lacks."""
    there = s.IsNull(p.Ref(join.alias), negated=True)
    return all(
        there in test.parts
        for test in block.tests
        if isinstance(test, s.Or) and _passes_all_that_is_there(test)
    )
