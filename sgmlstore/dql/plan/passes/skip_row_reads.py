"""Mark the joins of which only the id is wanted. A parent's id is in its child's row, so it needs no seek."""

from __future__ import annotations

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.analysis import allowed_paths, is_plain, other_tests, reads, restricted, uses
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.plan.rewriting import Usage, map_blocks
from sgmlstore.dql.resolve.facts import children_among
from sgmlstore.dql.syntax import nodes as s


def skip_row_reads(select: p.Select, context: Context) -> p.Select:
    return map_blocks(select, _marked)


def _marked(block: p.Block, usage: Usage) -> p.Block:
    joins = [*block.joins]
    for place in range(len(joins) - 1, -1, -1):
        join, access = joins[place], joins[place].access
        later = [*joins[place + 1 :], *block.tests]
        if not is_plain(join) or join.alias in reads(*later, *usage.readers):
            continue
        if isinstance(access, p.Parent) and join.alias not in reads(*other_tests(join)):
            lower = next(
                (at for at in range(place) if joins[at].alias is access.of and is_plain(joins[at])), None
            )
            if lower is not None:
                joins[lower] = restricted(joins[lower], children_among(access.of.paths, allowed_paths(join)))
                joins[place] = s.changed(join, tests=tuple(other_tests(join)), id_only=True)
        elif isinstance(access, p.Among) and join.alias not in reads(*join.tests):
            joins[place] = s.changed(join, id_only=True)
        elif (
            isinstance(access, p.Ancestors) and usage.result is join.alias and join.alias not in uses(*later)
        ):
            # The seek that finds the one element around a row can give its id, or NULL.
            is_one = len(join.alias.name_ids) == 1 and not join.alias.nesting and place == len(joins) - 1
            joins[place] = s.changed(join, id_only=True) if is_one else join
    return (
        block
        if all(a is b for a, b in zip(joins, block.joins, strict=True))
        else s.changed(block, joins=tuple(joins))
    )
