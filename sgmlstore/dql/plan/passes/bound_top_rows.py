"""ORDER BY with a small LIMIT: a bound from the value index spares reading and sorting all the other rows.

If enough rows have a key within the bound, the first rows are among those, so the query seeks only them.
"""

from __future__ import annotations

from math import isqrt

from sgmlstore.dql.operands.run import Run
from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.aliases import Alias
from sgmlstore.dql.plan.analysis import block_of, conditions_of, is_single
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.plan.driving import driver_for
from sgmlstore.dql.plan.rewriting import wanted_rows, wants_few_rows
from sgmlstore.dql.plan.routes import options_for
from sgmlstore.dql.syntax import nodes as s

# With fewer elements than this, sorting them all is as quick.
_MANY = 1_000
# A bound is tried only if it spares all but this share of the rows. Each next one reaches this much further.
_SHARE, _WIDER = 1 / 4, 4


def bound_top_rows(select: p.Select, context: Context) -> p.Select:
    rows = select.source
    # Other SQL would run in a later snapshot than the one that the bound was found in.
    if (
        not isinstance(rows, p.Rows)
        or not select.order_by
        or context.is_embedded
        or context.abilities.is_distributed
    ):
        return select
    first, block = select.order_by[0], rows.block
    key = _key_of(first.value)
    if key is None or first.nulls_first or rows.identity is not None or any(map(_is_costly, s.walk(block))):
        return select
    if len(key.name_ids) != 1 or key.has_caseless or not context.pays(key.count >= _MANY):
        return select
    # Numbers sort before other text, and long texts are not in the index.
    by_number = key.has_only_numbers or (key.has_numbers and not first.descending)
    if not (by_number or not (key.has_numbers or key.has_long)) or not wants_few_rows(select, context):
        return select
    tests = conditions_of(block)
    options = [option for test in tests for option in options_for(context, test, tests)]
    if any(
        route.seek.alias is key and isinstance(route.seek.predicate, s.Comparison)
        for e in options
        for route in e.routes
    ):
        return select  # that predicate's seek has the rows in order already

    # No caller can name this parameter, and a subquery has another.
    parameter = s.Parameter(f"bound at {select.limit and select.limit.at}")
    run = context.decide.run
    run.arguments[parameter.key] = 0.0 if by_number else ""  # the plan is made for a bound of this kind
    bound: s.Node = s.Comparison(p.Ref(key), ">=" if first.descending else "<=", parameter)
    if isinstance(first.value, p.First):
        bound = p.Exists(block_of(first.value.block.joins, [*first.value.block.tests, bound]))
    trial = context.trial()
    narrowed = s.changed(block, tests=(*block.tests, bound))
    drivers = (driver_for(trial, narrowed, option) for option in options_for(trial, bound))
    driver = next(
        (
            each
            for each in drivers
            if each
            and each.is_exact
            and each.option.routes[0].seek.predicate
            and each.option.routes[0].seek.alias is key
        ),
        None,
    )
    if driver is None:
        return select
    driven = driver.block("a bound from the value index leaves enough rows for LIMIT")
    counters = [option.counter(context) for option in options]
    order = p.IndexOrder(key, "number" if by_number else "value")
    start = p.Block((p.Join(key, p.ValueSeek("all numbers" if by_number else "texts", (), is_sorted=True)),))
    nth_key, share = (
        context.estimates.value_at(start, order, first.descending),
        100 if context.ignores_cost else _SHARE,
    )
    enough = context.estimates.exact_rows(driven)

    def finds_bound(run: Run) -> bool:
        count, tried = max(wanted_rows(run, select), 1), None
        matches = min(
            (each(run, 2 * _WIDER * isqrt(count * key.count)) for each in counters), default=key.count
        )
        reach = 2 * count * max(key.count // max(matches, 1), 1)
        while reach <= matches * share and (value := nth_key(run, reach)) is not None:
            if by_number and abs(value) >= 2**53:
                break
            if value != tried:
                tried = run.arguments[parameter.key] = float(value) if by_number else value
                if enough(run, count) == count:
                    return True
            reach *= _WIDER
        return False

    return s.changed(select, source=s.changed(rows, block=driven)) if context.decide(finds_bound) else select


def _key_of(value: s.Node) -> Alias | None:
    if isinstance(value, p.First) and all(map(is_single, value.block.joins)):
        value = value.value
    return value.alias if isinstance(value, p.Ref) and value.alias.table in ("tag", "attribute") else None


def _is_costly(node: s.Node) -> bool:
    """Whether it lists all its matches or reads long texts, which each try at a bound would repeat."""
    if isinstance(node, s.Search) and isinstance(node.subject, p.Ref):
        return node.is_for_words or node.subject.alias.has_long
    return isinstance(node, s.InQuery | p.Matches)
