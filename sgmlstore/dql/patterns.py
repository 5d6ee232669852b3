"""The patterns of LIKE and REGEXP."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache

from sgmlstore.dql.limits import MAX_PATTERN
from sgmlstore.dql.parameters import storable
from sgmlstore.dql.syntax import Mistake, Node


@dataclass(frozen=True)
class Like:
    """Pieces of plain text, with one wildcard between each two."""

    pieces: tuple[str, ...]
    wildcards: str

    def spelt(self, escaped: Callable[[str], str], any_text: str, any_character: str) -> str:
        marks = [any_text if wildcard == "%" else any_character for wildcard in self.wildcards]
        return "".join(escaped(piece) + mark for piece, mark in zip(self.pieces, [*marks, ""], strict=True))

    @property
    def is_infix(self) -> bool:
        """Whether a text matches as soon as any part of it does."""
        return self.wildcards[:1] == self.wildcards[-1:] == "%" and not self.pieces[0] and not self.pieces[-1]


def _check_length(pattern: str, node: Node) -> None:
    if len(pattern) > MAX_PATTERN:
        raise Mistake(f"the pattern has {len(pattern):,} characters; the limit is {MAX_PATTERN:,}", node)


def parse_like(pattern: str, escape: str | None, lowered: bool, node: Node) -> Like:
    _check_length(pattern, node)
    if escape is not None and len(escape) != 1:
        raise Mistake("ESCAPE takes one character", node)
    pieces, wildcards = [""], ""
    escaped = f"{re.escape(escape)}.?|" if escape else ""
    for place, part in enumerate(re.split(f"(?s)({escaped}[%_])", storable(pattern))):
        if place % 2 == 0:
            pieces[-1] += part
        elif part == escape:
            raise Mistake("the pattern ends in its escape character", node)
        elif len(part) == 2:
            pieces[-1] += part[1]
        elif part == "_" or pieces[-1] or not wildcards.endswith("%"):
            pieces.append("")
            wildcards += part
    return Like(tuple(piece.lower() if lowered else piece for piece in pieces), wildcards)


_REGEXP_PART = re.compile(
    r"""(?P<set>\[\^?\]?(?:\\.|[^\]\\])*\])|(?P<escape>\\(?:u[0-9a-fA-F]{4}|.?))|(?P<group>\(\?.?)"""
    r"""|(?P<repeat>(?:[*+?]|\{[0-9]*,?[0-9]*\})[?+]?)|(?P<brace>\{)""",
    re.DOTALL,
)
_COUNT = re.compile(r"\{([0-9]+)(?:,([0-9]*))?\}\??")
_MOST_REPEATS = 255


@cache
def _members(letter: str) -> str:
    """The characters of \\d, \\s or \\w, spelt out: PostgreSQL's own idea of them depends on its locale."""
    if letter == "s":
        return " "  # all white space in an element's text is this
    runs = re.findall(f"\\{letter}+", "".join(map(chr, range(sys.maxunicode // 4))))
    return "".join(f"{run[0]}-{run[-1]}" for run in runs)


def _escape(escape: str, in_set: bool, node: Node) -> str:
    letter = escape[1:]
    if letter in ("d", "s", "w"):
        return _members(letter) if in_set else f"[{_members(letter)}]"
    if letter in ("D", "S", "W") and not in_set:
        return f"[^{_members(letter.lower())}]"
    if (
        len(letter) == 5
        or letter in ("t", "n", "r")
        or (letter.isascii() and letter and not letter.isalnum())
    ):
        return escape
    advice = "; CONTAINS finds whole words" if letter == "b" else ""
    raise _unportable(escape, node, advice)


def _unportable(part: str, node: Node, advice: str = "") -> Mistake:
    return Mistake(f"REGEXP does not take {part}, which differs between the databases{advice}", node)


def _portable(part: re.Match[str], node: Node) -> str:
    text = part[0]
    if part["escape"]:
        return _escape(text, False, node)
    if part["set"]:
        if unclear := re.search(r"(?<!\\)\[[:.=]|--|&&|~~|\|\|", text[1:-1]):
            raise _unportable(f"{unclear[0]} in a set", node)
        return re.sub(r"\\(?:u[0-9a-fA-F]{4}|.)", lambda each: _escape(each[0], True, node), text)
    if part["group"] and text not in ("(?:", "(?=", "(?!"):
        raise _unportable(text, node, "; to ignore case, write LOWER(x) REGEXP ..." if text == "(?i" else "")
    if part["brace"]:
        raise _unportable("a bare {", node, "; write \\{")
    if part["repeat"] and text[0] == "{":
        count = _COUNT.fullmatch(text)
        if count is None or any(int(each or 0) > _MOST_REPEATS for each in count.groups()):
            raise _unportable(text, node, f"; write {{m,n}} with numbers up to {_MOST_REPEATS}")
    elif part["repeat"] and text[1:] == "+":
        raise _unportable(text, node)
    return text


@lru_cache(maxsize=64)
def portable_regexp(pattern: str, node: Node) -> str:
    """The pattern in the syntax that Python and PostgreSQL share."""
    _check_length(pattern, node)
    portable = _REGEXP_PART.sub(lambda part: _portable(part, node), storable(pattern))
    try:
        re.compile(pattern)
    except (re.error, RecursionError) as error:
        raise Mistake(f"this is no regular expression: {error}", node) from None
    return portable
