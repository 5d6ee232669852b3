"""The pieces of DQL text that may be unfinished or wrong, for highlighting, completing and splitting it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sgmlstore.dql.syntax.nodes import Name

# A keyword is known by its place, since most of these words are also the names of elements.
BEFORE_OPERAND = ("SELECT", "EXPLAIN", "DISTINCT", "FROM", "NOT", "CASE", "WHEN", "NULL", "TRUE", "FALSE")
AFTER_OPERAND = (
    *("FROM", "WHERE", "AND", "OR", "NOT", "AS", "LIKE", "ILIKE", "CONTAINS", "MATCH", "REGEXP", "IN", "IS"),
    *("BETWEEN", "ESCAPE", "GROUP", "ORDER", "BY", "HAVING", "LIMIT", "OFFSET", "ASC", "DESC", "NULLS"),
    *("FIRST", "LAST", "WHEN", "THEN", "ELSE", "END", "UNION", "ALL", "EXCEPT"),
)
# After these, as after an operand, another keyword is due.
_KEYWORD_FOLLOWS = frozenset(
    {"NULL", "TRUE", "FALSE", "GROUP", "ORDER", "ASC", "DESC", "NULLS", "FIRST", "LAST", "END"}
)

# As in the grammar, which is not loaded just to split a script. A test keeps the two alike.
_LETTER = r"[^\x00-\x40\[-^`{-\xa9\u2000-\u200b\u2010-\u206f\u3000]"
_WORD = f"{_LETTER}(?:{_LETTER}|[0-9]|-(?!-))*"
NAME = f"{_WORD}(?::{_WORD})?"
_PIECES = re.compile(
    rf"""(?P<comment>--.*|(?<![\w\]"/*.])/\*(?!/)(?!(?<=\)/\*)(?i:\s*[,\[)]|\s+from\b))(?s:.*?)(?:\*/|\Z))
    |(?P<string>'[^']*(?:''[^']*)*'?)
    |(?P<parameter>:\w+|\?)
    |(?P<number>\d+\.?\d*(?:[eE][+-]?\d+)?)
    |(?P<attribute>@(?:"[^"]*"?|{NAME})?)
    |(?P<function>(?:{NAME})(?=\())
    |(?P<name>"[^"]*(?:""[^"]*)*"?|{NAME})
    |(?P<mark>//|\.\.|\S)""",
    re.VERBOSE,
)


class Lexeme(NamedTuple):
    kind: str  # "keyword", or a group of _PIECES
    text: str
    start: int
    ends_operand: bool  # whether an operator or a keyword is due next

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def lexemes(text: str) -> Iterator[Lexeme]:
    after_operand, previous = False, ""
    for match in _PIECES.finditer(text):
        kind, piece = match.lastgroup or "", match[0]
        if kind in ("name", "function") and _is_keyword(piece.upper(), after_operand, previous.upper()):
            kind, word = "keyword", piece.upper()
            after_operand = word in _KEYWORD_FOLLOWS or (word == "NOT" and after_operand)
        elif kind == "mark":
            is_step = piece == ".." or (piece == "*" and not after_operand)
            kind, after_operand = ("name" if is_step else kind), is_step or piece in ")]"
        elif kind != "comment":
            after_operand = True
        previous = piece
        yield Lexeme(kind, piece, match.start(), after_operand)


def _is_keyword(word: str, after_operand: bool, previous: str) -> bool:
    if word == "ALL":
        return previous == "UNION"
    if after_operand:
        return word in AFTER_OPERAND
    # In `SELECT chapter/ FROM book`, a step has yet to be typed.
    return word == "FROM" if previous in ("/", "//", ".") else word in BEFORE_OPERAND


def name_of(written: str) -> Name:
    if written.startswith('"'):
        return Name(written.strip('"'), True, written.strip('"'))
    return Name(written.casefold(), False, written)


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def as_written(name: str) -> str:
    """A stored name as a query can write it: in quotes only where it needs them."""
    return name if re.fullmatch(NAME, name) and name.upper() not in BEFORE_OPERAND else quoted(name)


def statements(text: str) -> tuple[list[str], str]:
    """The statements that a semicolon ends, and what follows the last. Mere comments count as nothing."""
    ended: list[str] = []
    start = None
    for lexeme in lexemes(text):
        if lexeme.text == ";":
            if start is not None:
                ended.append(text[start : lexeme.start])
            start = None
        elif start is None and not _is_closed_comment(lexeme):
            start = lexeme.start
    return ended, "" if start is None else text[start:]


def _is_closed_comment(lexeme: Lexeme) -> bool:
    return lexeme.kind == "comment" and (lexeme.text.startswith("--") or lexeme.text[2:].endswith("*/"))
