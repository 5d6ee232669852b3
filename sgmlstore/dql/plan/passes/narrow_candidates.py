"""For a word search in TEXT(x EXCEPT ...), test only the elements in which the word index has one of its
words."""

from __future__ import annotations

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.analysis import transform
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.plan.seeks import by_word_of
from sgmlstore.dql.syntax import nodes as s


def narrow_candidates(select: p.Select, context: Context) -> p.Select:
    def visit(node: s.Node) -> s.Node:
        if not isinstance(node, p.Matches) or not isinstance(node.search.subject, p.TextWithout):
            return node
        seek = by_word_of(context, node.search, node.search.subject)
        return s.changed(node, candidates=p.Block((seek.join(),))) if seek else node

    return transform(select, visit)
