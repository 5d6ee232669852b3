"""To group by what an attribute refers to, follow each of a document's equal attributes only once.

In `SELECT REF(@who)/persName, COUNT(*) FROM sp GROUP BY 1`, a character's first speech stands for them all.
"""

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.aliases import Alias
from sgmlstore.dql.plan.analysis import determined, uses
from sgmlstore.dql.plan.context import Context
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
    joins = part.rows.block.joins
    for place, join in enumerate(joins):
        if isinstance(reference := join.access, p.Referenced):
            attribute = next((each for each in joins if each.alias is reference.of), None)
            if attribute and isinstance(attribute.access, p.Attributes) and _pays(context, part, reference):
                return _rewritten(context, part, place, reference, attribute, attribute.access.of) or part
    return part


def _pays(context: Context, part: p.Part, reference: p.Referenced) -> bool:
    reads_long_texts = any(alias.average_words > _MANY_WORDS for alias in uses(*part.keys))
    return context.pays(reference.of.count > _REPEATS * reference.ids.count or reads_long_texts)


def _rewritten(
    context: Context, part: p.Part, place: int, reference: p.Referenced, attribute: p.Join, element: Alias
) -> p.Part | None:
    """The joins before `place` are grouped. None unless all elements with one text give the same rows."""
    rows, document = part.rows, p.Join(reference.document, p.DocumentOf(element))
    before, after = [join for join in rows.block.joins[:place] if join != document], rows.block.joins[place:]
    grouped = {join.alias for join in before} - {document.alias}
    counts = [each.count for each in part.inputs if each.count and uses(each.count) == {element}]
    is_one_row_each = (
        rows.identity is None
        and len(attribute.alias.name_ids) == 1
        and not (attribute.optional and attribute.tests)
        and any(join.alias is element and not join.optional for join in before)
        and determined(before, [element]) >= grouped
    )
    needs_only_the_text = (
        grouped.isdisjoint(uses(*after[0].tests, *after[1:], *rows.block.tests, *part.keys))
        and not uses(p.Block(tuple(before)))
        and len(counts) == len(part.inputs)
        and part.once in ((), (element,))
        and part.weight is None
    )
    is_ordered_by_element = rows.order[:1] in ((), (p.FirstId((element,)),)) and grouped & uses(
        *rows.order
    ) <= {element, attribute.alias}
    if not (is_one_row_each and needs_only_the_text and is_ordered_by_element):
        return None
    group, first = (
        context.new_alias("equal", table="value"),
        element if attribute.optional else attribute.alias,
    )
    joins = (
        p.Join(group, p.EqualAttributes(p.Block(tuple(before)), first, attribute.alias, tuple(counts))),
        p.Join(element, p.Listed(group, group, "source")),
        s.changed(attribute, tests=()),
        document,
        *after,
    )
    inputs = (s.changed(each, count=p.Total(group, index)) for index, each in enumerate(part.inputs, 1))
    return s.changed(
        part,
        rows=s.changed(rows, block=s.changed(rows.block, joins=joins)),
        inputs=tuple(inputs),
        weight=p.Total(group, 0) if part.is_own else None,
    )
