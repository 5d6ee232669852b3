"""REGEXP: the syntax that Python and PostgreSQL share, and the text that a match must hold."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

from sgmlstore.dql.operands.parameters import storable
from sgmlstore.dql.operands.patterns import Like, check_pattern_length
from sgmlstore.dql.syntax.limits import MAX_PATTERN
from sgmlstore.dql.syntax.nodes import Mistake, Node

_ESCAPE = r"\\(?:u[0-9a-fA-F]{4}|.?)"
_PART = re.compile(
    rf"""(?P<set>\[\^?\]?(?:\\.|[^\]\\])*\])|(?P<escape>{_ESCAPE})|(?P<open>\((?:\?.?)?)|(?P<close>\))
    |(?P<repeat>(?:[*+?]|\{{[0-9]*,?[0-9]*\}})[?+]?)|(?P<mark>[{{.^$|])|(?P<character>.)""",
    re.DOTALL | re.VERBOSE,
)
_MEMBER = re.compile(rf"({_ESCAPE}|.)(?:-({_ESCAPE}|.))?", re.DOTALL)
_COUNT = re.compile(r"\{([0-9]+)(?:,([0-9]*))?\}\??")
_MOST_REPEATS = 255
_CLASSES = {"d": r"\p{Nd}", "s": r"\p{White_Space}", "w": r"\p{L}\p{N}_"}
_PROPERTY = re.compile(r"\\p\{\w+\}|\\.", re.DOTALL)
_LOOKAHEADS = ("(?=", "(?!")


@dataclass(frozen=True)
class Regexp:
    # Its classes are Unicode properties, as the `regex` package takes them.
    portable: str
    # Every text that has a match also matches this.
    implied: Like
    # Whether a text has a match as soon as any part of it does.
    is_infix: bool

    @cached_property
    def expanded(self) -> str:
        """With the characters of its classes listed: PostgreSQL's own idea of them depends on its locale."""
        return _PROPERTY.sub(lambda each: _members(each[0]) if each[0][1] == "p" else each[0], self.portable)


@lru_cache(maxsize=64)
def parse_regexp(pattern: str, node: Node) -> Regexp:
    check_pattern_length(pattern, node)
    parts = list(_PART.finditer(storable(pattern)))
    portable = "".join(_portable(part, node) for part in parts)
    try:
        # Rewriting the classes would hide their faults and move the others' positions.
        re.compile("".join(_without_nested_set(part[0]) if part["set"] else part[0] for part in parts))
    except (re.error, RecursionError) as error:
        raise Mistake(f"this is no regular expression: {error}", node) from None
    _check_repeats(parts, node)
    texts = _required_texts(parts)
    is_infix = not any(part[0] in ("^", "$", *_LOOKAHEADS) for part in parts)
    return Regexp(portable, Like(("", *texts, ""), "%" * (len(texts) + 1)), is_infix)


def _unportable(part: str, node: Node, advice: str = "") -> Mistake:
    return Mistake(f"REGEXP does not take {part}, which differs between the databases{advice}", node)


def _portable(part: re.Match[str], node: Node) -> str:
    text = part[0]
    if part["escape"]:
        return _escape(text, False, node)
    if part["set"]:
        return _set(text, node)
    if part["open"] and text not in ("(", "(?:", *_LOOKAHEADS):
        raise _unportable(text, node, "; to ignore case, write LOWER(x) REGEXP ..." if text == "(?i" else "")
    if text == "{":
        raise _unportable("a bare {", node, "; write \\{")
    if part["repeat"] and text[0] == "{":
        count = _COUNT.fullmatch(text)
        if count is None or any(float(each or 0) > _MOST_REPEATS for each in count.groups()):
            raise _unportable(text, node, f"; write {{m,n}} with numbers up to {_MOST_REPEATS}")
    elif part["repeat"] and text[1:] == "+":
        raise _unportable(text, node)
    # Python's $ also matches before a last line break.
    return r"\Z" if text == "$" else text


@cache
def _members(unicode_property: str) -> str:
    import regex

    runs = regex.findall(f"{unicode_property}+", "".join(map(chr, range(sys.maxunicode // 4))))
    return "".join(f"{run[0]}-{run[-1]}" for run in runs)


def _escape(escape: str, in_set: bool, node: Node) -> str:
    letter = escape[1:]
    if letter in _CLASSES:
        return _CLASSES[letter] if in_set else f"[{_CLASSES[letter]}]"
    if letter in ("D", "S", "W") and not in_set:
        return f"[^{_CLASSES[letter.lower()]}]"
    if len(letter) == 5 or letter in ("t", "n", "r") or _is_escaped_punctuation(escape):
        return escape
    advice = "; CONTAINS finds whole words" if letter == "b" else ""
    raise _unportable(escape, node, advice)


def _is_escaped_punctuation(text: str) -> bool:
    return len(text) == 2 and text[0] == "\\" and text.isascii() and not text[1].isalnum()


def _set(text: str, node: Node) -> str:
    if unclear := re.search(r"(?<!\\)\[[:.=]|--|&&|~~|\|\|", text[1:-1]):
        raise _unportable(f"{unclear[0]} in a set", node)
    opening = "[^" if text.startswith("[^") else "["

    def written(end: str) -> str:
        return _escape(end, True, node) if end[0] == "\\" else f"\\{end}" if end in "[]-^" else end

    members = _MEMBER.finditer(text[len(opening) : -1])
    return opening + "".join("-".join(map(written, filter(None, each.groups()))) for each in members) + "]"


def _without_nested_set(text: str) -> str:
    """`re` warns that it may one day read [[ otherwise."""
    return "[\\" + text[1:] if text.startswith("[[") else text


def _check_repeats(parts: Sequence[re.Match[str]], node: Node) -> None:
    """Both databases write out what is repeated, so counts inside one another multiply."""
    groups, sizes, latest, closed = [""], [0], 0, ""
    for part in parts:
        if part["open"]:
            groups.append(part[0])
            sizes.append(0)
        elif part["repeat"]:
            if closed in _LOOKAHEADS:
                raise _unportable("a repeated lookahead", node)
            sizes[-1] += latest * (max([1, *map(int, re.findall("[0-9]+", part[0]))]) - 1)
        else:
            closed, latest = (groups.pop(), sizes.pop()) if part["close"] else ("", 1)
            sizes[-1] += latest
    if sizes[0] > MAX_PATTERN:
        raise Mistake(f"with its repeats written out, the pattern is past the limit of {MAX_PATTERN:,}", node)


def _required_texts(parts: Sequence[re.Match[str]]) -> list[str]:
    """The runs of plain characters outside all groups, which stand in every match in this order."""
    runs: list[list[str]] = [[]]
    depth = 0
    for part in parts:
        depth += bool(part["open"]) - bool(part["close"])
        if depth == 0 and part[0] == "|":
            return []
        if depth == 0 and (part["character"] or _is_escaped_punctuation(part[0])):
            runs[-1].append(part[0][-1])
        else:
            if part["repeat"]:
                del runs[-1][-1:]
            runs.append([])
    return ["".join(run) for run in runs if run]
