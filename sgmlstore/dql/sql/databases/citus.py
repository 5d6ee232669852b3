"""Where the compiler's SQL must differ for Citus to run all of a query's joins on its workers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import FromClause, Integer, Numeric, Select, cast, func, or_, select
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from sgmlstore.dql.sql.aliases import Row
from sgmlstore.dql.sql.backend import ZERO, Sql, sql
from sgmlstore.dql.sql.build import TYPES
from sgmlstore.dql.sql.databases.postgresql import PostgreSQL, number_in
from sgmlstore.dql.sql.joins import Joins, places_of
from sgmlstore.dql.sql.run import Run
from sgmlstore.errors import NotFound
from sgmlstore.storage.documents import document_around

_BASE, _LAST_DIGIT = sql(2**63), sql(2**63 - 1)


class Citus(PostgreSQL):
    is_distributed = True
    seeks_first_once = False

    def fenced(self, subquery: Select[Any]) -> Select[Any]:
        # Citus would apply an OFFSET on the coordinator. An order also fences, and this one costs nothing.
        return subquery.order_by(sql("CAST(NULL AS INTEGER)"))

    def union(self, selects: Sequence[Select[Any]]) -> Any:
        # Citus loses track of the document in a branch that the planner has merged into the joins around.
        return super().union([*map(self.fenced, selects)] if len(selects) > 1 else selects)

    def seek(self, table: FromClause, alias: str, keys: list[Sql]) -> tuple[FromClause, list[Sql]]:
        # Under a UNION, every select of a table must have the document in the same place: first.
        columns = sorted(table.c.keys(), key=lambda name: name != "document")
        rows = select(sql(", ".join(f"{alias}.{name}" for name in columns))).select_from(table.alias(alias))
        return self.fenced(rows.where(*keys)).lateral(alias), []

    def start_among(self, joins: Joins, row: Row, named: Sql, found: Sequence[tuple[Joins, Row]]) -> Row:
        # A place may be NULL here, and only a table's own row proves to Citus where the later joins lie.
        place = self.join_places(joins, places_of(joins.build, found))
        self.join_at(joins, row, named, place)
        row.stand_in(id=place.id, document=place.document)  # these are known to be in order
        return row

    def function(self, name: str, *arguments: Sql) -> Sql:
        # A subquery without FROM may not hold another subquery, so the text is worked out each time.
        return number_in(arguments[0]) if name == "number" else super().function(name, *arguments)

    def is_returned(self, value: Sql, values: Select[Any]) -> Sql:
        return value.in_(values)

    def documents_of(self, run: Run, ids: list[int]) -> list[int]:
        # A list of ids cannot drive seeks on the workers, so each document is asked for in turn.
        documents, covered = [], 0
        for element_id in sorted(ids):
            if element_id > covered:
                with suppress(NotFound):
                    document = document_around(run.session, element_id)
                    documents.append(document.id)
                    covered = document.last_id
        return documents

    def one_row(self, joins: Joins) -> FromClause:
        # The left side of an outer join has to be distributed too.
        document = joins.new_row(joins.build.tables.document)
        assert document.table is not None and joins.document is not None
        return self.seek(document.table, document.alias, [document.id == joins.document])[0]

    def beside_keys(self, joins: Joins, first: Row) -> list[Sql]:
        # If the planner finds a test always false, it drops the keys, which are Citus's proof of colocation.
        tests = [or_(test, first.id < ZERO) for test in joins.tests]
        # Citus rewrites a query that has no subquery, and then loses the COLLATE inside `lower` and `upper`.
        if joins.outer is None and joins.document is not None:
            tests.append(first.id != sql("(SELECT 0)"))
        return tests

    def rank(self, order: Sequence[Sql]) -> Sql:
        # Numbering the rows would bring them all to the coordinator, so the ids become one number's digits.
        number = order[0]
        for digit in order[1:]:
            number = cast(number, Numeric) * _BASE + func.coalesce(digit, _LAST_DIGIT)
        return number

    # Only immutable functions may stand in FROM.

    def each_integer(self, json_array: Sql, alias: str) -> FromClause:
        texts = func.string_to_array(func.btrim(json_array, sql("'[]'")), sql("','"))
        return (
            func.unnest(cast(texts, ARRAY(Integer))).table_valued("value", name=alias).render_derived(alias)
        )

    def records(
        self, json_array: Sql, alias: str, kinds: Mapping[str, str]
    ) -> tuple[FromClause, dict[str, Sql]]:
        rows = func.jsonb_array_elements(cast(json_array, JSONB)).table_valued("value", name=alias)
        return rows, {
            name: cast(sql(f"{alias}.value ->> '{name}'"), TYPES[kind]) for name, kind in kinds.items()
        }
