"""Find NEXT or PREVIOUS with a filter for all sources in one sweep.

A search from each source could read the same long run of elements that fail the filter.
"""

from __future__ import annotations

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.analysis import fanout, uses
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.plan.rewriting import Usage, map_blocks
from sgmlstore.dql.syntax import nodes as s

# With fewer targets than this in a FROM element, looking from each source is quicker.
_MANY = 100


def pair_neighbours(select: p.Select, context: Context) -> p.Select:
    if context.abilities.is_distributed:
        return select
    return map_blocks(select, lambda block, usage: _paired(context, block, usage))


def _paired(context: Context, block: p.Block, usage: Usage) -> p.Block:
    joins = [*block.joins]
    for target in block.joins:
        access = target.access
        if not isinstance(access, p.Following | p.Preceding) or not target.pick or not target.tests:
            continue
        source = next((join for join in joins if join.alias is access.of), None)
        if (
            source is None
            or source.pick
            or source.access not in (p.Children(access.within), p.Descendants(access.within))
        ):
            continue
        if uses(*target.tests) != {target.alias} or not context.pays(
            min(fanout(target), fanout(source)) > _MANY
        ):
            continue
        sources = p.Block((s.changed(source, optional=False),))
        targets = p.Block((p.Join(target.alias, p.Descendants(access.within), target.tests),))
        pair = context.new_alias("pair", table="value")
        joins[joins.index(target)] = p.Join(
            target.alias, p.Listed(pair, access.within, "neighbour"), (), target.optional
        )
        place = joins.index(source)
        joins[place : place + 1] = [
            p.Join(
                pair,
                p.Neighbours(sources, targets, isinstance(access, p.Following)),
                optional=source.optional,
            ),
            p.Join(source.alias, p.Listed(pair, access.within, "source"), optional=source.optional),
        ]
    return block if len(joins) == len(block.joins) else s.changed(block, joins=tuple(joins))
