"""What a predicate's constants come to in one run. Each is worked out once, through `Run.once`."""

from __future__ import annotations

from typing import Literal, NamedTuple

from sgmlstore.dql.functions.arithmetic import INEXACT
from sgmlstore.dql.operands.parameters import Scalar, as_text, compared_as, evaluate_list, storable
from sgmlstore.dql.operands.patterns import Like, parse_like
from sgmlstore.dql.operands.regexps import Regexp, parse_regexp
from sgmlstore.dql.operands.run import Run
from sgmlstore.dql.syntax import nodes as s
from sgmlstore.storage.constants import is_short
from sgmlstore.storage.word_index.queries import Needle, WordQuery, contains_needle, substring_query
from sgmlstore.text.numbers import number_of

# "huge" is a whole number that no double holds exactly.
ConstantKind = Literal["null", "text", "integer", "number", "huge"]
# Which rows of the word index are asked for: those that have a whole phrase, those where one may start and go
# on in a later row, those that may have a pattern's text, or those that may have its longest single word.
Hits = Literal["within", "across", "pattern", "word"]


def operand(run: Run, node: s.Node, operator: str = "") -> Scalar:
    value = run.value(node)
    return compared_as(value, operator) if operator else value


def kind_of(value: Scalar) -> ConstantKind:
    if value is None or isinstance(value, str):
        return "null" if value is None else "text"
    if abs(value) >= INEXACT:
        return "huge"
    return "integer" if isinstance(value, int) else "number"


def stored_form(run: Run, node: s.Node, is_attribute: bool) -> Literal["long", "numeric", "plain"]:
    """How a row holds a text that equals this constant: not at all, with its number, or without one."""
    text = run.text(node)
    return "long" if not is_short(text, is_attribute) else "plain" if number_of(text) is None else "numeric"


class ListOperand(NamedTuple):
    """The values of an IN list."""

    texts: list[str]
    numbers: list[float]
    huge: list[str]  # the digits of numbers that no double holds exactly
    has_null: bool

    @property
    def all_as_numbers(self) -> list[float]:
        others = (number_of(each) for each in (*self.texts, *self.huge))
        return [*self.numbers, *(number for number in others if number is not None)]


def listed(run: Run, items: tuple[s.Node, ...]) -> ListOperand:
    given = [compared_as(each, "=") for each in evaluate_list(items, run.arguments)]
    numbers = [each for each in given if isinstance(each, int | float)]
    return ListOperand(
        [storable(each) for each in given if isinstance(each, str)],
        [each for each in numbers if abs(each) < INEXACT],
        [as_text(each) or "" for each in numbers if abs(each) >= INEXACT],
        None in given,
    )


def regexp(run: Run, search: s.Search) -> Regexp:
    return parse_regexp(run.text(search.pattern), search.pattern)


def like(run: Run, predicate: s.Predicate) -> Like:
    """A LIKE's pattern; for an equality or a REGEXP, one that every text which passes also matches."""
    if isinstance(predicate, s.Comparison):
        return Like((storable(run.text(predicate.other)),), "")
    assert isinstance(predicate, s.Search)
    if predicate.operator == "REGEXP":
        return run.once(regexp, predicate).implied
    escape = None if predicate.escape is None else as_text(run.value(predicate.escape))
    return parse_like(run.text(predicate.pattern), escape, predicate.operator == "ILIKE", predicate.pattern)


def is_infix(run: Run, predicate: s.Predicate) -> bool:
    """Whether a text passes as soon as any part of it does."""
    if isinstance(predicate, s.Search) and predicate.operator == "REGEXP":
        return run.once(regexp, predicate).is_infix
    return run.once(like, predicate).is_infix


def needle(run: Run, search: s.Search) -> Needle:
    return contains_needle(run.text(search.pattern))


def word_query(run: Run, predicate: s.Predicate, hits: Hits) -> WordQuery | None:
    """What to ask the word index. None means that a pattern has too little plain text to go by."""
    if isinstance(predicate, s.Search) and predicate.operator == "CONTAINS":
        wanted = run.once(needle, predicate)
        if hits == "word" and wanted.phrases:
            return max(wanted.phrases[0], key=lambda word: len(word.word))
        return wanted.across_rows if hits == "across" else wanted.within_a_row
    pieces = run.once(like, predicate).pieces
    if hits == "word":
        pieces = ("", max(" ".join(pieces).split(" "), key=len), "")
    return substring_query(run.session, pieces)
