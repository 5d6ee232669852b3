"""What to tell the writer of a query that is wrong."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from itertools import pairwise

from lark import Lark, Token, UnexpectedInput, UnexpectedToken

from sgmlstore.dql.functions import FUNCTIONS
from sgmlstore.dql.syntax.lexemes import AFTER_OPERAND, BEFORE_OPERAND, lexemes
from sgmlstore.dql.syntax.nodes import Mistake, Node
from sgmlstore.errors import QueryError

_CLAUSES = ("FROM", "WHERE", "GROUP", "ORDER", "LIMIT")
_BORROWED = (
    (
        r"\b(?:(?:left|right|inner|outer|cross) +)*join\b",
        "DQL needs no JOIN: name the elements and they meet, or follow an id with REF(@attribute)",
    ),
    (
        r"\b(intersect|except)\s+select\b",
        "to keep or drop another query's rows, write x [NOT] IN (SELECT ...)",
    ),
    (r"\bexcept\b", "EXCEPT stands inside a function, as in TEXT(sp EXCEPT stage)"),
    (r"(?<!\|)\|(?!\|)", "a choice of names goes in brackets of its own, as in (sect1 | refentry)"),
    (r"(?<!in)(?<!in )\(\s*(select)\b", "a query inside a query stands only as x IN (SELECT ...)"),
    (r"\bfrom\s+([\w-]+\.[\w.-]+)", "a name with a dot goes in double quotes, spelt as it is stored"),
    (
        r"\bfrom\s+/?[\w:-]+(?:\s+(?:as\s+)?\w+)?\s*([,/])",
        "FROM takes one name; paths go in the columns and in WHERE",
    ),
    (r"(?<=[\w)])(/)(?=[\d(])|(?<=[\d)])(/)", "to divide, put spaces around the /"),
    (r"\b(filter)\s*\(", "put the filter on the argument, as in COUNT(sp[@who = '#a'])"),
    (r"\b(over)\s*\(", "DQL has no window functions; write the rows to a table and use SQL there"),
    (r"\b(date)\s*'", "write a date as plain text, such as '2012-01-01'"),
    (r"::\s*\w+", "write CAST(x AS INTEGER), or REAL, TEXT or DATE"),
    (r"!?~", "write x REGEXP 'pattern'"),
    (r"==", "equality is written ="),
    (r"/(text\(\))", "an element stands for its text; leave text() out"),
    (r"/(/@)", "the attribute of any descendant is written //*/@name"),
)

_OTHER_NAMES = {
    "CONCAT": "a || b",
    "ARRAY_AGG": "LIST(x)",
    "IFNULL": "COALESCE(a, b)",
    "STRING": "TEXT(x)",
}


def place_of(token: Token) -> Node:
    return Node(at=(token.start_pos or 0, token.end_pos or 0))


@contextmanager
def mistakes_in(text: str) -> Iterator[None]:
    try:
        yield
    except Mistake as mistake:
        raise query_error(mistake, text) from None


def query_error(mistake: Mistake, text: str) -> QueryError:
    start, end = mistake.at or (None, 0)
    return QueryError(mistake.cause, text, start, end - (start or 0), mistake.rewrites)


def similar_keywords(word: str, keywords: Iterable[str]) -> list[str]:
    """The keywords that a word is a slip of the finger away from, the nearest first."""
    from rapidfuzz.distance import OSA

    distances = {keyword: OSA.distance(word.upper(), keyword) for keyword in keywords}
    near = [keyword for keyword, distance in distances.items() if 0 < distance <= 1 + (len(keyword) > 5)]
    return sorted(near, key=lambda keyword: (distances[keyword], -len(keyword)))


def unknown_function(name: Token) -> Mistake:
    known = [*FUNCTIONS, "CAST", "NEXT", "PREVIOUS", "ANCESTOR", "REF"]
    if advice := _OTHER_NAMES.get(name.upper()):
        return Mistake(f"there is no function {name}; write {advice}", place_of(name))
    close = similar_keywords(name, [*known, "NOT", "DISTINCT"]) or get_close_matches(name.upper(), known, 1)
    return Mistake(
        f"there is no function {name}" + (f"; did you mean {close[0]}?" if close else ""), place_of(name)
    )


def syntax_mistake(error: UnexpectedInput, text: str, parser: Lark, start: str) -> Mistake:
    if not isinstance(error, UnexpectedToken):
        offset = error.pos_in_stream or 0
        is_borrowed = text[offset] in ":~" and _borrowed_syntax(text, offset)
        return is_borrowed or _unexpected_character(text, offset)
    token, accepted = error.token, error.accepts or error.expected
    if token.type == "$END":
        end = len(text.rstrip())
        cause, place = "the query ends too soon", Node(at=(end, end + 1))
    else:
        cause, place = f"unexpected {token[:40]}", place_of(token)
    offset = place.at[0]
    borrowed = None if token.type == "$END" else _borrowed_syntax(text, offset)
    if (
        known := _comma_before_from(text, offset)
        or borrowed
        or _misspelt_keyword(text, offset, parser, start)
    ):
        return known
    spellings = {name: parser.get_terminal(name).pattern.value for name in sorted(accepted - {"$END"})}
    keywords = [name for name, spelling in spellings.items() if spelling.isalpha()]
    marks = [f"'{mark}'" for mark in spellings.values() if mark in (")", "]", ",")]
    return Mistake(f"{cause}; expected {_expectation(accepted, marks, keywords)}", place)


def _comma_before_from(text: str, offset: int) -> Mistake | None:
    """FROM is then taken for the name of an element, so the fault shows later."""
    for comma, word in pairwise(piece for piece in lexemes(text[:offset]) if piece.kind != "comment"):
        if comma.text == "," and word.text.upper() == "FROM" and word.start > offset - 200:
            return Mistake("there is no column after this comma", Node(at=(comma.start, comma.end)))
    return None


def _misspelt_keyword(text: str, offset: int, parser: Lark, start: str) -> Mistake | None:
    """A word at the fault, or just before it, that lets the query parse further if it becomes a keyword."""
    pieces = [piece for piece in lexemes(text) if piece.start <= offset][-3:]
    for word in (piece for piece in reversed(pieces) if piece.kind in ("name", "function")):
        for keyword in similar_keywords(word.text, (*BEFORE_OPERAND, *AFTER_OPERAND)):
            try:
                parser.parse(text[: word.start] + keyword + text[word.end :], start)
            except UnexpectedInput as error:
                reached = (error.pos_in_stream or 0) - len(keyword) + len(word.text)
                if reached <= max(offset, word.end + 1):
                    continue
            return Mistake(
                f"unexpected {word.text}; did you mean {keyword}?", Node(at=(word.start, word.end))
            )
    return None


def _borrowed_syntax(text: str, offset: int) -> Mistake | None:
    """Advice on a piece of SQL or XPath that DQL spells otherwise, if the fault lies in it or just after."""
    for pattern, advice in _BORROWED:
        for match in re.compile(pattern, re.IGNORECASE).finditer(text, max(0, offset - 100), offset + 100):
            if match.start() <= offset and not text[match.end() : offset].strip():
                return Mistake(advice, Node(at=match.span(match.lastindex or 0)))
    return None


def _unexpected_character(text: str, offset: int) -> Mistake:
    character = text[offset]
    cause = f"this {character} is never closed" if character in "'\"" else f"unexpected {character!r}"
    if character in "‘’“”`":
        cause += "; write 'text' and \"Name\" in straight quotes"
    return Mistake(cause, Node(at=(offset, offset + 1)))


def _expectation(accepted: set[str], marks: list[str], keywords: list[str]) -> str:
    if "STRING" in accepted:
        return "a name, a value or a function"
    clauses = [word for word in keywords if word in (*_CLAUSES, "THEN", "END")]
    wanted = [*marks, *(clauses or keywords[:8])]
    if "NAME" in accepted and not clauses:
        wanted.append("a name")
    if "$END" in accepted:
        wanted.append("the end of the query")
    *most, last = wanted or ["an operator"]
    return f"{', '.join(most)} or {last}" if most else last
