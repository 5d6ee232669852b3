"""SQL for PostgreSQL."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, Literal

from sgmlstore.dql.emit.fragments import FALSE, TRUE, SqlRow, SqlType, both, named
from sgmlstore.dql.emit.scope import Dialect, SqlScope, SqlWriter
from sgmlstore.dql.functions import Function
from sgmlstore.dql.functions.arithmetic import INEXACT
from sgmlstore.dql.operands.patterns import Like
from sgmlstore.dql.operands.regexps import Regexp
from sgmlstore.dql.operands.run import Question
from sgmlstore.dql.plan.context import Abilities
from sgmlstore.storage.tables import POSTGRESQL_TERMS
from sgmlstore.storage.word_index.queries import WordQuery, written
from sgmlstore.storage.word_index.terms import SEAM
from sgmlstore.text.numbers import NUMBER_SYNTAX

_TYPES = {"text": "text", "number": "float8", "integer": "bigint", "exact": "numeric", "bytes": "bytea"}
_LIKE_SPECIAL = re.compile(r"[%_\\]")
# `numeric` holds any exponent of four digits, and says whether a double can.
_NUMBER = "'^" + NUMBER_SYNTAX.replace("[0-9]+)?", "0*[0-9]{1,4})?").replace("\\.", "[.]") + "$'"


def number_in(text: str) -> str:
    size = f"abs(CAST({text} AS numeric))"
    return (
        f"CASE WHEN {text} !~ {_NUMBER} THEN NULL WHEN {size} > 1.7976931348623157e308 THEN NULL"
        f" WHEN {size} < 1e-323 THEN 0 ELSE CAST({text} AS float8) END"
    )


def integer_array(writer: SqlWriter, items: Question) -> str:
    """As one text, which is far quicker to send than a list."""
    return f"CAST({writer.bind(lambda run: '{' + ','.join(map(str, items(run))) + '}', 'text')} AS bigint[])"


class PostgreSQL(Dialect):
    abilities = Abilities(stores_words=True)
    has_document_keys = has_lateral = True
    inner_join, greatest, find = "JOIN", "greatest", "strpos"
    # Inlined, an independent subquery would look to Citus like a join of different documents.
    materialized = "MATERIALIZED "
    parameter_pattern = re.compile(r"%\((p\d+)\)s")

    def parameter(self, name: str, kind: SqlType | None) -> str:
        return f"CAST(%({name})s AS {_TYPES[kind]})" if kind else f"%({name})s"

    def null(self, kind: SqlType) -> str:
        return f"CAST(NULL AS {_TYPES[kind]})"

    def fenced(self, select: str) -> str:
        # The planner misjudges ranges of ids badly. OFFSET keeps it from merging a subquery into its joins.
        return f"{select} OFFSET 0"

    def after(self, scope: SqlScope, sql: str) -> str:
        """An unused column from the latest table, so that the planner cannot join this subquery earlier."""
        return (
            f", {scope.latest} AS after"
            if scope.latest and scope.latest.partition(".")[0] + "." not in sql
            else ""
        )

    def all_columns(self, scope: SqlScope, row: SqlRow) -> str:
        return f"{row.sql_name}.*"

    def lateral(self, scope: SqlScope, row: SqlRow, where: Sequence[str], ending: str = "") -> str:
        name, tests = row.sql_name, both(where)
        rows = (
            f"SELECT {self.all_columns(scope, row)}{self.after(scope, tests)}"
            f" FROM {scope.table_of(row)} {name} WHERE {tests}"
        )
        return f"LATERAL ({f'{rows} {ending}' if ending else self.fenced(rows)}) {name}"

    def seek(
        self,
        scope: SqlScope,
        row: SqlRow,
        keys: Sequence[str],
        tests: Sequence[str],
        optional: bool,
        ending: str = "",
    ) -> None:
        if scope.sources or optional or ending:
            scope.add(self.lateral(scope, row, [*keys, *tests], ending), (), optional, f"{row.sql_name}.id")
        else:
            scope.add(f"{scope.table_of(row)} {row.sql_name}", [*keys, *tests], column=f"{row.sql_name}.id")

    def seek_by_index(
        self,
        scope: SqlScope,
        row: SqlRow,
        index: str,
        keys: Sequence[str],
        tests: Sequence[str],
        is_sorted: bool = False,
    ) -> None:
        # A fence would hide that the index has the rows in the order that the query wants.
        if is_sorted:
            self.seek(scope, row, keys, tests, False)
        else:
            scope.add(self.lateral(scope, row, keys), tests, column=row.id)

    def seek_among(
        self,
        scope: SqlScope,
        row: SqlRow,
        found: Sequence[tuple[SqlScope, SqlRow]],
        tests: Sequence[str],
        optional: bool,
    ) -> None:
        name = row.sql_name
        is_at_hand = (
            row.is_whole and all(its.is_whole for _, its in found) and not self.abilities.is_distributed
        )
        columns = (
            self.columns[row.alias.table if row.alias else "tag"]
            if is_at_hand
            else ("document", "id", "name")
        )
        every = self.union_all(
            [each.select(*(f'{getattr(its, c)} AS "{c}"' for c in columns)) for each, its in found]
        )
        # An id may be a subquery, which a test that is pushed down would run a second time.
        every = every if row.is_whole else self.fenced(every)
        keys = "document, id, name" if row.alias and row.alias.is_attribute else "document, id"
        unique = (
            f"SELECT DISTINCT ON ({keys}) *{self.after(scope, every) * bool(scope.sources)}"
            f" FROM ({every}) {name} ORDER BY {keys}"
        )
        if is_at_hand or not (row.is_whole or self.abilities.is_distributed):
            # The rows need not be sought again, and the planner drops their unused columns.
            is_found = [] if is_at_hand else [f"{row.id} IS NOT NULL"]
            scope.add(f"LATERAL ({unique}) {name}", [*is_found, *tests], optional, row.id)
            return
        inner = scope.inner() if optional else scope
        place = inner.new_row()
        inner.add(f"LATERAL ({unique}) {place.sql_name}", column=place.id)
        keys_of_row = [
            f"{row.name} = {place.name}",
            *self.same_document(row, place),
            f"{row.id} = {place.id}",
        ]
        self.seek(inner, row, keys_of_row, () if optional else tests, False)
        if optional:
            scope.add(f"LATERAL ({self.fenced(inner.select(f'{name}.*'))}) {name}", tests, True, row.id)
        elif len(scope.sources) == 2 and not self.abilities.is_distributed:
            row.__dict__.update(id=place.id, document=place.document)  # these are known to be in order

    def seek_ids(
        self, scope: SqlScope, row: SqlRow, ids: Question, documents: Question | None, tests: Sequence[str]
    ) -> None:
        # The key starts with the document, so that is found first.
        writer, given = scope.writer, scope.new_row()
        if documents is None:
            scope.add(f"unnest({integer_array(writer, ids)}) {given.sql_name} (id)", column=given.id)
            document = (
                f"(SELECT id FROM {self.tables.document} WHERE"
                f" last_id >= {given.id} ORDER BY last_id LIMIT 1)"
            )
        else:
            arrays, document = (
                f"{integer_array(writer, documents)}, {integer_array(writer, ids)}",
                given.document,
            )
            scope.add(f"unnest({arrays}) {given.sql_name} (document, id)", column=given.id)
        self.seek(
            scope, row, [named(row), f"{row.document} = {document}", f"{row.id} = {given.id}"], tests, False
        )

    def seek_words(self, scope: SqlScope, row: SqlRow, query: str) -> None:
        terms = POSTGRESQL_TERMS.format(words=row.words)
        scope.add(self.lateral(scope, row, [f"{terms} @@ CAST({query} AS tsquery)"]), column=row.id)

    def hold(self, scope: SqlScope, value: str) -> str:
        name = scope.writer.new_name()
        scope.add(
            f"LATERAL ({self.fenced(f'SELECT {value} AS value{self.after(scope, value)}')}) {name}",
            column=f"{name}.value",
        )
        return f"{name}.value"

    def join_pairs(self, scope: SqlScope, select: str, optional: bool) -> SqlRow:
        row = scope.new_row()
        scope.add(f"LATERAL ({self.fenced(select)}) {row.sql_name}", (), optional, row.source)
        return row

    def join_score(self, scope: SqlScope, scores: str, id: str, optional: bool) -> str:
        score = f"CAST((SELECT CAST({scores} AS jsonb)) ->> CAST({id} AS text) AS float8)"
        scope.tests += [] if optional else [f"{score} IS NOT NULL"]
        return score

    def join_items(self, scope: SqlScope, items: str, kind: Literal["integers", "words"]) -> str:
        # On Citus, only immutable functions may stand in FROM.
        name = scope.writer.new_name()
        array = (
            f"CAST(string_to_array(btrim({items}, '[]'), ',') AS integer[])"
            if kind == "integers"
            else f"string_to_array({items}, ' ')"
        )
        scope.add(f"unnest({array}) {name} (value)", column=f"{name}.value")
        return f"{name}.value"

    def value_index_within(self, row: SqlRow, around: SqlRow) -> list[str]:
        # The statistics may know nothing of a new name or a large document. The planner would then expect one
        # row, and read them all by the primary key. It cannot look up a subquery's value or these bounds.
        assert row.alias is not None
        names = [f"(SELECT {name})" for name in row.alias.name_ids or [0]]
        is_named = f"{row.name} IN ({', '.join(names)})" if len(names) > 1 else f"{row.name} = {names[0]}"
        return [is_named, f"{row.document} BETWEEN {around.document} AND {around.document}"]

    def unindexed(self, column: str) -> str:
        # With old statistics, the planner would read all of a value's index entries to test one row.
        return column if self.abilities.is_distributed else f"coalesce({column})"

    def exists(self, select: str) -> str:
        return f"EXISTS ({select} OFFSET 0)"

    def is_returned(self, value: str, select: str) -> str:
        return self._is_hashed(value, f"ARRAY({select})")

    def _is_hashed(self, value: str, array: str) -> str:
        # CASE keeps IN from becoming a join. The planner hashes a subquery only if it expects few rows, and
        # it always expects few from an array.
        return (
            f"CASE WHEN {value} IN (SELECT unnest({array})) THEN"
            f" {TRUE} WHEN {value} IS NOT NULL THEN {FALSE} END"
        )

    def is_listed(self, writer: SqlWriter, value: str, items: Question, kind: SqlType, is_key: bool) -> str:
        if kind == "integer":
            return self._is_hashed(value, integer_array(writer, items))
        return f"{value} = ANY (CAST({writer.bind(items, None)} AS {_TYPES[kind]}[]))"

    def id_list(self, scope: SqlScope, id: str) -> str:
        return f"ARRAY({scope.select(id)})"

    def is_in_id_list(self, id: str, ids: str) -> str:
        return f"{id} = ANY ({ids})"

    def call(self, name: str, function: Function, arguments: Sequence[Any]) -> str:
        return function.sql.format(*arguments, tables=self.tables)

    def number_of(self, text: str) -> str:
        return f"(SELECT {number_in('given.text')} FROM (SELECT {text} AS text OFFSET 0) given)"

    def text_of(self, number: str) -> str:
        return f"CAST(CAST({number} AS numeric) AS text)"

    def exact_of(self, text: str, number: str) -> str:
        return f"CASE WHEN abs({number}) >= {INEXACT} THEN trunc(CAST({text} AS numeric)) END"

    def exact_value(self, digits: str) -> str:
        return digits

    def digits_of(self, exact: str) -> str:
        return f"CAST({exact} AS text)"

    def whole(self, number: str, least: int, most: int) -> str:
        # GREATEST and LEAST would pass over a NULL.
        return f"CAST(trunc(float8smaller(float8larger({number}, {least}), {most})) AS integer)"

    def digits_at(self, digits: str, start: str, width: int) -> str:
        return f"CAST('0' || encode(substr({digits}, {start}, {width}), 'escape') AS integer)"

    def by_code_point(self, text: str) -> str:
        return f'({text} COLLATE "C")'

    def sort_keys(self, number: str, text: str, numbers_last: bool) -> list[str]:
        other_text = self.by_code_point(f"CASE WHEN {number} IS NULL THEN {text} END")
        return [other_text, number] if numbers_last else [number, other_text]

    def joined(self, scope: SqlScope, text: str, order: str = "", limit: str = "") -> str:
        rows = f"{scope.select(text)} ORDER BY {order or scope.latest}" + (f" LIMIT {limit}" if limit else "")
        return f"nullif(array_to_string(ARRAY({rows}), ''), '')"

    def joined_in_group(self, text: str, separator: str, order: str) -> str:
        return f"string_agg({text}, {separator} ORDER BY {order})"

    def listed_in_group(self, text: str, order: str) -> str:
        return (
            f"coalesce(CAST(json_agg({text} ORDER BY {order})"
            f" FILTER (WHERE {text} IS NOT NULL) AS text), '[]')"
        )

    def in_order(self, select: str, order: Sequence[str]) -> str:
        return select

    def total(self, number: str) -> str:
        double = f"CAST({number} AS float8)"
        is_small = f"{double} = round({double}) AND abs({double}) < 1e9"
        whole = f"coalesce(sum(CAST({number} AS bigint)) FILTER (WHERE {is_small}), 0)"
        rest = f"coalesce(sum(CAST(CAST({number} AS text) AS numeric)) FILTER (WHERE NOT ({is_small})), 0)"
        return f"CASE WHEN count({number}) > 0 THEN CAST({whole} + {rest} AS float8) END"

    def like(self, text: str, pattern: str) -> str:
        return f"{text} LIKE {pattern}"

    def like_pattern(self, like: Like) -> str:
        return like.written(lambda text: _LIKE_SPECIAL.sub(r"\\\g<0>", text), "%", "_")

    def computed_like_pattern(self, pattern: str) -> str:
        return f"replace({pattern}, chr(92), chr(92) || chr(92))"

    def regexp(self, text: str, pattern: str) -> str:
        return f"{text} ~ {pattern}"

    def regexp_pattern(self, regexp: Regexp) -> str:
        return regexp.expanded

    def word_query(self, query: WordQuery) -> str:
        return written(query, "postgresql")

    def row_words(self, text_row: SqlRow) -> str:
        return f"split_part({text_row.words}, '{SEAM}', 1)"
