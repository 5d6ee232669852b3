"""For a word search in TEXT(x EXCEPT ...), read only the elements that have one of its words."""

from __future__ import annotations

from sgmlstore.dql.operands.predicates import needle
from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.analysis import block_of, transform
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.plan.passes.choose_ancestor_search import choose_ancestor_search
from sgmlstore.dql.plan.seeks import by_word_of
from sgmlstore.dql.syntax import nodes as s


def narrow_candidates(select: p.Select, context: Context) -> p.Select:
    def visit(node: s.Node) -> s.Node:
        if not isinstance(node, p.Matches) or not isinstance(node.search.subject, p.TextWithout):
            return node
        if node.is_scored:
            return node  # a score depends on how rare the words are among all the texts
        search = node.search
        if (seek := by_word_of(context, search, node.search.subject)) is None:
            return node
        first, *others = seek.branches
        certain = None
        if search.operator == "CONTAINS" and context.decide(
            lambda run: run.once(needle, search).longest == 1
        ):
            # A word in a text row that stays is a match. One that tags run through is in a row without text.
            has_no_text = s.Comparison(p.Ref(first.joins[0].alias), "=", s.Constant(""))
            certain = s.changed(first, tests=(*first.tests, s.Not(has_no_text)))
            first = block_of(first.joins, (*first.tests, has_no_text))
        candidates = p.Block((p.Join(node.alias, p.Among((first, *others))),))
        improved = [choose_ancestor_search(each, context) if each else None for each in (candidates, certain)]
        return s.changed(node, candidates=improved[0], certain=improved[1])

    return transform(select, visit)
