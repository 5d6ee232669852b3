"""The ways in which an index can find the elements that satisfy one predicate."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from sqlalchemy import Select

from sgmlstore.dql import syntax as s
from sgmlstore.dql.sql import predicates, values
from sgmlstore.dql.sql.aliases import Row
from sgmlstore.dql.sql.backend import Sql, sql
from sgmlstore.dql.sql.build import Build
from sgmlstore.dql.sql.joins import Joins, Way, followed
from sgmlstore.dql.sql.probes import Probe, count_up_to
from sgmlstore.dql.sql.run import Run
from sgmlstore.dql.sql.steps.ranges import join_all, of_variable
from sgmlstore.dql.sql.words import likes, word_matches
from sgmlstore.dql.variables import Ref, Variable
from sgmlstore.dql.word_queries import WordQuery
from sgmlstore.storage.tables import SHORT_VALUE

# Counts an index's entries for a run, up to a limit.
Counter: TypeAlias = Callable[[Run, int], int]
Keys: TypeAlias = Callable[[Joins, Row], list[Sql]]

# How selective each kind of access tends to be; the first is tried first.
ID, EQUALITY, WORDS, RANGE, PRESENCE = range(5)
_LAST = "\U0010ffff" * SHORT_VALUE
LEAST_NUMBER = sql("-1.7976931348623157e308")


@dataclass
class Access:
    predicate: s.Predicate
    variable: Variable
    kind: int
    # Together they find each element that satisfies the predicate, once; if not `is_exact`, others too.
    ways: list[Way]
    is_exact: bool = False
    # For the word index: what it is asked.
    word_query: Callable[[Run], WordQuery | None] | None = None
    # The column that orders the matches as ORDER BY would, if the index gives them so.
    sorted_by: str | None = None
    # Quicker ways for a query that only passes through the elements. They may find one several times.
    repeating_ways: Callable[[], list[Way] | None] = lambda: None

    def counter(self, build: Build) -> Counter:
        if self.kind == PRESENCE:
            return lambda _, limit: min(self.variable.count, limit)
        probe = Probe(build, "integer", self._count)
        return probe.estimate

    def _count(self, build: Build, most: Sql) -> Select[Any]:
        if not self.word_query:
            return count_up_to(most, *(followed(build, way)[0] for way in self.ways))
        return word_matches.count_hits(self.word_query, build, most)


def access_for(joins: Joins, predicate: s.Node, neighbours: Sequence[s.Node]) -> Access | None:
    """`neighbours` are the conditions that hold together with the predicate."""
    if not isinstance(predicate, s.Predicate):
        return None
    subject = predicate.subject
    if isinstance(subject, s.Call) and subject.function in ("ID", "DOCUMENT"):
        return _by_place(joins, predicate, subject)
    if not isinstance(subject, Ref):
        return None
    variable = subject.variable
    if isinstance(predicate, s.IsNull):
        return by_scan(predicate, variable) if predicate.negated else None
    if isinstance(predicate, s.Comparison) and s.is_constant(predicate.other) and predicate.operator != "!=":
        return _by_comparison(joins, predicate, variable, neighbours)
    if isinstance(predicate, s.InList) and not predicate.negated:
        return _by_list(joins, predicate, variable)
    if isinstance(predicate, s.Search) and not predicate.negated and s.is_constant(predicate.pattern):
        return _by_search(joins, predicate, variable)
    return None


def by_scan(predicate: s.Predicate, variable: Variable) -> Access:
    """The elements that satisfy the predicate and others: all of their name."""
    return Access(predicate, variable, PRESENCE, [lambda joins: join_all(joins, variable)])


def _by_keys(predicate: s.Predicate, variable: Variable, kind: int, *alternatives: Keys) -> Access:
    def way(keys: Keys) -> Way:
        def start(joins: Joins) -> Row:
            row = joins.new_row_for(variable)
            named = of_variable(joins, row, variable)
            joins.build.backend.seek_by_index(joins, row, "value", [named, *keys(joins, row)])
            return row

        return start

    return Access(predicate, variable, kind, [*map(way, alternatives)])


def _by_comparison(
    joins: Joins, comparison: s.Comparison, variable: Variable, neighbours: Sequence[s.Node]
) -> Access | None:
    other, is_equality = comparison.other, comparison.operator == "="
    kind = values.constant(joins, other, comparison.operator).kind
    if kind == "text" and is_equality:
        shape = predicates.text_shape(joins, other)
        if shape == "long":
            return _by_pattern(joins, comparison, variable)
        access = _by_keys(
            comparison, variable, EQUALITY, lambda j, row: predicates.equals_text(j, row, other, shape)
        )
        access.is_exact = True
        return access
    if kind == "null" or (kind == "text" and variable.has_long):
        return None
    bounds = [
        each
        for each in neighbours
        if isinstance(each, s.Comparison)
        and each.subject == comparison.subject
        and each.operator != "!="
        and s.is_constant(each.other)
        and (values.constant(joins, each.other, each.operator).kind == "text") == (kind == "text")
    ]

    if not is_equality and comparison is not bounds[0]:
        return None  # the first bound's access has them all

    def within_bounds(joins: Joins, row: Row) -> list[Sql]:
        limits = [(each.operator, values.constant(joins, each.other, each.operator)) for each in bounds]
        if kind == "text":
            return [
                row["number"].is_(None),
                *(predicates.OPERATORS[op](row["value"], v.text) for op, v in limits),
            ]
        return [
            row["value"].is_not(None),
            *(predicates.OPERATORS[op](row["number"], v.number) for op, v in limits),
        ]

    if kind == "text" and variable.has_numbers:
        return _by_keys(comparison, variable, RANGE, within_bounds, _all_numbers)
    access = _by_keys(comparison, variable, EQUALITY if is_equality else RANGE, within_bounds)
    access.is_exact, access.sorted_by = True, "value" if kind == "text" else "number"
    return access


def _all_numbers(_: Joins, row: Row) -> list[Sql]:
    """The index keeps numbers in their own order, so a range of text must look at them all."""
    return [row["value"].is_not(None), row["number"] >= LEAST_NUMBER]


def _by_list(joins: Joins, predicate: s.InList, variable: Variable) -> Access | None:
    items, one_of = predicates.listed(predicate), joins.build.backend.one_of

    def numbers(run: Run) -> list[float]:
        return items(run).numbers + items(run).texts_as_numbers

    has_long, has_texts, has_numbers = joins.build.decide(
        lambda run: (items(run).has_long, bool(items(run).texts), bool(numbers(run)))
    )
    alternatives: list[Keys] = []
    if has_texts:
        alternatives.append(
            lambda j, row: [
                row["value"].is_not(None),
                row["number"].is_(None),
                one_of(j, row["value"], lambda run: items(run).texts, "text"),
            ]
        )
    if has_numbers:
        alternatives.append(
            lambda j, row: [row["value"].is_not(None), one_of(j, row["number"], numbers, "number")]
        )
    return _by_keys(predicate, variable, EQUALITY, *alternatives) if alternatives and not has_long else None


def _by_search(joins: Joins, search: s.Search, variable: Variable) -> Access | None:
    if joins.build.decide(lambda run: run.value(search.pattern) is None):
        return None
    if search.operator in ("LIKE", "ILIKE", "REGEXP"):
        return _by_prefix(joins, search, variable) or _by_pattern(joins, search, variable)
    if variable.is_attribute:
        return None
    words = word_matches.Words(joins.build, search)
    return Access(
        search,
        variable,
        WORDS,
        [words.join_matches],
        True,
        lambda run: words.wanted(run).all_of[0].within_a_row,
        repeating_ways=words.repeating_ways,
    )


def _by_prefix(joins: Joins, like: s.Search, variable: Variable) -> Access | None:
    pattern = likes.Pattern(joins, like)

    def start(run: Run) -> str:
        return pattern.parsed(run).pieces[0]

    # No number starts with a letter, so such texts lie together in the value index.
    if (
        like.operator != "LIKE"
        or variable.has_long
        or not joins.build.decide(lambda run: start(run)[:1].isalpha())
    ):
        return None

    def keys(joins: Joins, row: Row) -> list[Sql]:
        low, high = joins.build.bind(start, "text"), joins.build.bind(lambda run: start(run) + _LAST, "text")
        return [row["number"].is_(None), row["value"].between(low, high)]

    return _by_keys(like, variable, RANGE, keys)


def _by_pattern(joins: Joins, predicate: s.Search | s.Comparison, variable: Variable) -> Access | None:
    pattern = likes.Pattern(joins, predicate)
    if variable.is_attribute or joins.build.decide(lambda run: pattern.word_query(run) is None):
        return None
    return Access(
        predicate,
        variable,
        WORDS,
        [lambda j: pattern.join_matches(j, variable)],
        True,
        pattern.word_query,
        repeating_ways=lambda: pattern.repeating_ways(variable),
    )


def _by_place(joins: Joins, predicate: s.Predicate, call: s.Call) -> Access | None:
    """ID(x) or DOCUMENT(x), equal to a constant or in a list."""
    if isinstance(predicate, s.Comparison) and predicate.is_constant_equality:
        items = predicates.listed(s.InList(call, (predicate.other,), False))
    elif isinstance(predicate, s.InList) and not predicate.negated:
        items = predicates.listed(predicate)
    else:
        return None
    assert isinstance(call.arguments[0], Ref)
    variable = call.arguments[0].variable

    def ids(run: Run) -> list[int]:
        return sorted(
            {int(each) for each in items(run).numbers + items(run).texts_as_numbers if abs(each) < 2**62}
        )

    def in_documents(joins: Joins) -> Row:
        document, row = joins.new_row(joins.build.tables.document), joins.new_row_for(variable)
        joins.add(
            document,
            [joins.build.backend.one_of(joins, document["name"], lambda run: items(run).texts, "text")],
        )
        document.stand_in(document=document.id)
        placed = joins.same_document(row, document) or [
            row.id.between(document["first_id"], document["last_id"])
        ]
        joins.add(row, [of_variable(joins, row, variable), *placed])
        return row

    def with_ids(joins: Joins) -> Row:
        row = joins.new_row_for(variable)
        joins.build.backend.seek_ids(joins, row, of_variable(joins, row, variable), ids)
        return row

    if call.function == "ID":
        return Access(predicate, variable, ID, [with_ids])
    has_numbers = joins.build.decide(lambda run: bool(items(run).numbers))
    return None if has_numbers else Access(predicate, variable, EQUALITY, [in_documents])
