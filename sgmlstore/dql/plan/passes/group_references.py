"""To group by what an attribute refers to, follow each of a document's equal attributes only once.

In `SELECT REF(@who)/persName, COUNT(*) FROM sp GROUP BY 1`, a character's first speech stands for them all.
"""

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.analysis import uses
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.plan.rewriting import counts_by_element
from sgmlstore.dql.syntax import nodes as s

# It pays with this many times as many references as there are ids, or where a text has so many words.
_REPEATS, _MANY_WORDS = 4, 100


def group_references(select: p.Select, context: Context) -> p.Select:
    source = select.source
    if context.abilities.is_distributed:
        return select
    if isinstance(source, p.Groups):
        return s.changed(select, source=p.Groups(tuple(_grouped(context, part) for part in source.parts)))
    if select.distinct:
        as_groups = p.Part(source, (*select.columns, *select.order_by), ())
        return s.changed(select, source=_grouped(context, as_groups).rows)
    return select


def _grouped(context: Context, part: p.Part) -> p.Part:
    rows, joins = part.rows, part.rows.block.joins
    # The joins must begin with an element, its attribute and its document, and go on to what that refers to.
    match joins:
        case (
            p.Join(element) as first,
            p.Join(attribute, p.Attributes(owner)) as second,
            p.Join(_, p.DocumentOf(of)),
            p.Join(_, p.Referenced(source, ids=ids)),
            *_,
        ) if element is owner is of and source is attribute:
            pass
        case _:
            return part
    is_counted_by_element = not part.once or (part.once == (element,) and counts_by_element(part))
    counts = [each.count for each in part.inputs if each.count and uses(each.count) == {element}]
    reads_long_texts = any(alias.average_words > _MANY_WORDS for alias in uses(*part.keys))
    if (
        rows.identity is not None
        or rows.order[:1] not in ((), (p.FirstId((element,)),))
        or len(attribute.name_ids) > 1
        or len(counts) < len(part.inputs)
        or not is_counted_by_element
        or not context.pays(attribute.count > _REPEATS * ids.count or reads_long_texts)
    ):
        return part
    later = (*joins[2].tests, *joins[3].tests, *joins[4:], *rows.block.tests, *part.keys)
    if part.weight or not uses(*later).isdisjoint({element, attribute}):
        return part
    group = context.new_alias("equal", table="value")
    equal = p.EqualAttributes(
        p.Block((first, second)), element if second.optional else attribute, attribute, (*counts,)
    )
    found_again = p.Join(element, p.Listed(group, group, "source")), s.changed(second, tests=())
    block = s.changed(rows.block, joins=(p.Join(group, equal), *found_again, *joins[2:]))
    inputs = (s.changed(each, count=p.Total(group, place)) for place, each in enumerate(part.inputs, 1))
    weight = p.Total(group, 0) if part.is_own else None
    return s.changed(part, rows=s.changed(rows, block=block), inputs=tuple(inputs), weight=weight)
