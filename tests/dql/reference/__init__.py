"""A slow, plain evaluator of DQL over trees in memory, to compare the compiler with.

It shares only the tokenizer, the number syntax and the search-box parser with the product.
It knows no SCORE or SNIPPET, and a name that is not stored is a missing element.
"""

from tests.dql.reference.documents import Collection
from tests.dql.reference.parser import parse
from tests.dql.reference.rows import run
from tests.dql.reference.syntax import Refused

__all__ = ["Collection", "Refused", "evaluate"]


def evaluate(collection, dql, params=None):
    """The rows of a query as tuples, with elements as their text."""
    return run(parse(dql, params), collection)
