"""Order rows, and tell them apart, by fewer keys: leave out those that the ones before determine."""

from __future__ import annotations

from dataclasses import replace
from itertools import combinations

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.aliases import Alias
from sgmlstore.dql.plan.analysis import determined, fixed_by, transform
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.plan.rewriting import names_of
from sgmlstore.dql.syntax import nodes as s


def simplify_keys(select: p.Select, context: Context) -> p.Select:
    return transform(
        select, lambda node: _simplified(node) if isinstance(node, p.Rows) and node.chains else node
    )


def _simplified(rows: p.Rows) -> p.Rows:
    frame, joins = rows.frame, rows.block.joins
    required = {join.alias for join in joins if not join.optional}
    has_inner_element = any(chain.is_inside and not required.isdisjoint(chain.steps) for chain in rows.chains)

    def keys(for_order: bool, first: list[s.Node]) -> tuple[list[s.Node], set[Alias]]:
        # The order's first key tells FROM elements apart, unless they nest. A list has only one of them.
        is_told = frame not in required or (for_order and not frame.nests)
        found, known = first, {frame} if is_told else set()
        for chain in rows.chains:
            is_there = not required.isdisjoint(chain.steps)
            wanted = {*chain.steps, chain.attribute or chain.steps[0], *[frame] * (not is_there)}
            if not found or not wanted <= determined(joins, known):
                found += [chain.reference] if chain.reference and for_order else []
                # An attribute has its element's id, so a list of attributes need not read their elements.
                is_list_of_attributes = frame not in required and chain.attribute in required
                keyed = (
                    replace(chain, steps=(chain.attribute,))
                    if chain.attribute and is_list_of_attributes
                    else chain
                )
                found += _chain_keys(keyed, required, frame if for_order else None)
                known |= fixed_by(chain, joins, frame if for_order else None)
        return found, determined(joins, known)

    order: list[s.Node] = []
    if rows.order:
        # What lies inside the FROM elements comes in their order anyway.
        order, known = keys(True, [] if rows.chains[0].is_inside else [rows.order[0]])
        order += [] if has_inner_element or frame in known else [rows.order[-1]]
    identity = rows.identity and (*keys(False, [])[0], *(() if has_inner_element else rows.identity[-1:]))
    return s.changed(rows, order=tuple(dict.fromkeys(order)), identity=identity)


def _chain_keys(chain: p.Chain, required: set[Alias], last_resort: Alias | None) -> list[s.Node]:
    lowest_sure = max((place for place, step in enumerate(chain.steps) if step in required), default=None)
    steps = chain.steps[lowest_sure or 0 :]
    options = (*reversed(steps), *([last_resort] if lowest_sure is None and last_resort else []))
    keys: list[s.Node] = [p.FirstId(options)]
    # One element can be the deepest as two different steps only if those share a path.
    if any(one.paths & other.paths for one, other in combinations(options, 2)):
        keys.append(p.CountPresent(steps))
    return keys + names_of([chain.attribute] if chain.attribute else [])
