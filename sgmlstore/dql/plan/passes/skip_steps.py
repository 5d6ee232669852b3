"""Do not join an element that only leads to the next step. That step's path shows that it is there."""

from __future__ import annotations

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.analysis import allowed_paths, is_child_step, is_plain, other_tests, restricted, uses
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.plan.rewriting import Usage, map_blocks
from sgmlstore.dql.resolve.facts import children_among, paths_under
from sgmlstore.dql.syntax import nodes as s

# Passing over this many rows of a name costs about as much as one seek.
_ROWS_PER_SEEK = 4


def scan_lowest(select: p.Select, context: Context) -> p.Select:
    """Skip only a block's first step. This runs early, when an index may yet need the others to climb by."""
    return map_blocks(select, lambda block, usage: _skipped(context, block, usage, only_scans=True))


def skip_steps(select: p.Select, context: Context) -> p.Select:
    return map_blocks(select, lambda block, usage: _skipped(context, block, usage, only_scans=False))


def _skipped(context: Context, block: p.Block, usage: Usage, only_scans: bool) -> p.Block:
    joins = block.joins
    for place in range(min(1, len(joins) - 1) if only_scans else len(joins) - 1):
        upper, lower = joins[place : place + 2]
        access = _shortcut(upper, lower, usage)
        if access is None or (only_scans and not isinstance(access, p.Scan)):
            continue
        if upper.alias in uses(*lower.tests, *joins[place + 2 :], *block.tests, *usage.readers):
            continue
        if not context.pays(lower.alias.scanned <= _ROWS_PER_SEEK * (lower.alias.count + upper.alias.count)):
            continue
        passed = allowed_paths(upper)
        if isinstance(upper.access, p.Step) and upper.access.of.table == "tag":
            below = children_among if isinstance(upper.access, p.Children) else paths_under
            passed = below(passed, upper.access.of.paths)
        if isinstance(lower.access, p.Descendants):
            paths = paths_under(lower.alias.paths, passed, lower.access.or_self)
        else:
            paths = children_among(lower.alias.paths, passed)
        joined = restricted(s.changed(lower, access=access), paths)
        return _skipped(
            context, s.changed(block, joins=(*joins[:place], joined, *joins[place + 2 :])), usage, only_scans
        )
    return block


def _shortcut(upper: p.Join, lower: p.Join, usage: Usage) -> p.Access | None:
    """The access that finds the lower join's rows from where the upper one starts."""
    step = lower.access
    if not isinstance(step, p.Children | p.Attributes | p.Descendants) or step.of is not upper.alias:
        return None
    if not is_plain(upper) or not is_plain(lower) or other_tests(upper) or upper.alias.table != "tag":
        return None
    if upper.alias.nests and not usage.is_set and not is_child_step(lower):
        return None
    start = upper.access
    if isinstance(start, p.Scan):
        return start
    is_downward = isinstance(start, p.Children) or (isinstance(start, p.Descendants) and not start.or_self)
    return (
        p.Descendants(start.of) if is_downward and isinstance(start, p.Step) and not start.of.nests else None
    )
