"""LIKE, ILIKE and REGEXP: the word index gives candidates, and their text is then checked."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, TypeAlias

from sqlalchemy import and_, case, func, or_

from sgmlstore.dql import syntax as s
from sgmlstore.dql.parameters import as_text, storable
from sgmlstore.dql.patterns import Like, parse_like
from sgmlstore.dql.regexps import Regexp, parse_regexp
from sgmlstore.dql.sql import values
from sgmlstore.dql.sql.aliases import Row
from sgmlstore.dql.sql.backend import FALSE, ONE, ZERO, Sql, sql
from sgmlstore.dql.sql.joins import Joins, Way, followed, places_of
from sgmlstore.dql.sql.run import Run
from sgmlstore.dql.sql.steps.ranges import join_around, place_around, start_among
from sgmlstore.dql.sql.texts import text_of
from sgmlstore.dql.sql.words import word_matches
from sgmlstore.dql.variables import Ref, Variable
from sgmlstore.dql.word_queries import WordQuery, like_query

# The tests that a candidate must pass, given the text row that it was found by.
Sift: TypeAlias = Callable[[Joins, Row, Row | None], list[Sql]]


def _regexp(run: Run, search: s.Search) -> Regexp:
    return parse_regexp(as_text(run.value(search.pattern)) or "", search.pattern)


def _parsed(run: Run, predicate: s.Search | s.Comparison) -> Like:
    if isinstance(predicate, s.Comparison):
        return Like((storable(as_text(run.value(predicate.other)) or ""),), "")
    if predicate.operator == "REGEXP":
        return _regexp(run, predicate).implied
    escape = None if predicate.escape is None else as_text(run.value(predicate.escape))
    pattern = as_text(run.value(predicate.pattern)) or ""
    return parse_like(pattern, escape, predicate.operator == "ILIKE", predicate.pattern)


def _query(run: Run, like: Like) -> WordQuery | None:
    return like_query(run.session, like)


class Pattern:
    """A LIKE, an equality with a long text (one without wildcards), or a REGEXP (which implies one)."""

    def __init__(self, joins: Joins, predicate: s.Search | s.Comparison) -> None:
        self._build, self._predicate = joins.build, predicate
        self._parse = partial(_parsed, predicate=predicate)

    def parsed(self, run: Run) -> Like:
        return run.once_for(self._predicate, self._parse)

    def word_query(self, run: Run) -> WordQuery | None:
        return run.once(_query, self.parsed(run))

    def matches(self, text: Sql) -> Sql:
        backend, predicate = self._build.backend, self._predicate
        if isinstance(predicate, s.Comparison):
            return text == self._spelt
        if predicate.operator == "REGEXP":
            return backend.regexp(text, self._spelt)
        return backend.like(
            backend.function("lower", text) if predicate.operator == "ILIKE" else text, self._spelt
        )

    @cached_property
    def _spelt(self) -> Sql:
        backend, predicate = self._build.backend, self._predicate
        if isinstance(predicate, s.Comparison):
            return self._build.bind(lambda run: self.parsed(run).pieces[0], "text")
        if predicate.operator == "REGEXP":
            return self._build.bind(lambda run: backend.spell_regexp(_regexp(run, predicate)), "text")
        return self._build.bind(lambda run: backend.spell_like(self.parsed(run)), "text")

    def _is_infix(self, run: Run) -> bool:
        """Whether a text matches as soon as any part of it does."""
        if isinstance(self._predicate, s.Search) and self._predicate.operator == "REGEXP":
            return _regexp(run, self._predicate).is_infix
        return self.parsed(run).is_infix

    def _hits(self, joins: Joins) -> Row:
        return self._build.backend.hits(joins, word_matches.bind_query(self._build, self.word_query))

    def _ways(self, variable: Variable, sift: Sift) -> list[Way]:
        """To the places of the elements that may match, some more than once."""

        def indexed(joins: Joins) -> Row:
            hit = self._hits(joins)
            return place_around(joins, variable, hit, False, lambda row: sift(joins, row, hit))

        def apart(joins: Joins) -> Row:
            row = word_matches.join_apart(joins, variable)
            joins.tests += sift(joins, row, None)
            return row

        return [indexed, apart] if variable.has_apart else [indexed]

    def candidates(self, variable: Variable, sift: Sift = lambda *_: []) -> list[tuple[Joins, Row]]:
        return [followed(self._build, way) for way in self._ways(variable, sift)]

    def repeating_ways(self, variable: Variable) -> list[Way] | None:
        if variable.has_long:
            return None
        return [
            partial(word_matches.without_nulls, way=way) for way in self._ways(variable, self._sift_short)
        ]

    def _sift_short(self, joins: Joins, row: Row, hit: Row | None) -> list[Sql]:
        return [self.matches(row["value"])]

    def _sift_small(self, joins: Joins, row: Row, hit: Row | None) -> list[Sql]:
        """Lets large elements pass, as their text should not be put together once for each hit."""
        at_hand = func.coalesce(row["value"], self._text_of_hit(joins, hit)) if hit else row["value"]
        whole = and_(row["value"].is_(None), self.matches(text_of(joins, row)))
        return [or_(row["word_count"] > sql(word_matches.LARGE), self.matches(at_hand), whole)]

    def _verdicts(self, variable: Variable) -> Any:
        """The candidates' places and names, with `sure` as 1 where one text row matches by itself."""
        found = Joins(self._build)
        hit = self._hits(found)
        element = join_around(found, variable, hit, strictly=False)
        sure = case((self.matches(self._text_of_hit(found, hit)), ONE), else_=ZERO)
        ways = [found.select(*found.place(element), element["name"], sure.label("sure"))]
        if variable.has_apart:
            apart = Joins(self._build)
            row = word_matches.join_apart(apart, variable)
            ways.append(apart.select(*apart.place(row), row["name"], ZERO))
        return self._build.backend.union(ways)

    def _text_of_hit(self, joins: Joins, hit: Row) -> Sql:
        if hit.table is self._build.tables.text:
            return func.ltrim(hit["text"])
        inner = Joins(self._build, joins)
        row = inner.new_row(self._build.tables.text)
        inner.add(row, [row.id == hit.id])
        return func.ltrim(inner.select(row["text"]).scalar_subquery())

    def join_matches(self, joins: Joins, variable: Variable) -> Row:
        """Start from the elements that match. Putting a text together costs more than all the rest."""
        if not variable.has_long:
            return start_among(joins, variable, self.candidates(variable, self._sift_short))
        if not self._build.decide(self._is_infix):
            row, is_sure = start_among(joins, variable, self.candidates(variable)), FALSE
        elif variable.average_words > word_matches.LARGE:
            row, is_sure = self._join_verdicts(joins, variable)
        else:
            row = start_among(joins, variable, self.candidates(variable, self._sift_small))
            is_sure = row["word_count"] <= sql(word_matches.LARGE)
        joins.tests.append(or_(is_sure, self.matches(text_of(joins, row))))
        return row

    def _join_verdicts(self, joins: Joins, variable: Variable) -> tuple[Row, Sql]:
        found, row, each = joins.new_row(None), joins.new_row_for(variable), Joins(self._build)
        keys = [sql(column) for column in (*self._build.backend.place, "name")]
        each.add_table(self._verdicts(variable).subquery(found.alias))
        joins.add_table(
            each.select(*keys, func.max(sql("sure")).label("sure")).group_by(*keys).subquery(found.alias)
        )
        joins.add(row, [row["name"] == found["name"], *joins.same_document(row, found), row.id == found.id])
        return row, found["sure"] == ONE


def test(joins: Joins, like: s.Search) -> Sql:
    pattern, subject = Pattern(joins, like), like.subject
    found = pattern.matches(values.value_of(joins, subject).text)
    if (
        isinstance(subject, Ref)
        and not subject.variable.is_attribute
        and joins.knows(subject.variable)
        and subject.variable.has_long
        and not word_matches.is_cheap_to_read(joins, subject.variable)
        and joins.build.decide(lambda run: pattern.word_query(run) is not None)
    ):
        row = joins.row(subject.variable)
        is_candidate = joins.build.backend.is_among(
            row, places_of(joins.build, pattern.candidates(subject.variable)), joins.build.alias()
        )
        found = case((is_candidate, found), else_=row.id == ZERO)  # false, or NULL if it is missing
    return ~found if like.negated else found


def computed_test(joins: Joins, like: s.Search) -> Sql:
    """A LIKE whose pattern comes from the documents."""
    backend = joins.build.backend
    text, pattern = (values.value_of(joins, each).text for each in (like.subject, like.pattern))
    if like.operator == "ILIKE":
        text, pattern = backend.function("lower", text), backend.function("lower", pattern)
    found = backend.like(text, backend.computed_like(pattern))
    return ~found if like.negated else found
