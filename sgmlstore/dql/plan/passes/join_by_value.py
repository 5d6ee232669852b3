"""For `@linkend = //*/@id`, look the one value up in the value index, in place of reading every candidate."""

from __future__ import annotations

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.aliases import Alias
from sgmlstore.dql.plan.analysis import block_of, conditions_of, fanout, is_plain, transform
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.plan.rewriting import line_up, start_at
from sgmlstore.dql.syntax import nodes as s

# With fewer elements than this to look at from each row, the value index does not pay.
_FAR = 20


def join_by_value(select: p.Select, context: Context) -> p.Select:
    if context.abilities.is_distributed:
        return select
    return transform(
        select, lambda node: _by_value(context, node.block) or node if isinstance(node, p.Exists) else node
    )


def _by_value(context: Context, block: p.Block) -> s.Node | None:
    place = next(
        (place for place, join in enumerate(block.joins) if isinstance(join.access, p.Descendants)), None
    )
    if place is None:
        return None
    before, (top, *rest) = block.joins[:place], block.joins[place:]
    assert isinstance(top.access, p.Descendants)
    if top.access.or_self or not is_plain(top) or not context.pays(fanout(top) > _FAR):
        return None
    source, own = top.access.of, {join.alias for join in (top, *rest)}
    inner = p.Block((s.changed(top, access=p.Scan()), *rest), (*block.tests, p.Inside(top.alias, source)))
    for test in conditions_of(inner):
        match test:
            case s.Comparison(p.Ref(one), "=", p.Ref(other)):
                for known, wanted in ((one, other), (other, one)):
                    if known not in own and _is_indexed(known, wanted) and line_up(inner.joins, wanted):
                        columns = ("value", "number")[: 1 + (known.has_numbers and wanted.has_numbers)]
                        seeks = (p.Join(wanted, p.EqualValue(known, column, source)) for column in columns)  # type: ignore[arg-type]
                        found = (start_at(inner, seek) for seek in seeks)
                        return s.any_of(
                            p.Exists(block_of((*before, *each.joins), each.tests)) for each in found
                        )
    return None


def _is_indexed(known: Alias, wanted: Alias) -> bool:
    """Whether every text that equals the known one is in the value index, as it is or in lower case."""
    is_surely_short = not known.has_long and (wanted.is_attribute or not known.is_attribute)
    is_case_alike = not known.has_caseless or all(path.caseless for path in wanted.paths)
    return known.table in ("tag", "attribute") and (is_surely_short or not wanted.has_long) and is_case_alike
