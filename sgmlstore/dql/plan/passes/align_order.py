"""Order rows by the ids of the enclosing elements first.

The indexes give them in that order, so no sort is needed, rows stream, and a LIMIT stops early.
"""

from __future__ import annotations

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.aliases import Alias
from sgmlstore.dql.plan.analysis import determined, uses
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.syntax import nodes as s


def align_order(select: p.Select, context: Context) -> p.Select:
    rows = select.source
    if not isinstance(rows, p.Rows) or select.distinct or rows.identity is not None:
        return select
    joins = {join.alias: join for join in rows.block.joins}
    keys: list[s.Node] = []
    known: set[Alias] = set()
    for key in rows.order:
        if isinstance(key, p.FirstId):
            for outer in _enclosing(joins, key):
                if outer not in determined(rows.block.joins, known):
                    keys.append(p.FirstId((outer,)))
                    known.add(outer)
        fixed = determined(rows.block.joins, known)
        if uses(key) <= fixed:
            continue
        if isinstance(key, p.FirstId):
            own, *others = key.aliases
            # If all that it is found from is fixed, a row that lacks it has no other to be sorted against.
            if own in joins and uses(joins[own]).union(others) <= fixed:
                key = p.FirstId((own,))
            known.update(key.aliases if len(key.aliases) == 1 else ())
        keys.append(key)
    return s.changed(select, source=s.changed(rows, order=tuple(keys)))


def _enclosing(joins: dict[Alias, p.Join], key: p.FirstId) -> list[Alias]:
    """The elements, from the top, that lie around the key's in every row and do not nest."""
    found: list[Alias] = []
    alias = key.aliases[-1]
    if len(key.aliases) > 1 and any(
        _source(joins, lower) is not upper for lower, upper in zip(key.aliases, key.aliases[1:], strict=False)
    ):
        return found
    upper = alias if len(key.aliases) > 1 else _source(joins, alias)
    if alias not in joins or joins[alias].optional:
        return found
    while upper in joins:
        found = [] if upper.nests else [upper, *found]
        if upper.nests:
            break
        upper = _source(joins, upper)
    return found


def _source(joins: dict[Alias, p.Join], alias: Alias) -> Alias | None:
    access = joins[alias].access if alias in joins else None
    if isinstance(access, p.Among):
        return access.within
    return access.of if isinstance(access, p.Children | p.Descendants | p.Attributes | p.Itself) else None
