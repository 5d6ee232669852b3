"""The keys that put rows in document order, and those that tell one row from another."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.aliases import Alias
from sgmlstore.dql.plan.build.expressions import reference_orders
from sgmlstore.dql.plan.build.scope import JoinScope
from sgmlstore.dql.resolve.variables import Variable, paths_in
from sgmlstore.dql.syntax.nodes import Node


def chains_of(scope: JoinScope, values: Iterable[Node]) -> tuple[p.Chain, ...]:
    chains = []
    for path in paths_in(*values):
        pieces: list[list[Variable]] = []
        for step in path.steps:
            if not pieces or step.axis in ("next", "previous", "ancestor", "parent", "ref"):
                pieces.append([])
            pieces[-1].append(step)
        for piece in pieces:
            attribute = scope[piece.pop()] if piece[-1].axis == "attribute" else None
            reference = next(iter(reference_orders(scope, piece[:1])), None)
            chains.append(
                p.Chain(tuple(scope[step] for step in piece), attribute, not piece[0].is_outside, reference)
            )
    return tuple(dict.fromkeys(chains))


def _name_key(chain: p.Chain) -> list[Node]:
    return [p.NameId(chain.attribute)] if chain.attribute and len(chain.attribute.name_ids) > 1 else []


def order_keys(scope: JoinScope, frame: Alias, chains: Sequence[p.Chain]) -> tuple[Node, ...]:
    """A column's key is its last step's element or, if that is missing, the deepest one that is there."""
    if not chains:
        return (p.FirstId((frame,)),)
    keys: list[Node] = [_outermost(scope, frame)]
    for chain in chains:
        keys += [chain.reference] if chain.reference else []
        keys += [p.FirstId((*reversed(chain.steps), frame)), p.CountPresent(chain.steps), *_name_key(chain)]
    return (*keys, p.FirstId((frame,)))


def _outermost(scope: JoinScope, frame: Alias) -> Node:
    if not frame.nests:
        return p.FirstId((frame,))
    if len(frame.name_ids) == 1:
        return p.OutermostId(frame)
    around = scope.context.alias((frame, "outermost"), frame.label, frame.paths)
    key = p.FirstId((around,))
    return p.First(p.Block((p.Join(around, p.Ancestors(frame, or_self=True)),)), key, (key,))


def identity_keys(frame: Alias, chains: Sequence[p.Chain]) -> tuple[Node, ...]:
    """Where FROM elements nest, the same elements inside them make one row."""
    keys: list[Node] = []
    for chain in chains:
        keys += [p.FirstId(chain.steps[::-1]), p.CountPresent(chain.steps), *_name_key(chain)]
    return (*keys, p.IdIfMissing(frame, tuple(chain.steps[0] for chain in chains if chain.is_inside)))
