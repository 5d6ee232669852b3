"""How large a query may be. SQLite's parser and planner set the bounds; both databases keep to them."""

from sys import float_info
from typing import Any

from sgmlstore.dql.syntax.nodes import InQuery, Mistake, Node, Predicate, Select, Step, children

MAX_LENGTH = 1_000_000
MAX_DEPTH = 40
MAX_PREDICATES = 400
MAX_STEPS = 1_000
MAX_COLUMNS = 500
MAX_JOINS = 60
MAX_PATTERN = 10_000
MAX_SELECTS = 200


def check_length(text: str) -> None:
    if len(text) > MAX_LENGTH:
        raise Mistake(f"the query has {len(text):,} characters; the limit is {MAX_LENGTH:,}")


def check_range(number: Any, node: Node) -> None:
    if abs(number) > float_info.max:
        raise Mistake("this number is too large for a double", node)


def check_size(select: Node) -> None:
    predicates = steps = selects = 0
    pending = [(select, 0)]
    while pending:
        node, depth = pending.pop()
        predicates += isinstance(node, Predicate)
        steps += isinstance(node, Step)
        selects += isinstance(node, Select)
        if selects > MAX_SELECTS:
            raise Mistake(f"the query has more than {MAX_SELECTS} SELECTs", node)
        if depth > MAX_DEPTH:
            raise Mistake(f"the query nests more than {MAX_DEPTH} levels deep", node)
        if predicates > MAX_PREDICATES:
            raise Mistake(f"the query has more than {MAX_PREDICATES} predicates; IN takes a long list", node)
        if steps > MAX_STEPS:
            raise Mistake(f"the query has more than {MAX_STEPS:,} steps", node)
        if isinstance(node, Select) and len(node.columns) > MAX_COLUMNS:
            raise Mistake(f"the query has more than {MAX_COLUMNS} columns", node.columns[MAX_COLUMNS])
        pending += [(child, depth + 1) for child in children(node)]
        if isinstance(node, InQuery):
            pending.append((node.query, depth + 1))
