"""The optimisations. Each takes a plan and gives one with the same result, so any of them can be left out."""

from sgmlstore.dql.plan.context import Pass
from sgmlstore.dql.plan.passes.align_order import align_order
from sgmlstore.dql.plan.passes.best_matches import best_matches
from sgmlstore.dql.plan.passes.bound_top_rows import bound_top_rows
from sgmlstore.dql.plan.passes.choose_ancestor_search import choose_ancestor_search
from sgmlstore.dql.plan.passes.count_from_structure import count_from_structure
from sgmlstore.dql.plan.passes.drive_from_index import drive_from_index
from sgmlstore.dql.plan.passes.drop_merges import drop_merges
from sgmlstore.dql.plan.passes.group_by_index import group_by_index
from sgmlstore.dql.plan.passes.group_references import group_references
from sgmlstore.dql.plan.passes.hash_semi_joins import hash_semi_joins
from sgmlstore.dql.plan.passes.hoist_invariants import hoist_invariants
from sgmlstore.dql.plan.passes.inline_branches import inline_branches
from sgmlstore.dql.plan.passes.join_by_value import join_by_value
from sgmlstore.dql.plan.passes.narrow_candidates import narrow_candidates
from sgmlstore.dql.plan.passes.pair_neighbours import pair_neighbours
from sgmlstore.dql.plan.passes.pick_rows import pick_rows
from sgmlstore.dql.plan.passes.push_limit import push_limit
from sgmlstore.dql.plan.passes.read_by_subquery import read_by_subquery
from sgmlstore.dql.plan.passes.share_rows import share_rows
from sgmlstore.dql.plan.passes.simplify_keys import simplify_keys
from sgmlstore.dql.plan.passes.skip_row_reads import skip_row_reads
from sgmlstore.dql.plan.passes.skip_steps import scan_lowest, skip_steps
from sgmlstore.dql.plan.passes.sort_by_index import sort_by_index
from sgmlstore.dql.plan.passes.split_unions import split_unions

PASSES: tuple[Pass, ...] = (
    # Do less.
    simplify_keys,
    drop_merges,
    share_rows,
    scan_lowest,
    drop_merges,
    count_from_structure,
    group_by_index,
    # Choose the indexes.
    split_unions,
    narrow_candidates,
    best_matches,
    bound_top_rows,
    drive_from_index,
    hash_semi_joins,
    join_by_value,
    inline_branches,
    sort_by_index,
    group_references,
    # Tidy the joins that this has left.
    skip_steps,
    drop_merges,
    align_order,
    # Keep each loop short.
    pick_rows,
    pair_neighbours,
    read_by_subquery,
    hoist_invariants,
    choose_ancestor_search,
    push_limit,
    skip_row_reads,
)
