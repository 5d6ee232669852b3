"""The compiler's SQL on SQLite."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sqlalchemy import (
    FromClause,
    Integer,
    Join,
    Select,
    cast,
    column,
    func,
    quoted_name,
    select,
    table,
    union,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from sgmlstore.dql.patterns import Like
from sgmlstore.dql.regexps import Regexp
from sgmlstore.dql.sql.aliases import Deferred, Row
from sgmlstore.dql.sql.backend import EMPTY, SPACE, ZERO, Backend, Sql, sql, unindexed
from sgmlstore.dql.sql.joins import Joins, places_of
from sgmlstore.dql.sql.run import Question
from sgmlstore.dql.sql.texts import text_of
from sgmlstore.dql.word_queries import Word
from sgmlstore.storage.tables import PREFIX

_WORDS = table(f"{PREFIX}words", column("words"))
_OCCURRENCES = table(f"{PREFIX}occurrences", column("term"))
_GLOB_SPECIAL = re.compile(r"[*?[]")
_OPERATORS = {"any": " OR ", "all": " AND ", "phrase": " + "}


class _CrossJoin(Join):
    """SQLite keeps the order of tables joined so."""

    inherit_cache = True


@compiles(_CrossJoin)
def _cross_join(join: _CrossJoin, compiler: SQLCompiler, **options: Any) -> str:
    assert join.onclause is not None
    options = {**options, "asfrom": True, "from_linter": None}
    left, right = compiler.process(join.left, **options), compiler.process(join.right, **options)
    return f"{left} CROSS JOIN {right} ON {compiler.process(join.onclause, **{**options, 'asfrom': False})}"


def _unmerged(rows: Any) -> Any:
    """LIMIT keeps SQLite from merging a subquery, which would work a column out again at each use."""
    return rows.limit(sql(-1)).offset(ZERO)


class SQLite(Backend):
    place = ("id",)
    word_operators = _OPERATORS
    # SQLite looks its names up where it is used, and its parser has the most room at the top.
    hoists_correlated_tables = True
    seeks_values_in_range = has_mixed_sort_keys = True

    def join(self, left: FromClause, right: FromClause, on: Sql, optional: bool) -> FromClause:
        return Join(left, right, on, isouter=True) if optional else _CrossJoin(left, right, on)

    def seek(self, table: FromClause, alias: str, keys: list[Sql]) -> tuple[FromClause, list[Sql]]:
        return table.alias(alias), keys

    def seek_first(
        self, joins: Joins, row: Row, keys: list[Sql], optional: bool, backwards: bool = False
    ) -> None:
        assert row.table is not None and row.variable is not None
        # Inside the subquery, the same alias means its own row.
        ids = select(row.id).select_from(row.table.alias(row.alias)).where(*keys)
        first = self.first(ids.order_by(row.id.desc() if backwards else row.id))
        joins.add(row, [joins.build.named(row["name"], row.variable.name_ids), row.id == first], [], optional)

    def seek_among(
        self, joins: Joins, row: Row, named: Sql, places: Any, tests: list[Sql], optional: bool
    ) -> None:
        joins.add(row, [named, row.id.in_(places)], tests, optional)

    def start_among(self, joins: Joins, row: Row, named: Sql, found: Sequence[tuple[Joins, Row]]) -> Row:
        def with_rows() -> None:
            assert row.table is not None
            joins.replace_first(row.table.alias(row.alias), [named, row.id.in_(places)])

        places = places_of(joins.build, found)
        unique = union(*places.selects) if len(found) > 1 else places.distinct()
        joins.add_table(_unmerged(unique).subquery(row.alias), [row.id.is_not(None)])
        return Deferred(row, {"id": lambda: row.id}, with_rows)

    def first(self, ordered: Select[Any]) -> Sql:
        return ordered.scalar_subquery()

    def seek_by_index(self, joins: Joins, row: Row, index: str, keys: list[Sql]) -> None:
        # Left to itself, SQLite would read the whole table to have its rows in order.
        name = row.table.description if row.table is not None else ""
        joins.add_table(
            table(quoted_name(f"{name} AS {row.alias} INDEXED BY {name}_{index}", quote=False)), keys
        )

    def seek_ids(self, joins: Joins, row: Row, named: Sql, ids: Question) -> None:
        joins.add(row, [named, self.one_of(joins, row.id, ids, "integer")])

    def exists(self, subquery: Select[Any]) -> Sql:
        return subquery.exists()

    def is_among(self, row: Row, places: Any, alias: str) -> Sql:
        # As a common table expression it stands at the top, where SQLite's parser has the most room.
        return unindexed(row.id).in_(select(sql("id")).select_from(places.cte(alias)))

    def one_of(self, joins: Joins, value: Sql, values: Question, kind: str) -> Sql:
        array = joins.build.bind(lambda run: json.dumps(values(run), ensure_ascii=False), "text")
        return value.in_(select(sql("value")).select_from(func.json_each(array)))

    def each_integer(self, json_array: Sql, alias: str) -> FromClause:
        return func.json_each(json_array).table_valued("value", name=alias)

    def records(
        self, json_array: Sql, alias: str, kinds: Mapping[str, str]
    ) -> tuple[FromClause, dict[str, Sql]]:
        fields = (func.json_extract(sql("value"), sql(f"'$.{name}'")).label(name) for name in kinds)
        rows = _unmerged(select(*fields).select_from(func.json_each(json_array)))
        return rows.subquery(alias), {name: sql(f"{alias}.{name}") for name in kinds}

    def digits_at(self, digits: Sql, start: Sql, width: int) -> Sql:
        return cast(func.substr(digits, start, sql(width)), Integer)

    def text_in(self, rows: Select[Any], text: Sql, order: Sql) -> Sql:
        return rows.add_columns(func.ltrim(func.group_concat(text, EMPTY), SPACE)).scalar_subquery()

    def joined(self, ordered: Select[Any], alias: str) -> Sql:
        return (
            select(func.group_concat(sql("part"), EMPTY))
            .select_from(ordered.subquery(alias))
            .scalar_subquery()
        )

    def joined_group(self, text: Sql, separator: Sql, order: Sequence[Sql]) -> Sql:
        return func.group_concat(text, separator)

    def function(self, name: str, *arguments: Sql) -> Sql:
        known = {"greatest": "max", "round": "round", "trim": "trim", "find": "instr"}
        call: Sql = getattr(func, known.get(name, PREFIX + name))(*arguments)
        return call

    def whole(self, number: Sql, least: int, most: int) -> Sql:
        return cast(func.min(func.max(number, sql(least)), sql(most)), Integer)

    def by_code_point(self, text: Sql) -> Sql:
        return text

    def sort_keys(self, number: Sql, text: Sql, numbers_last: bool) -> list[Sql]:
        return [func.coalesce(number, text)]

    def like(self, text: Sql, pattern: Sql) -> Sql:
        # With a bare parameter, SQLite would compile the statement again for each value.
        return text.bool_op("GLOB")(pattern.concat(EMPTY).self_group())

    def spell_like(self, pattern: Like) -> str:
        return pattern.spelt(lambda text: _GLOB_SPECIAL.sub(r"[\g<0>]", text), "*", "?")

    def computed_like(self, pattern: Sql) -> Sql:
        for old, new in (("[", "[[]"), ("*", "[*]"), ("?", "[?]"), ("%", "*"), ("_", "?")):
            pattern = func.replace(pattern, sql(f"'{old}'"), sql(f"'{new}'"))
        return pattern

    def regexp(self, text: Sql, pattern: Sql) -> Sql:
        return func.sgmlstore_regexp(text, pattern)

    def spell_regexp(self, pattern: Regexp) -> str:
        return pattern.portable

    def spell_word(self, word: Word) -> str:
        return f'"{word.word}"' + " *" * word.is_prefix

    def hits(self, joins: Joins, query: Sql, phrases: Callable[[Sql], Sql] | None = None) -> Row:
        row = joins.new_row(_WORDS)
        row.stand_in(id=row["rowid"])
        joins.add(row, [row[_WORDS.name].bool_op("MATCH")(query)])
        return row

    def occurrences(self, joins: Joins, word: Sql) -> tuple[Row, Sql]:
        row = joins.new_row(_OCCURRENCES)
        row.stand_in(id=row["doc"])
        joins.add(row, [row["term"] == word])
        return row, sql(1)

    def row_words(self, text_row: Row) -> Sql:
        return func.coalesce(text_row["words"], func.sgmlstore_word_string(text_row["text"]))

    def element_words(self, joins: Joins, row: Row) -> Sql:
        return func.sgmlstore_word_string(text_of(joins, row))
