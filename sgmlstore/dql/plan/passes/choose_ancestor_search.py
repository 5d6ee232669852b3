"""Choose how to find the elements of a name around a row.

The usual way looks at the last one that starts before the row, and at those within its outermost namesake.
"""

from __future__ import annotations

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.analysis import transform
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.syntax import nodes as s

# With no more than this in the element that they must lie in, looking at them all beats a second seek.
_FEW = 4


def choose_ancestor_search(select: s.N, context: Context) -> s.N:
    def visit(node: s.Node) -> s.Node:
        if not isinstance(node, p.Join) or not isinstance(node.access, p.Ancestors | p.Climb):
            return node
        alias, access = node.alias, node.access
        limits = (test.outer for test in node.tests if isinstance(test, p.Inside) and test.inner is alias)
        outer = next((each for each in limits if each.table == "tag"), None)
        if outer and isinstance(access, p.Ancestors) and context.pays(alias.scanned <= _FEW * outer.count):
            return s.changed(node, access=s.changed(access, scan_from=outer))
        is_wide = alias.nesting > (0 if context.ignores_cost else p.WIDE_NEST)
        if is_wide and not context.abilities.is_distributed:  # Citus has no recursion
            return s.changed(node, access=s.changed(access, by_parents=True))
        return node

    return transform(select, visit)
