"""What may be typed at the cursor: the names that fit the place, then functions and keywords."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal, TypeAlias

from sgmlstore.dql.functions import FUNCTIONS
from sgmlstore.dql.syntax.lexemes import AFTER_OPERAND, BEFORE_OPERAND, NAME, Lexeme, lexemes, name_of, quoted
from sgmlstore.dql.syntax.names import ID_ATTRIBUTES, matching
from sgmlstore.storage.structure import PathNode, Structure, enclosing

_WORDS = ("name", "attribute", "function", "keyword")
_UNQUOTED = re.compile(NAME)
_FOLLOWERS = {
    "": ("SELECT", "EXPLAIN"),
    "EXPLAIN": ("SELECT",),
    "UNION": ("SELECT", "ALL"),
    "ALL": ("SELECT",),
    "GROUP": ("BY",),
    "ORDER": ("BY",),
    "NULLS": ("FIRST", "LAST"),
    "IS": ("NULL", "NOT NULL"),
    **dict.fromkeys(("AS", "LIMIT", "OFFSET", "ESCAPE"), ()),
}
_CONNECTIVES = [
    f"{word} BY" if word in ("GROUP", "ORDER") else word
    for word in AFTER_OPERAND
    if word not in ("BY", "FIRST", "LAST", "ALL")
]


@dataclass(frozen=True, slots=True)
class Completion:
    """`text` replaces what stands from `start` to the cursor. `count` says how many are stored there."""

    text: str
    start: int
    kind: Literal["element", "attribute", "function", "keyword"]
    count: int | None = None


_STEP_FUNCTIONS = ("NEXT", "PREVIOUS", "ANCESTOR", "REF")
# The way to some elements from above the documents: each step's separator, then its names. No separator means
# the elements reached so far or any inside them; "..", ANCESTOR and REF stand as separators too.
_Route: TypeAlias = tuple[tuple[str, ...], ...]
_NOWHERE: _Route = (("/", '""'),)


@dataclass(slots=True)
class _Scope:
    """A query, a filter or a pair of brackets, with the path that is being read in it."""

    origin: _Route  # the FROM element, or the filtered one
    aliases: dict[str, _Route] = field(default_factory=dict)
    path: _Route = ()
    separator: str = ""
    function: str = ""  # the one whose brackets these are
    # The names so far of (a | b), and the separator before the bracket.
    options: tuple[str, ...] = ()
    lead_in: str = ""

    @property
    def here(self) -> _Route:
        """Where the next step starts."""
        return self.path if self.separator else self.origin


def complete(text: str, cursor: int, structure: Structure) -> list[Completion]:
    """The completions of the word that ends at the cursor, commonest names first."""
    pieces = list(lexemes(text))
    before = [piece for piece in pieces if piece.start < cursor]
    start = cursor
    if before and before[-1].end >= cursor:
        last = before[-1]
        if last.kind in _WORDS and last.text not in ("*", ".."):
            start = before.pop().start
        elif last.kind != "mark":
            return []
    pieces = [piece for piece in pieces if piece.kind != "comment"]
    read = sum(piece.kind != "comment" for piece in before)
    typed = text[start:cursor]
    previous = pieces[read - 1] if read and pieces[read - 1].text != ";" else None
    keyword = "" if previous is None else previous.text.upper() if previous.kind == "keyword" else None

    if keyword is not None and keyword in _FOLLOWERS:
        return _words(_FOLLOWERS[keyword], "keyword", typed, start)
    if previous is not None and previous.ends_operand:
        return _words(_CONNECTIVES, "keyword", typed, start) if typed else []
    if _is_in_from(pieces[:read]):
        return _names(_step(None, "//", structure), "element", typed, start)
    scope = _scope_at(pieces, read)
    here = _follow(scope.here, structure)
    reached = _step(here, scope.separator, structure)
    owners = {*(here or ()), *(reached if scope.separator == "//" else ())}
    attributes = sorted((each for owner in owners for each in owner.attributes), key=lambda each: each.id)
    found = _names(reached, "element", typed, start) + _names(attributes, "attribute", typed, start)
    if typed and not scope.separator:
        calls = [f"{name}(" for name in (*FUNCTIONS, "CAST", *_STEP_FUNCTIONS)]
        found += _words(calls, "function", typed, start)
        starters = ["DISTINCT"] * (keyword == "SELECT") + ["NOT", "CASE"]
        found += _words(starters + ["SELECT"] * (pieces[read - 1].text == "("), "keyword", typed, start)
    return found


def _is_in_from(before: list[Lexeme]) -> bool:
    """Whether FROM's name is due, or one of its choice of names."""
    for piece in reversed(before):
        if piece.kind != "name" and piece.text not in ("(", "|"):
            return _is_word(piece, "FROM")
    return False


def _scope_at(pieces: list[Lexeme], count: int) -> _Scope:
    """Follow the paths through the first `count` pieces."""
    scopes = [_Scope(_NOWHERE)]
    for index, piece in enumerate(pieces[:count]):
        scope, previous = scopes[-1], pieces[index - 1]
        if _is_word(piece, "SELECT"):
            scopes[-1] = _from_clause(pieces[index:])
        elif piece.text == "..":
            scope.path, scope.separator = (*scope.here, ("..", "*")), ""
        elif piece.kind == "name":
            aliased = None if scope.separator else scope.aliases.get(piece.text.casefold())
            scope.path, scope.separator = aliased or (*scope.here, (scope.separator, piece.text)), ""
        elif piece.text in ("/", "//", "."):
            divides = piece.text == "/" and scope.path and previous.end < piece.start
            scope.path, scope.separator = ((), "") if divides else (scope.path, piece.text)
        elif piece.text == "[":
            scopes.append(_Scope(scope.path, scope.aliases))
        elif piece.text == "(":
            function = previous.text.upper() if previous.kind == "function" else ""
            scopes.append(_Scope(scope.origin, scope.aliases, scope.path, scope.separator, function))
            scopes[-1].lead_in = scope.separator
        elif piece.text == "|" and scope.path:
            scope.options += scope.path[-1][1:]
            scope.path, scope.separator = scope.path[:-1], scope.lead_in
        elif piece.text == "," and scope.function == "ANCESTOR":
            scope.path, scope.separator = scope.path or scope.origin, "ANCESTOR"
        elif _is_word(piece, "EXCEPT"):
            scope.origin, scope.path = scope.path, ()
        elif piece.text in ("]", ")") and len(scopes) > 1:
            inner = scopes.pop()
            scopes[-1].path, scopes[-1].separator = inner.origin if piece.text == "]" else _result(inner), ""
        else:
            scope.path, scope.separator = (_NOWHERE if piece.ends_operand else ()), ""
    return scopes[-1]


def _result(brackets: _Scope) -> _Route:
    """What a pair of brackets stands for. NEXT, PREVIOUS and ANCESTOR stand for their last name."""
    if brackets.function == "REF":
        return (("REF", "*"),)
    *before, last = brackets.path or _NOWHERE
    return (*before, (*last, *brackets.options))


def _is_word(piece: Lexeme, keyword: str) -> bool:
    return piece.kind == "keyword" and piece.text.upper() == keyword


def _from_clause(query: list[Lexeme]) -> _Scope:
    """The scope of the SELECT that these pieces begin with."""
    names: list[str] = []
    aliases: list[str] = []
    brackets: list[str] = []
    is_past_from = False
    for piece in query[1:]:
        if piece.text in ("(", "["):
            brackets.append(piece.text)
        elif piece.text in (")", "]") and brackets:
            brackets.pop()
        elif piece.text == ";" or (not brackets and _is_word(piece, "UNION")):
            break
        elif not is_past_from:
            is_past_from = not brackets and _is_word(piece, "FROM")
        elif piece.kind == "name" and "[" not in brackets:
            (aliases if names and not brackets else names).append(piece.text)
        elif not brackets and piece.kind == "keyword" and not _is_word(piece, "AS"):
            break
    origin = (("//", *names),) if names else (("/", "*"),)
    return _Scope(origin, {alias.casefold(): origin for alias in aliases[:1]})


def _follow(route: _Route, structure: Structure) -> list[PathNode] | None:
    nodes = None
    for separator, *written in route:
        names = {name for each in written for name in matching(name_of(each), structure)}
        nodes = [node for node in _step(nodes, separator, structure) if node.name in names]
    return nodes


def _step(nodes: list[PathNode] | None, separator: str, structure: Structure) -> list[PathNode]:
    """The elements that a step could name, from these or, for None, from above the documents."""
    if separator == "REF":
        return [
            path.parent
            for name in ID_ATTRIBUTES
            for path in structure.attributes.get(name, ())
            if path.parent
        ]
    if nodes is None:
        return structure.roots if separator == "/" else list(chain(*structure.elements.values()))
    if separator == "..":
        return list(dict.fromkeys(node.parent for node in nodes if node.parent))
    if separator == "ANCESTOR":
        return sorted(enclosing(nodes), key=lambda node: node.id)
    if separator in ("/", "."):
        return [child for node in nodes for child in node.children]
    found = dict.fromkeys(() if separator else nodes)
    while nodes := [child for node in nodes for child in node.children if child not in found]:
        found.update(dict.fromkeys(nodes))
    return list(found)


def _spellings(name: str) -> tuple[str, str]:
    return name.casefold(), name.casefold().rpartition(":")[2]


def _names(
    nodes: Iterable[PathNode], kind: Literal["element", "attribute"], typed: str, start: int
) -> list[Completion]:
    sign = "@" if kind == "attribute" else ""
    if typed and typed.startswith("@") != bool(sign):
        return []
    typed = typed.removeprefix("@")
    counts: Counter[str] = Counter()
    for node in nodes:
        counts[node.name] += node.count
    alike = Counter(name.casefold() for name in counts)
    begun = typed.strip('"').casefold()
    found = []
    for name, count in counts.most_common():
        if any(spelling.startswith(begun) for spelling in _spellings(name)):
            bare = (
                _UNQUOTED.fullmatch(name)
                and alike[name.casefold()] == 1
                and name.upper() not in BEFORE_OPERAND
            )
            spelt = name if bare and not typed.startswith('"') else quoted(name)
            found.append(Completion(sign + spelt, start, kind, count))
    return found


def _words(
    words: Iterable[str], kind: Literal["function", "keyword"], typed: str, start: int
) -> list[Completion]:
    """Keywords are offered in the case in which they were begun."""
    spell = str.lower if typed.islower() else str
    return [Completion(spell(word), start, kind) for word in words if word.startswith(typed.upper())]
