"""Take a count from the structure table where it has that ready."""

from __future__ import annotations

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.analysis import allowed_paths, has_one_at_most, is_plain, other_tests, transform
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.resolve.facts import Paths, children_among, parents_of, paths_under
from sgmlstore.dql.resolve.query import Aggregate
from sgmlstore.dql.syntax import nodes as s


def count_from_structure(select: p.Select, context: Context) -> p.Select:
    if not isinstance(select.source, p.Groups) or select.source.parts[0].keys:
        return select
    calls = [
        each
        for each in s.walk(*select.columns, *select.order_by, select.having)
        if isinstance(each, Aggregate)
    ]
    ready, left = {}, []
    for part in select.source.parts:
        argument = None if part.is_own else part.inputs[0].argument
        is_count = all(call.function == "COUNT" for call in calls if call.argument == argument)
        if is_count and (count := _count(part)) is not None:
            ready[argument] = count
        else:
            left.append(part)
    if not ready or (
        left and context.abilities.is_distributed
    ):  # Citus takes no subquery beside an aggregate
        return select
    counted = transform(
        select, lambda node: ready.get(node.argument, node) if isinstance(node, Aggregate) else node
    )
    return s.changed(counted, source=p.Groups(tuple(left)))


def _count(part: p.Part) -> s.Node | None:
    block = part.rows.block
    [scan, *others] = block.joins
    if (
        others
        or block.tests
        or part.once
        or part.rows.identity is not None
        or not isinstance(scan.access, p.Scan)
    ):
        return None
    if any(each.distinct or each.value != p.Ref(scan.alias) for each in part.inputs):
        return None
    everything = p.StructureCount(scan.alias, allowed_paths(scan))
    match other_tests(scan):
        case []:
            return everything
        case [p.Exists(block=inner)]:
            return _having(scan, inner)
        case [s.Not(condition=p.Exists(block=inner))]:
            having = _having(scan, inner)
            return p.Difference(everything, having) if having else None
    return None


def _having(scan: p.Join, block: p.Block) -> p.StructureCount | None:
    """How many scanned elements have what some steps lead to, if each has it under one parent at most."""
    owners = paths = allowed_paths(scan)
    source = scan.alias
    for join in block.joins:
        access = join.access
        if not isinstance(access, p.Children | p.Attributes | p.Descendants) or access.of is not source:
            return None
        if not is_plain(join) or other_tests(join) or block.tests:
            return None
        paths = (paths_under if isinstance(access, p.Descendants) else children_among)(
            allowed_paths(join), paths
        )
        source = join.alias
    is_child = len(block.joins) == 1 and not isinstance(block.joins[0].access, p.Descendants)
    if len(source.name_ids) > 1 or not (
        is_child or (not scan.alias.nests and _has_one_parent(owners, paths))
    ):
        return None
    return p.StructureCount(source, paths, counts_parents=True)


def _has_one_parent(owners: Paths, paths: Paths) -> bool:
    parents = parents_of(paths)
    inner = parents - owners
    return has_one_at_most(owners, inner) and not paths_under(inner, parents & owners)
