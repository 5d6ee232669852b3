"""What to tell the writer of a query that does not parse."""

from __future__ import annotations

import re
from difflib import get_close_matches

from lark import Lark, Token, UnexpectedInput, UnexpectedToken

from sgmlstore.dql.syntax import Mistake, Node

_CLAUSES = ("FROM", "WHERE", "GROUP", "ORDER", "LIMIT")
_BORROWED = (
    (
        r"\b(?:(?:left|right|inner|outer|cross) +)*join\b",
        "DQL needs no JOIN: name the elements, and they meet",
    ),
    (r"\b(?:union|intersect|except)\b", "DQL has one SELECT; combine conditions with OR, AND and NOT"),
    (r"(?<!in)(?<!in )\(\s*(select)\b", "a query inside a query stands only as x IN (SELECT ...)"),
    (r"\bfrom\s+([\w-]+\.[\w.-]+)", "a name with a dot goes in double quotes, spelt as it is stored"),
    (
        r"\bfrom\s+/?[\w:-]+(?:\s+(?:as\s+)?\w+)?\s*([,\[/])",
        "FROM takes one name; paths and filters go in the columns and in WHERE",
    ),
    (r"(?<=[\w)])(/)(?=[\d(])|(?<=[\d)])(/)", "to divide, put spaces around the /"),
    (r"==", "equality is written ="),
    (r"/(text\(\))", "an element stands for its text; leave text() out"),
    (r"/(/@)", "the attribute of any descendant is written //*/@name"),
)


def place_of(token: Token) -> Node:
    return Node(at=(token.start_pos or 0, token.end_pos or 0))


def syntax_mistake(error: UnexpectedInput, text: str, parser: Lark) -> Mistake:
    if not isinstance(error, UnexpectedToken):
        return _stray_character(text, error.pos_in_stream or 0)
    token, accepted = error.token, error.accepts or error.expected
    if borrowed := _borrowed_syntax(text, token.start_pos or 0) if token.type != "$END" else None:
        return borrowed
    spellings = {name: parser.get_terminal(name).pattern.value for name in sorted(accepted - {"$END"})}
    keywords = [name for name, spelling in spellings.items() if spelling.isalpha()]
    if token.type == "$END":
        end = len(text.rstrip())
        cause, place = "the query ends too soon", Node(at=(end, end + 1))
    else:
        cause, place = f"unexpected {token[:40]}", place_of(token)
        if close := get_close_matches(token.upper(), keywords, 1):
            return Mistake(f"{cause}; did you mean {close[0]}?", place)
    marks = [f"'{mark}'" for mark in spellings.values() if mark in (")", "]", ",")]
    return _misspelt_clause(text[: place.at[0]].rstrip()) or Mistake(
        f"{cause}; expected {_expectation(accepted, marks, keywords)}", place
    )


def _borrowed_syntax(text: str, offset: int) -> Mistake | None:
    """Advice on a piece of SQL or XPath that DQL spells otherwise, if the fault lies in it or just after."""
    for pattern, advice in _BORROWED:
        for match in re.compile(pattern, re.IGNORECASE).finditer(text, max(0, offset - 100), offset + 100):
            if match.start() <= offset and not text[match.end() : offset].strip():
                return Mistake(advice, Node(at=match.span(match.lastindex or 0)))
    return None


def _stray_character(text: str, offset: int) -> Mistake:
    character = text[offset]
    cause = f"this {character} is never closed" if character in "'\"" else f"unexpected {character!r}"
    if character in "‘’“”`":
        cause += "; write 'text' and \"Name\" in straight quotes"
    return Mistake(cause, Node(at=(offset, offset + 1)))


def _misspelt_clause(before: str) -> Mistake | None:
    """A misspelt keyword is first taken for an alias, so the fault shows one word late."""
    word = before.rsplit(maxsplit=1)[-1] if before else ""
    if word.upper() in _CLAUSES or not (close := get_close_matches(word.upper(), _CLAUSES, 1, 0.7)):
        return None
    return Mistake(
        f"unexpected {word}; did you mean {close[0]}?", Node(at=(len(before) - len(word), len(before)))
    )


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
