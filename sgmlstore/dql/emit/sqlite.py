"""SQL for SQLite, and the functions that it needs from Python."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from time import monotonic
from typing import Any, Literal

from sgmlstore.dql.emit.fragments import SqlRow, SqlType, named
from sgmlstore.dql.emit.scope import Dialect, SqlScope, SqlWriter
from sgmlstore.dql.functions import FUNCTIONS, OPERATORS, Function, arithmetic
from sgmlstore.dql.operands.patterns import Like
from sgmlstore.dql.operands.regexps import Regexp
from sgmlstore.dql.operands.run import Question
from sgmlstore.dql.plan.context import Abilities
from sgmlstore.storage.tables import PREFIX
from sgmlstore.storage.word_index.queries import WordQuery, written
from sgmlstore.storage.word_index.terms import row_words
from sgmlstore.text.numbers import number_of, number_text

_GLOB_SPECIAL = re.compile(r"[*?[]")
_SIGNS = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "%": "remainder"}
# With more names than this, an element is sought by its name and id together.
_FEW_NAMES = 3
_BRACKETS = re.compile(r"((?<!AS )\((?:SELECT |WITH )|[()])")  # no literal of ours holds one
_PARSER_DEPTH = 9  # in brackets, where a subquery counts as three


def _function_name(name: str) -> str:
    return PREFIX + _SIGNS.get(name, name.lower().replace(" ", "_"))


def define_functions(connection: Any, deadline: Callable[[], float], guard: Callable[[Any], Any]) -> None:
    """`deadline` says when the running statement must stop, and `guard` carries exceptions out of sqlite3."""

    @lru_cache(maxsize=16)
    def compiled(pattern: str) -> Any:
        import regex  # unlike `re`, it can be stopped in the middle of a match

        return regex.compile(pattern, regex.DOTALL | regex.VERSION0)

    def has_match(text: str, pattern: str) -> bool:
        end = deadline()
        seconds = None if end == math.inf else max(0.0, end - monotonic())
        return compiled(pattern).search(text, timeout=seconds) is not None

    def strict(function: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *arguments: None if None in arguments else function(*arguments)

    functions = {name: entry.python for name, entry in (FUNCTIONS | OPERATORS).items() if entry.python}
    functions |= {
        "regexp": has_match,
        "number": number_of,
        "number_text": number_text,
        "exact": arithmetic.exact_key,
        "digits": arithmetic.digits_of_key,
        "total": arithmetic.total,
    }
    for name, function in functions.items():
        connection.create_function(_function_name(name), -1, guard(strict(function)), deterministic=True)
    connection.create_function(_function_name("row_words"), 2, guard(row_words), deterministic=True)


def _shallow(sql: str, lifted: list[str]) -> str:
    """The SQL with its deepest subqueries moved out to common table expressions.

    SQLite's parser has a small stack. It looks a table expression's names up where that is used, so one that
    is used once can depend on the rows around it.
    """
    if sql.count("(SELECT") < 3:
        return sql
    pieces: list[list[str]] = [[]]  # the statement, and then each subquery that is being moved out
    depths = [(0, False)]  # for each open bracket: how deep it is, and whether it is being moved
    for token in _BRACKETS.split(sql):
        if token in ("(", "(SELECT ", "(WITH "):
            is_moved = token != "(" and depths[-1][0] > _PARSER_DEPTH
            depths.append(((0 if is_moved else depths[-1][0]) + (1 if token == "(" else 3), is_moved))
            pieces += [[]] * is_moved
        pieces[-1].append(token)
        if token == ")" and depths.pop()[1]:
            lifted.append(f"s{len(lifted)} AS {''.join(pieces.pop())}")
            pieces[-1].append(f"(SELECT * FROM s{len(lifted) - 1})")
    return "".join(pieces[0])


class SQLite(Dialect):
    abilities = Abilities(has_covering_index=True)
    has_document_keys = has_lateral = False
    inner_join, greatest, find, materialized = "CROSS JOIN", "max", "instr", ""
    parameter_pattern = re.compile(r":(p\d+)")

    def parameter(self, name: str, kind: SqlType | None) -> str:
        return f":{name}"

    def null(self, kind: SqlType) -> str:
        return "NULL"

    def seek(
        self,
        scope: SqlScope,
        row: SqlRow,
        keys: Sequence[str],
        tests: Sequence[str],
        optional: bool,
        ending: str = "",
    ) -> None:
        scope.add(f"{scope.table_of(row)} {row.sql_name}", [*keys, *tests], optional)

    def seek_by_index(
        self,
        scope: SqlScope,
        row: SqlRow,
        index: str,
        keys: Sequence[str],
        tests: Sequence[str],
        is_sorted: bool = False,
    ) -> None:
        # Left to itself, SQLite would read the whole table to have its rows in order.
        table = scope.table_of(row)
        scope.add(f"{table} {row.sql_name} INDEXED BY {table}_{index}", [*keys, *tests])

    def seek_among(
        self,
        scope: SqlScope,
        row: SqlRow,
        found: Sequence[tuple[SqlScope, SqlRow]],
        tests: Sequence[str],
        optional: bool,
    ) -> None:
        assert row.alias is not None
        ids = [each.select(f"{its.id} AS id") for each, its in found]
        if not row.is_whole and not scope.sources:
            unique = " UNION ".join(ids) if len(ids) > 1 else ids[0].replace("SELECT", "SELECT DISTINCT", 1)
            scope.add(f"({self.fenced(unique)}) {row.sql_name}", [f"{row.id} IS NOT NULL", *tests])
        elif len(row.alias.name_ids) <= _FEW_NAMES:
            self.seek(scope, row, [named(row), f"{row.id} IN ({self.union_all(ids)})"], tests, optional)
        else:
            keys = self.union_all(
                [each.select(f"{its.name} AS name", f"{its.id} AS id") for each, its in found]
            )
            self.seek(
                scope, row, [f"({row.name}, {row.id}) IN (SELECT name, id FROM ({keys}))"], tests, optional
            )

    def seek_ids(
        self, scope: SqlScope, row: SqlRow, ids: Question, documents: Question | None, tests: Sequence[str]
    ) -> None:
        self.seek(
            scope, row, [named(row), self.is_listed(scope.writer, row.id, ids, "integer", True)], tests, False
        )

    def seek_words(self, scope: SqlScope, row: SqlRow, query: str) -> None:
        name, index = row.sql_name, f"{PREFIX}words"
        row.__dict__.update(
            id=f"{name}.rowid", text=f"(SELECT text FROM {self.tables.text} WHERE id = {name}.rowid)"
        )
        scope.add(f"{index} {name}", [f"{name}.{index} MATCH {query}"])

    def hold(self, scope: SqlScope, value: str) -> str:
        # A table-valued function is the only table that may depend on the rows before it.
        name = scope.writer.new_name()
        scope.add(f"json_each(json_array({value})) {name}")
        return f"{name}.value"

    def join_pairs(self, scope: SqlScope, select: str, optional: bool) -> SqlRow:
        name = scope.writer.new_name()
        scope.add(
            f"json_each((SELECT json_group_object('' || source, neighbour) FROM ({select}))) {name}",
            (),
            optional,
        )
        return SqlRow(name, source=f"CAST({name}.key AS INTEGER)", neighbour=f"{name}.value")

    def join_score(self, scope: SqlScope, scores: str, id: str, optional: bool) -> str:
        table = scope.writer.common_table(
            self.fenced(f"SELECT CAST(key AS INTEGER) AS id, value FROM json_each({scores})")
        )
        scope.add(table, [f"{table}.id = {id} + 0"], optional)
        return f"{table}.value"

    def join_items(self, scope: SqlScope, items: str, kind: Literal["integers", "words"]) -> str:
        name = scope.writer.new_name()
        array = items if kind == "integers" else f"""'[' || replace(json_quote({items}), ' ', '","') || ']'"""
        scope.add(f"json_each({array}) {name}")
        return f"{name}.value"

    def fenced(self, select: str) -> str:
        return f"{select} LIMIT -1 OFFSET 0"

    def with_tables(self, common: Sequence[str], select: str) -> str:
        lifted: list[str] = []
        *common, select = (_shallow(each, lifted) for each in (*common, select))
        return super().with_tables([*lifted, *common], select)

    def is_returned(self, value: str, select: str) -> str:
        return f"+{value} IN ({select})"

    def is_listed(self, writer: SqlWriter, value: str, items: Question, kind: SqlType, is_key: bool) -> str:
        array = writer.bind(lambda run: json.dumps(items(run), ensure_ascii=False), "text")
        return f"{'' if is_key else '+'}{value} IN (SELECT value FROM json_each({array}))"

    def id_list(self, scope: SqlScope, id: str) -> str:
        return f"({scope.select(f'json_group_array({id})')}) || ''"

    def is_in_id_list(self, id: str, ids: str) -> str:
        return f"{id} IN (SELECT value FROM json_each({ids}))"

    def call(self, name: str, function: Function, arguments: Sequence[Any]) -> str:
        if not function.python:
            return function.sql.format(*arguments, tables=self.tables)
        called = f"{_function_name(name)}({', '.join(arguments)})"
        if function.unchanged_if:
            return (
                f"CASE WHEN {function.unchanged_if.format(*arguments)} THEN {arguments[0]} ELSE {called} END"
            )
        return called

    def number_of(self, text: str) -> str:
        return f"{PREFIX}number({text})"

    def text_of(self, number: str) -> str:
        return f"{PREFIX}number_text({number})"

    def exact_of(self, text: str, number: str) -> str:
        return f"CASE WHEN abs({number}) >= {arithmetic.INEXACT} THEN {PREFIX}exact({text}) END"

    def exact_value(self, digits: str) -> str:
        return arithmetic.exact_key(digits)

    def digits_of(self, exact: str) -> str:
        return f"{PREFIX}digits({exact})"

    def whole(self, number: str, least: int, most: int) -> str:
        return f"CAST(min(max({number}, {least}), {most}) AS INTEGER)"

    def digits_at(self, digits: str, start: str, width: int) -> str:
        return f"CAST(substr({digits}, {start}, {width}) AS INTEGER)"

    def by_code_point(self, text: str) -> str:
        return text

    def sort_keys(self, number: str, text: str, numbers_last: bool) -> list[str]:
        return [f"coalesce({number}, {text})"]

    def joined(self, scope: SqlScope, text: str, order: str = "", limit: str = "") -> str:
        if not order:
            return "(" + scope.select(f"group_concat({text}, '')") + ")"
        rows = f"{scope.select(f'{text} AS part')} ORDER BY {order}" + (f" LIMIT {limit}" if limit else "")
        return f"(SELECT group_concat(part, '') FROM ({rows}))"

    def joined_in_group(self, text: str, separator: str, order: str) -> str:
        return f"group_concat({text}, {separator})"

    def listed_in_group(self, text: str, order: str) -> str:
        return f"json_group_array({text}) FILTER (WHERE {text} IS NOT NULL)"

    def in_order(self, select: str, order: Sequence[str]) -> str:
        return self.fenced(f"{select} ORDER BY {', '.join(order)}")

    def total(self, number: str) -> str:
        is_small = f"{number} = round({number}) AND abs({number}) < 1e9"
        rest = f"coalesce(group_concat(quote({number})) FILTER (WHERE NOT ({is_small})), '')"
        whole = f"coalesce(sum(CAST({number} AS INTEGER)) FILTER (WHERE {is_small}), 0)"
        return f"CASE WHEN count({number}) > 0 THEN {PREFIX}total({whole}, {rest}) END"

    def like(self, text: str, pattern: str) -> str:
        # With a bare parameter, SQLite would compile the statement again for each value.
        return f"{text} GLOB ({pattern} || '')"

    def like_pattern(self, like: Like) -> str:
        return like.written(lambda text: _GLOB_SPECIAL.sub(r"[\g<0>]", text), "*", "?")

    def computed_like_pattern(self, pattern: str) -> str:
        for old, new in (
            ("'['", "'[[]'"),
            ("'*'", "'[*]'"),
            ("char(63)", "char(91, 63, 93)"),
            ("char(37)", "'*'"),
            ("'_'", "char(63)"),
        ):
            pattern = f"replace({pattern}, {old}, {new})"
        return pattern

    def regexp(self, text: str, pattern: str) -> str:
        return f"{PREFIX}regexp({text}, {pattern})"

    def regexp_pattern(self, regexp: Regexp) -> str:
        return regexp.portable

    def word_query(self, query: WordQuery) -> str:
        return written(query, "sqlite")

    def row_words(self, text_row: SqlRow) -> str:
        return f"{PREFIX}row_words({text_row.text}, {text_row.words})"
