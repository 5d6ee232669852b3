"""For ORDER BY SCORE() DESC with a LIMIT, pass only the best matches to the database.

That is right only where each match gives exactly one row.
"""

from __future__ import annotations

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.analysis import is_single, transform
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.syntax import nodes as s


def best_matches(select: p.Select, context: Context) -> p.Select:
    rows = select.source
    if not isinstance(rows, p.Rows) or select.limit is None or select.distinct or len(select.order_by) != 1:
        return select
    first, *others = rows.block.joins
    match first.tests, select.order_by[0]:
        case [p.Matches(candidates=None)], s.Ordering(s.Call("COALESCE", (p.Ref(score), _)), descending=True):
            pass
        case _:
            return select
    is_score = any(join.alias is score and isinstance(join.access, p.ScoreOf) for join in others)
    keeps_rows = all(join.optional and is_single(join) for join in others) and not rows.block.tests
    # Ties go to the earlier element, as they do among the matches.
    if (
        not is_score
        or not keeps_rows
        or rows.identity is not None
        or rows.order != (p.FirstId((first.alias,)),)
    ):
        return select
    best = select.limit, select.offset
    return transform(
        select,
        lambda node: (
            s.changed(node, best=best) if isinstance(node, p.Matches) and node.alias is first.alias else node
        ),
    )
