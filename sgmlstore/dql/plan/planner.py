"""A resolved query as a finished plan."""

from __future__ import annotations

from sgmlstore.dql.plan.build.select import build_select
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.resolve.query import Query
from sgmlstore.dql.syntax import nodes as s


def make_plan(query: s.Node, context: Context, keeps_empty: bool = False) -> s.Node:
    if isinstance(query, s.Union):
        return s.changed(
            query, selects=tuple(make_plan(each, context, keeps_empty) for each in query.selects)
        )
    assert isinstance(query, Query)
    plan = build_select(context, query, keeps_empty)
    for improve in context.passes:
        plan = improve(plan, context)
    return plan
