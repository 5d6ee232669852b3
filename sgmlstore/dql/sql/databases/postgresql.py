"""The compiler's SQL on PostgreSQL and Citus."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sqlalchemy import (
    BigInteger,
    Double,
    FromClause,
    Grouping,
    Integer,
    Join,
    Numeric,
    Select,
    Text,
    any_,
    bindparam,
    case,
    cast,
    column,
    func,
    select,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSON, TSQUERY, aggregate_order_by

from sgmlstore.dql.patterns import Like
from sgmlstore.dql.regexps import Regexp
from sgmlstore.dql.sql.aliases import Deferred, Row
from sgmlstore.dql.sql.backend import EMPTY, FALSE, NULL, ONE, SPACE, TRUE, ZERO, Backend, Sql, sql
from sgmlstore.dql.sql.build import TYPES
from sgmlstore.dql.sql.joins import Joins, places_of
from sgmlstore.dql.sql.run import Question, Run
from sgmlstore.dql.sql.texts import rows_within
from sgmlstore.dql.word_queries import Word
from sgmlstore.storage.tables import POSTGRESQL_TERMS, SEAM, Tables
from sgmlstore.text.numbers import NUMBER_SYNTAX

_PLACE = sql("document"), sql("id")
_LIKE_SPECIAL = re.compile(r"[%_\\]")
_OPERATORS = {"any": " | ", "all": " & ", "phrase": " & "}
_ARITHMETIC = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}
_FUNCTIONS = {"trim": "btrim", "find": "strpos", "substring": "substr"}
# `numeric` holds any exponent of four digits, and says whether a double can.
_NUMBER = sql("'^" + NUMBER_SYNTAX.replace("[0-9]+)?", "0*[0-9]{1,4})?").replace("\\.", "[.]") + "$'")


def _fenced(subquery: Select[Any]) -> Select[Any]:
    # The planner misjudges ranges of ids badly. OFFSET keeps it from merging a subquery into its joins.
    return subquery.offset(ZERO)


class PostgreSQL(Backend):
    place = ("document", "id")
    word_operators = _OPERATORS
    seeks_first_once = stores_words = True

    def fenced(self, subquery: Select[Any]) -> Select[Any]:
        return _fenced(subquery)

    def join(self, left: FromClause, right: FromClause, on: Sql, optional: bool) -> FromClause:
        return Join(left, right, on, isouter=optional)

    def seek(self, table: FromClause, alias: str, keys: list[Sql]) -> tuple[FromClause, list[Sql]]:
        return self.fenced(select(sql("*")).select_from(table.alias(alias)).where(*keys)).lateral(alias), []

    def seek_first(
        self, joins: Joins, row: Row, keys: list[Sql], optional: bool, backwards: bool = False
    ) -> None:
        assert row.table is not None
        rows = select(sql("*")).select_from(row.table.alias(row.alias)).where(*keys)
        first = rows.order_by(row.id.desc() if backwards else row.id).limit(ONE)
        joins.add_table(first.lateral(row.alias), [], optional)

    def seek_among(
        self, joins: Joins, row: Row, named: Sql, places: Any, tests: list[Sql], optional: bool
    ) -> None:
        found = Joins(joins.build, joins)
        self.join_at(found, row, named, self.join_places(found, places))
        joins.add_table(self.fenced(found.select(row["*"])).lateral(row.alias), tests, optional)

    def start_among(self, joins: Joins, row: Row, named: Sql, found: Sequence[tuple[Joins, Row]]) -> Row:
        if any(isinstance(each, Deferred) and not each.is_joined for _, each in found):
            place = self.join_places(joins, places_of(joins.build, found))
            known = {"document": lambda: place.document, "id": lambda: place.id}
            return Deferred(row, known, lambda: self.join_at(joins, row, named, place))
        # The rows are at hand, so they need not be sought again. The planner drops their unused columns.
        rows = self.union([each.select(its_row["*"]) for each, its_row in found]).subquery(row.alias)
        unique = select(sql("*")).select_from(rows).prefix_with("DISTINCT ON (document, id)")
        joins.add_table(unique.order_by(*_PLACE).subquery(row.alias))
        return row

    def join_places(self, joins: Joins, places: Any) -> Row:
        place = joins.new_row(None)
        unique = select(*_PLACE).select_from(places.subquery(place.alias)).distinct().order_by(*_PLACE)
        joins.add_table(unique.subquery(place.alias))
        return place

    def join_at(self, joins: Joins, row: Row, named: Sql, place: Row) -> None:
        joins.add(row, [named, row.document == place.document, row.id == place.id])

    def first(self, ordered: Select[Any]) -> Sql:
        return ordered.limit(ONE).scalar_subquery()

    def seek_by_index(self, joins: Joins, row: Row, index: str, keys: list[Sql]) -> None:
        # A fence would hide that the index has the rows in the order that the query wants.
        joins.add(row, keys, fenced=row.variable is None or row.variable is not joins.sorted_by)

    def seek_ids(self, joins: Joins, row: Row, named: Sql, ids: Question) -> None:
        # The key starts with the document, so that is found first.
        placed = [
            self.one_of(joins, row.document, lambda run: self.documents_of(run, ids(run)), "integer"),
            self.one_of(joins, row.id, ids, "integer"),
        ]
        joins.add(row, [named, *placed], fenced=True)

    def documents_of(self, run: Run, ids: list[int]) -> list[int]:
        rows = run.session.fetch(run.session.database.statement(_documents_of_ids), {"ids": ids})
        return [document for (document,) in rows if document]

    def exists(self, subquery: Select[Any]) -> Sql:
        return _fenced(subquery).exists()

    def is_among(self, row: Row, places: Any, alias: str) -> Sql:
        return self.is_returned(row.id, select(sql("id")).select_from(places.subquery(alias)))

    def is_returned(self, value: Sql, values: Select[Any]) -> Sql:
        # Under CASE the values are read once and hashed, if they are thought few, as an array's always are.
        few = select(func.unnest(func.array(values.scalar_subquery())))
        return case((value.in_(few), TRUE), (value.is_not(None), FALSE))

    def one_of(self, joins: Joins, value: Sql, values: Question, kind: str) -> Sql:
        return value == any_(cast(joins.build.bind(values, None), ARRAY(TYPES[kind])))

    def each_integer(self, json_array: Sql, alias: str) -> FromClause:
        array = cast(func.translate(json_array, sql("'[]'"), sql("'{}'")), ARRAY(Integer))
        return func.unnest(array).table_valued("value", name=alias).render_derived(alias)

    def records(
        self, json_array: Sql, alias: str, kinds: Mapping[str, str]
    ) -> tuple[FromClause, dict[str, Sql]]:
        columns = (column(name, TYPES[kind]) for name, kind in kinds.items())
        rows = func.json_to_recordset(cast(json_array, JSON)).table_valued(*columns)
        return rows.render_derived(alias, with_types=True), {name: sql(f"{alias}.{name}") for name in kinds}

    def digits_at(self, digits: Sql, start: Sql, width: int) -> Sql:
        spelt = func.encode(func.substr(digits, start, sql(width)), sql("'escape'"))
        return cast(func.nullif(spelt, EMPTY), Integer)

    def text_in(self, rows: Select[Any], text: Sql, order: Sql) -> Sql:
        return func.nullif(func.ltrim(self.joined(rows.add_columns(text).order_by(order), ""), SPACE), EMPTY)

    def joined(self, ordered: Select[Any], alias: str) -> Sql:
        return func.array_to_string(func.array(ordered.scalar_subquery()), EMPTY)

    def joined_group(self, text: Sql, separator: Sql, order: Sequence[Sql]) -> Sql:
        return func.string_agg(text, aggregate_order_by(separator, *order))

    def function(self, name: str, *arguments: Sql) -> Sql:
        first = arguments[0]
        if name in ("lower", "upper"):
            return self.by_code_point(getattr(func, name)(first.collate("und-x-icu")))
        if name == "number":
            return _number_of(first)
        if name == "number_text":
            return cast(cast(first, Numeric), Text)
        if name in ("round", "round_decimal"):
            return cast(func.round(cast(first, Numeric), cast(arguments[1], Integer)), Double)
        if name == "finite":
            return first  # PostgreSQL refuses an overflow itself
        if name == "remainder":
            # By way of text, a double keeps all its digits.
            left, right = (cast(cast(each, Text), Numeric) for each in arguments)
            return cast(func.mod(left, func.nullif(right, ZERO)), Double)
        if name in _ARITHMETIC:
            second = func.nullif(arguments[1], ZERO) if name == "divide" else Grouping(arguments[1])
            return Grouping(cast(first, Double).op(_ARITHMETIC[name])(second))
        call: Sql = getattr(func, _FUNCTIONS.get(name, name))(*arguments)
        return call

    def whole(self, number: Sql, least: int, most: int) -> Sql:
        # GREATEST and LEAST would pass over a NULL.
        return cast(func.trunc(func.float8smaller(func.float8larger(number, sql(least)), sql(most))), Integer)

    def by_code_point(self, text: Sql) -> Sql:
        return text.collate("C")

    def sort_keys(self, number: Sql, text: Sql, numbers_last: bool) -> list[Sql]:
        other_text = self.by_code_point(case((number.is_(None), text)))
        return [other_text, number] if numbers_last else [number, other_text]

    def like(self, text: Sql, pattern: Sql) -> Sql:
        return text.bool_op("LIKE")(pattern)

    def spell_like(self, pattern: Like) -> str:
        return pattern.spelt(lambda text: _LIKE_SPECIAL.sub(r"\\\g<0>", text), "%", "_")

    def computed_like(self, pattern: Sql) -> Sql:
        backslash = func.chr(sql(ord("\\")))
        return func.replace(pattern, backslash, backslash.concat(backslash))

    def regexp(self, text: Sql, pattern: Sql) -> Sql:
        return text.bool_op("~")(pattern)

    def spell_regexp(self, pattern: Regexp) -> str:
        return pattern.spelt_out

    def spell_word(self, word: Word) -> str:
        return f"'{word.word}'" + ":*" * word.is_prefix

    def hits(self, joins: Joins, query: Sql, phrases: Callable[[Sql], Sql] | None = None) -> Row:
        row = joins.new_row(joins.build.tables.text)
        terms = sql(POSTGRESQL_TERMS.format(words=f"{row.alias}.words"))
        side_by_side = [] if phrases is None else [phrases(row["words"])]
        joins.add(row, [terms.bool_op("@@")(cast(query, TSQUERY)), *side_by_side], fenced=True)
        return row

    def occurrences(self, joins: Joins, word: Sql) -> tuple[Row, Sql]:
        row = self.hits(joins, func.quote_literal(word))
        return row, func.cardinality(func.array_positions(func.string_to_array(row["words"], SPACE), word))

    def row_words(self, text_row: Row) -> Sql:
        return func.split_part(text_row["words"], sql(f"'{SEAM}'"), ONE)

    def element_words(self, joins: Joins, row: Row) -> Sql:
        if row.is_attribute:
            return row["words"]
        rows, text_row = rows_within(joins, row.id, row)
        joined = self.joined(rows.select(self.row_words(text_row)).order_by(text_row.id), "")
        return func.coalesce(row["words"], joined)


def _documents_of_ids(tables: Tables) -> Select[Any]:
    document = tables.document.c
    first = select(document.id).where(document.last_id >= sql("wanted")).order_by(document.last_id).limit(ONE)
    wanted = func.unnest(cast(bindparam("ids", None), ARRAY(BigInteger))).alias("wanted")
    return select(first.scalar_subquery()).select_from(wanted).distinct()


def number_in(given: Sql) -> Sql:
    size = func.abs(cast(given, Numeric))
    return case(
        (given.bool_op("!~")(_NUMBER), NULL),
        (size > sql("1.7976931348623157e308"), NULL),
        (size < sql("1e-323"), ZERO),
        else_=cast(given, Double),
    )


def _number_of(text: Sql) -> Sql:
    number = number_in(sql("given.text"))
    return select(number).select_from(_fenced(select(text.label("text"))).subquery("given")).scalar_subquery()
