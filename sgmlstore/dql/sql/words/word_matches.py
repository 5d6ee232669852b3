"""CONTAINS and MATCH: the elements that have some words."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from sqlalchemy import Select, and_, func

from sgmlstore.dql import syntax as s
from sgmlstore.dql.parameters import as_text
from sgmlstore.dql.searches import Wanted, wanted_by
from sgmlstore.dql.sql.aliases import Row
from sgmlstore.dql.sql.backend import EMPTY, FALSE, SPACE, ZERO, Sql
from sgmlstore.dql.sql.build import Build
from sgmlstore.dql.sql.joins import Joins, Way, followed, places_of
from sgmlstore.dql.sql.probes import Probe, count_up_to
from sgmlstore.dql.sql.run import Run
from sgmlstore.dql.sql.steps.ranges import (
    Tests,
    join_all,
    join_around,
    of_variable,
    place_around,
    start_among,
)
from sgmlstore.dql.sql.texts import rows_within
from sgmlstore.dql.syntax import Mistake
from sgmlstore.dql.variables import Ref, Variable
from sgmlstore.dql.word_queries import NOTHING, Needle, WordQuery, contains_needle

# The words in an element above which reading it is slower than asking the index.
LARGE = 200
# An element with no more words than this seldom has a word twice.
SMALL = 50
# Splitting this many words costs as much as following one hit, and as the call that splits them.
_WORDS_PER_HIT, _WORDS_PER_CALL = 3, 6
_MOST_COUNTED = 1_000
_NO_NEEDLE = Needle(())


def is_cheap_to_read(joins: Joins, variable: Variable) -> bool:
    if joins.build.backend.is_distributed:
        return True  # the index's answer would have to travel to every worker
    return variable.is_attribute or (joins.has_few_rows and variable.average_words <= LARGE)


def bind_query(build: Build, query: Callable[[Run], WordQuery | None]) -> Sql:
    return build.bind(lambda run: build.backend.spell_word_query(query(run) or NOTHING), "text")


def count_hits(query: Callable[[Run], WordQuery | None], build: Build, most: Sql) -> Select[Any]:
    hits = Joins(build)
    build.backend.hits(hits, bind_query(build, query))
    return count_up_to(most, hits)


def join_apart(joins: Joins, variable: Variable) -> Row:
    """Start from the elements or attributes of a variable's names that the word index does not speak for."""
    backend = joins.build.backend
    if variable.is_attribute:
        row = join_all(joins, variable)
        row.stand_in(words=backend.element_words(joins, row), word_count=ZERO)
    else:
        row = joins.new_row_for(variable)
        backend.seek_by_index(
            joins, row, "apart", [of_variable(joins, row, variable), row["words"].is_not(None)]
        )
    return row


def without_nulls(joins: Joins, way: Way) -> Row:
    """Follow a way whose place may be NULL, and keep the rows where it is not."""
    row = way(joins)
    joins.tests.append(row.id.is_not(None))
    return row


def has_words(build: Build, words: Sql, pattern: Sql) -> Sql:
    return build.backend.regexp(SPACE.concat(words), pattern)


@dataclass
class NeedleSql:
    """A needle as SQL: parameters, or the columns of a table of needles."""

    within_a_row: Sql
    across_rows: Callable[[], Sql]
    is_in: Callable[[Sql], Sql]  # a test of a word string
    longest: Callable[[], Sql]
    has_phrases: bool


def join_holders(joins: Joins, variable: Variable, needle: NeedleSql, across_rows: bool) -> Row:
    """Join, for each text row where the needle starts, the elements that have it there."""
    hit, tests = _hits(joins, variable, needle, across_rows)
    element = join_around(joins, variable, hit, strictly=False)
    joins.tests += tests(element)
    return element


def _place_holders(joins: Joins, variable: Variable, needle: NeedleSql, across_rows: bool) -> Row:
    hit, tests = _hits(joins, variable, needle, across_rows)
    return place_around(joins, variable, hit, False, tests)


def _hits(joins: Joins, variable: Variable, needle: NeedleSql, across_rows: bool) -> tuple[Row, Tests]:
    """The text rows where the needle may start, and what an element around one must pass to have it."""
    build, backend = joins.build, joins.build.backend
    if across_rows:
        hit = backend.hits(joins, needle.across_rows())
    else:
        hit = backend.hits(joins, needle.within_a_row, needle.is_in if needle.has_phrases else None)

    def tests(element: Row) -> list[Sql]:
        has_apart = any(path.apart for path in build.namesakes(variable))
        found: list[Sql] = [element["words"].is_(None)] if has_apart else []
        if across_rows:
            rows, text = rows_within(joins, hit.id, element)
            words = backend.row_words(text)
            following = rows.select(words.label("part")).where(words != EMPTY).order_by(text.id)
            window = backend.joined(following.limit(needle.longest()).offset(ZERO), build.alias())
            found.append(needle.is_in(window))
        return found

    return hit, tests


class Words:
    """One CONTAINS or MATCH of a query."""

    def __init__(self, build: Build, search: s.Search) -> None:
        if not isinstance(search.subject, Ref):
            raise Mistake(f"{search.operator} stands in WHERE, not in HAVING", search)
        self._build, self._search = build, search
        self.variable = search.subject.variable
        self._unlisted = Probe(build, "text", self._apart_with)

    def wanted(self, run: Run) -> Wanted:
        return run.once_for(self._search, self._read)

    def _read(self, run: Run) -> Wanted:
        text = as_text(run.value(self._search.pattern)) or ""
        if self._search.operator == "CONTAINS":
            return Wanted((contains_needle(text),), _NO_NEEDLE)
        return wanted_by(run.session, text, partial(self.unlisted_words, run))

    def unlisted_words(self, run: Run, beginnings: Sequence[str]) -> set[str]:
        """Attributes and elements that stand apart have words that the vocabulary lacks."""
        if not (self.variable.has_apart or self.variable.is_attribute):
            return set()
        rows = self._unlisted.rows(run, f" (?:{'|'.join(beginnings)})")
        return {word for (words,) in rows for word in words.split() if word.startswith(tuple(beginnings))}

    def _apart_with(self, build: Build, pattern: Sql) -> Select[Any]:
        joins = Joins(build)
        words = join_apart(joins, self.variable)["words"]
        return joins.select(words).where(has_words(build, words, pattern)).distinct()

    def needles(self) -> tuple[list[Callable[[Run], Needle]], Callable[[Run], Needle] | None]:
        """What an element must have, and what it must not."""
        count, excludes = self._build.decide(
            lambda run: (len(self.wanted(run).all_of), bool(self.wanted(run).none_of.phrases))
        )

        def nth(place: int) -> Callable[[Run], Needle]:
            return lambda run: self.wanted(run).all_of[place]

        return [*map(nth, range(count))], (lambda run: self.wanted(run).none_of) if excludes else None

    def _ways(self, needle: Callable[[Run], Needle]) -> list[Way]:
        """To the places of the elements that have a needle, some more than once."""
        build, variable = self._build, self.variable
        as_sql = NeedleSql(
            bind_query(build, lambda run: needle(run).within_a_row),
            lambda: bind_query(build, lambda run: needle(run).across_rows),
            partial(self._is_in, needle),
            lambda: build.bind(lambda run: needle(run).longest, "integer"),
            build.decide(lambda run: needle(run).longest > 1),
        )

        def apart(joins: Joins) -> Row:
            row = join_apart(joins, variable)
            joins.tests.append(as_sql.is_in(row["words"]))
            return row

        ways: list[Way] = [
            partial(_place_holders, variable=variable, needle=as_sql, across_rows=across_rows)
            for across_rows in (False, True)[: 1 + as_sql.has_phrases]
        ]
        return [*ways, apart] if variable.has_apart else ways

    def _found(self, needle: Callable[[Run], Needle]) -> list[tuple[Joins, Row]]:
        return [followed(self._build, way) for way in self._ways(needle)]

    def has(self, joins: Joins, row: Row, needle: Callable[[Run], Needle]) -> Sql:
        build = self._build
        if not is_cheap_to_read(joins, self.variable) or self._is_rare(joins, needle):
            return build.backend.is_among(row, places_of(build, self._found(needle)), build.alias())
        return self._is_in(needle, build.backend.element_words(joins, row))

    def _is_rare(self, joins: Joins, needle: Callable[[Run], Needle]) -> bool:
        """Whether following all its hits costs less than splitting the words of the lead's rows in Python."""
        variable, lead = self.variable, joins.lead
        if lead is None or variable.is_attribute or self._build.backend.stores_words:
            return False
        is_led = any(access.variable is variable for access in lead.accesses)
        per_row = (
            1 if is_led or variable.frame is None else max(1, variable.count / max(1, variable.frame.count))
        )
        hits_per_row = per_row * (variable.average_words + _WORDS_PER_CALL) / _WORDS_PER_HIT
        count_rows = lead.counter(self._build)
        probe = Probe(self._build, "integer", partial(count_hits, lambda run: needle(run).within_a_row))

        def is_rare(run: Run) -> bool:
            most = int(count_rows(run, _MOST_COUNTED) * hits_per_row)
            return bool(probe.estimate(run, most) < most)

        return bool(self._build.decide(is_rare))

    def _is_in(self, needle: Callable[[Run], Needle], words: Sql) -> Sql:
        build = self._build
        if not build.decide(lambda run: bool(needle(run).plain)):
            return has_words(build, words, build.bind(lambda run: needle(run).pattern, "text"))
        return (
            build.backend.function(
                "find", SPACE.concat(words), build.bind(lambda run: needle(run).plain, "text")
            )
            > ZERO
        )

    def tests(self, joins: Joins, row: Row, but_first: bool = False) -> list[Sql]:
        all_of, none_of = self.needles()
        tests = [self.has(joins, row, needle) for needle in all_of[but_first:]]
        return tests + ([~func.coalesce(self.has(joins, row, none_of), FALSE)] if none_of else [])

    def join_matches(self, joins: Joins) -> Row:
        """Start from the elements that match."""
        row = start_among(joins, self.variable, self._found(self.needles()[0][0]))
        joins.tests += self.tests(joins, row, but_first=True)
        return row

    def repeating_ways(self) -> list[Way] | None:
        all_of, none_of = self.needles()
        if len(all_of) > 1 or none_of or self.variable.average_words > SMALL:
            return None
        return [partial(without_nulls, way=way) for way in self._ways(all_of[0])]


def test(joins: Joins, search: s.Search) -> Sql:
    words = Words(joins.build, search)
    row = joins.row(words.variable)
    found = and_(*words.tests(joins, row))
    return and_(row.id.is_not(None), ~func.coalesce(found, FALSE) if search.negated else found)
