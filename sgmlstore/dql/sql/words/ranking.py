"""SCORE(): BM25 in plain SQL, so that both databases rank alike."""

from __future__ import annotations

import json
from functools import partial
from typing import Any

from sqlalchemy import CTE, Double, Select, cast, func, select

from sgmlstore.dql.sql.aliases import Row
from sgmlstore.dql.sql.backend import EMPTY, ONE, SPACE, Sql, sql
from sgmlstore.dql.sql.build import Build
from sgmlstore.dql.sql.joins import Joins
from sgmlstore.dql.sql.run import Run
from sgmlstore.dql.sql.steps.ranges import is_one_at_most_around, join_around, place_around
from sgmlstore.dql.sql.words.word_matches import NeedleSql, Words, has_words, join_apart, join_holders
from sgmlstore.dql.variables import Variable
from sgmlstore.dql.word_queries import Needle

K1, B = 1.5, 0.75
# Sums of doubles differ in their last digits with the order of adding; rounded, they tie alike.
_PLACES = 6


def scores(build: Build, words: Words) -> Select[Any]:
    """The name, place and score of each element that has a ranked term."""
    place = [sql(column) for column in ("name", *build.backend.place)]
    counts = build.backend.union(_occurrences(build, words)).subquery(build.alias())
    frequency = cast(func.sum(sql("times")), Double).label("tf")
    per_term = _once(
        build,
        select(sql("term"), *place, func.max(sql("word_count")).label("length"), frequency)
        .select_from(counts)
        .group_by(sql("term"), *place),
    )
    elements, average = _collection(build, words)
    tf, df, half = sql("tf"), cast(func.count(), Double), sql(0.5)
    rarity = build.backend.function("ln", ONE + _over(elements - df + half, df + half))
    # A word that comes in bursts names a topic; one spread thinly does not.
    burstiness = build.backend.function("sqrt", _over(func.sum(tf) + ONE, df + ONE))
    weight = select(sql("term").label("weighed"), (rarity * burstiness).label("weight"))
    weights = _once(build, weight.select_from(per_term).group_by(sql("term")))
    saturation = _over(tf * sql(K1 + 1), tf + sql(K1 * (1 - B)) + sql(K1 * B) * _over(sql("length"), average))
    score = build.backend.function("round", func.sum(sql("weight") * saturation), sql(_PLACES))
    return (
        select(*place, score.label("score"))
        .select_from(per_term.join(weights, sql("weighed") == sql("term")))
        .group_by(*place)
        .add_cte(per_term, weights, nest_here=True)
    )


def _once(build: Build, rows: Select[Any]) -> CTE:
    return rows.cte(build.alias()).prefix_with("MATERIALIZED")


def _over(top: Sql, bottom: Sql) -> Sql:
    return top.op("/", precedence=8)(bottom)


def _collection(build: Build, words: Words) -> tuple[Sql, Sql]:
    """How many elements have the name, and their average length in words."""
    structure, variable = build.tables.structure.c, words.variable
    totals = build.database.prepare(
        select(func.sum(structure["count"]), func.sum(structure.word_count)).where(
            build.named(structure.name, variable.name_ids), structure.is_attribute == variable.is_attribute
        )
    )

    def fetch(run: Run) -> tuple[float, float]:
        [(count, length)] = run.session.fetch(totals)
        return float(count or 1), float(length or 1) / float(count or 1)

    return build.bind(lambda run: run.once(fetch)[0], "number"), build.bind(
        lambda run: run.once(fetch)[1], "number"
    )


def _occurrences(build: Build, words: Words) -> list[Select[Any]]:
    variable, backend = words.variable, build.backend

    def terms(joins: Joins, record: Any, **kinds: str) -> dict[str, Sql]:
        def as_json(run: Run) -> str:
            ranked = enumerate(words.wanted(run).ranked)
            return json.dumps([{"term": term, **each} for term, needle in ranked for each in record(needle)])

        table, columns = backend.records(
            build.bind(as_json, "text"), build.alias(), {"term": "integer", **kinds}
        )
        joins.add_table(table)
        return columns

    def counted(joins: Joins, term: Sql, element: Row, times: Sql) -> Select[Any]:
        facts = (
            element["name"].label("name"),
            *joins.place(element),
            element["word_count"].label("word_count"),
        )
        return joins.select(term.label("term"), *facts, times.label("times"))

    def single_words(needle: Needle) -> list[dict[str, Any]]:
        return [{"word": phrase[0].word} for phrase in needle.phrases if len(phrase) == 1]

    def phrases(needle: Needle) -> list[dict[str, Any]]:
        inner, across = map(backend.spell_word_query, (needle.within_a_row, needle.across_rows))
        record = {"inside": inner, "across": across, "pattern": needle.pattern}
        return [record] if needle.longest > 1 else []

    def spelt_out(needle: Needle) -> list[dict[str, Any]]:
        return [{"spelt": "".join(f" {word.word} " for word in phrase)} for phrase in needle.phrases]

    ways = []
    if not variable.is_attribute:
        joins = Joins(build)
        term = terms(joins, single_words, word="text")
        hit, times = backend.occurrences(joins, term["word"])
        if is_one_at_most_around(joins, variable):
            joins, number, element, times = _summed_first(joins, variable, term["term"], hit, times)
        else:
            number, element = term["term"], join_around(joins, variable, hit, strictly=False)
        joins.tests.append(element["words"].is_(None))
        ways.append(counted(joins, number, element, times))
        has_phrases = build.decide(lambda run: any(needle.longest > 1 for needle in words.wanted(run).ranked))
        for across_rows in (False, True) if has_phrases else ():
            joins = Joins(build)
            term = terms(joins, phrases, inside="text", across="text", pattern="text")
            element = join_holders(joins, variable, _needle(build, words, term), across_rows)
            ways.append(counted(joins, term["term"], element, ONE))
    if variable.is_attribute or variable.has_apart:
        joins = Joins(build)
        row = join_apart(joins, variable)
        term = terms(joins, spelt_out, spelt="text")
        # With a space of its own on each side, a word is counted even where it follows itself.
        spaced = SPACE.concat(func.replace(row["words"], SPACE, sql("'  '")))
        removed = func.length(spaced) - func.length(func.replace(spaced, term["spelt"], EMPTY))
        joins.tests.append(removed > sql(0))
        ways.append(counted(joins, term["term"], row, _over(removed, func.length(term["spelt"]))))
    return ways


def _summed_first(
    hits: Joins, variable: Variable, term: Sql, hit: Row, times: Sql
) -> tuple[Joins, Sql, Row, Sql]:
    """Where at most one element lies around a hit, one seek names it; its row is read once for all hits."""
    build, name = hits.build, sql(variable.name_ids[0])
    holder = place_around(hits, variable, hit, strictly=False).id
    keys = [
        term.label("term"),
        holder.label("holder"),
        *(hit[key].label(key) for key in build.backend.place[:-1]),
    ]
    sums = hits.select(*keys, func.sum(times).label("times")).group_by(*map(sql, range(1, len(keys) + 1)))
    joins = Joins(build)
    summed, element = joins.new_row(None), joins.new_row_for(variable)
    joins.add_table(sums.subquery(summed.alias))
    joins.add(
        element,
        [element["name"] == name, *joins.same_document(element, summed), element.id == summed["holder"]],
    )
    return joins, summed["term"], element, summed["times"]


def _needle(build: Build, words: Words, term: dict[str, Sql]) -> NeedleSql:
    def longest() -> Sql:
        # It becomes a LIMIT, which on SQLite cannot read a column.
        return build.bind(lambda run: max(needle.longest for needle in words.wanted(run).ranked), "integer")

    return NeedleSql(
        term["inside"],
        lambda: term["across"],
        partial(has_words, build, pattern=term["pattern"]),
        longest,
        True,
    )
