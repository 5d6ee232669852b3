"""For `@linkend = //*/@id`, look the one value up in the value index, in place of reading every candidate."""

from __future__ import annotations

from collections.abc import Iterator

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.aliases import Alias
from sgmlstore.dql.plan.analysis import block_of, conditions_of, fanout, is_plain, transform, without_tests
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.plan.rewriting import line_up, start_at
from sgmlstore.dql.syntax import nodes as s

# With fewer elements than this to look at from each row, the value index does not pay.
_FAR = 20


def join_by_value(select: p.Select, context: Context) -> p.Select:
    def visit(node: s.Node) -> s.Node:
        if not isinstance(node, p.Exists | p.Rows):
            return node
        joins = node.block.joins
        for place, join in enumerate(joins):
            searched = node.block if isinstance(node, p.Exists) else _with_semi_joins(node.block, join)
            for line, seeks in _lookups(context, searched, place):
                if isinstance(node, p.Exists):
                    rest = p.Block((line[0], *joins[place + 1 :]), (*node.block.tests, *join.tests))
                    found = (start_at(rest, seek) for seek in seeks)
                    return s.any_of(p.Exists(block_of((*joins[:place], *e.joins), e.tests)) for e in found)
                # The same rows must come as often as before, so only the one join changes.
                among = p.Among(tuple(start_at(p.Block(line), seek) for seek in seeks))
                changed = (*joins[:place], s.changed(join, access=among), *joins[place + 1 :])
                return s.changed(node, block=s.changed(node.block, joins=changed))
        return node

    return select if context.abilities.is_distributed else transform(select, visit)


def _with_semi_joins(block: p.Block, join: p.Join) -> p.Block:
    """The block with the joins of that one's semi-joins added, as if they were its own."""
    inner = (each for test in join.tests if isinstance(test, p.Exists) for each in test.block.joins)
    return p.Block((*block.joins, *inner), block.tests)


def _lookups(
    context: Context, block: p.Block, place: int
) -> Iterator[tuple[tuple[p.Join, ...], list[p.Join]]]:
    """The joins from this one down to an alias that equals an earlier one, and the seeks for that alias."""
    top, access = block.joins[place], block.joins[place].access
    if not isinstance(access, p.Descendants) or access.or_self or not is_plain(top):
        return
    start = p.Join(top.alias, p.Scan(), (p.Inside(top.alias, access.of),))
    later = {join.alias for join in block.joins[place:]}
    for test in conditions_of(block) if context.pays(fanout(top) > _FAR) else ():
        match test:
            case s.Comparison(p.Ref(one), "=", p.Ref(other)):
                for known, wanted in ((one, other), (other, one)):
                    line = line_up([start, *block.joins[place + 1 :]], wanted)
                    if line and known not in later and _is_indexed(known, wanted):
                        seeks = [p.EqualValue(known, "value", access.of)]
                        seeks += [p.EqualValue(known, "number", access.of)] * wanted.has_numbers
                        yield (start, *without_tests(line[-2::-1])), [p.Join(wanted, each) for each in seeks]


def _is_indexed(known: Alias, wanted: Alias) -> bool:
    """Whether every text that equals the known one is in the value index, as it is or in lower case."""
    is_surely_short = not known.has_long and (wanted.is_attribute or not known.is_attribute)
    is_case_alike = not known.has_caseless or all(path.caseless for path in wanted.paths)
    return known.table in ("tag", "attribute") and (is_surely_short or not wanted.has_long) and is_case_alike
