"""A slow, plain evaluator of DQL over trees in memory, to compare the compiler with.

It shares only the tokenizer, the roles of names and the search-box parser with the product.
It knows no SCORE, SNIPPET or MARKDOWN, and a name that is not stored is a missing element.
"""

from tests.dql.reference.documents import Collection
from tests.dql.reference.parser import parse
from tests.dql.reference.rows import run
from tests.dql.reference.syntax import Refused

__all__ = ["Collection", "Refused", "evaluate"]


def evaluate(collection, dql, params=None):
    """The rows of a query as tuples, with elements as their text."""
    rows = run(parse(dql, params), collection)
    return [tuple(list(cell) if isinstance(cell, tuple) else cell for cell in row) for row in rows]
