"""Where SQL for Citus must differ from PostgreSQL's, so that all of a query's joins run on the workers."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from sgmlstore.dql.emit.fragments import SqlRow, named
from sgmlstore.dql.emit.postgresql import PostgreSQL, integer_array, number_in
from sgmlstore.dql.emit.scope import SqlScope
from sgmlstore.dql.operands.run import Question, Run
from sgmlstore.errors import NotFound
from sgmlstore.storage.documents.lookup import document_around


class Citus(PostgreSQL):
    abilities = replace(PostgreSQL.abilities, is_distributed=True)
    has_lateral = False  # not with a LIMIT, which Citus would apply on the coordinator

    def fenced(self, select: str) -> str:
        # Citus would apply an OFFSET on the coordinator. An order also fences, and this one costs nothing.
        return f"{select} ORDER BY CAST(NULL AS integer)"

    def union_all(self, selects: Sequence[str]) -> str:
        # Citus loses track of the document in a branch that the planner has merged into the joins around.
        return super().union_all(
            [f"({self.fenced(each)})" for each in selects] if len(selects) > 1 else selects
        )

    def after(self, scope: SqlScope, sql: str) -> str:
        return ""

    def all_columns(self, scope: SqlScope, row: SqlRow) -> str:
        # Under a UNION, every SELECT of a table must have the document in the same place: first.
        columns = sorted(
            self.columns[row.alias.table if row.alias else "tag"], key=lambda name: name != "document"
        )
        return ", ".join(f'{row.sql_name}."{name}"' for name in columns)

    def seek(
        self,
        scope: SqlScope,
        row: SqlRow,
        keys: Sequence[str],
        tests: Sequence[str],
        optional: bool,
        ending: str = "",
    ) -> None:
        if scope.sources or optional:
            scope.add(self.lateral(scope, row, keys), tests, optional, row.id)
            return
        # If the planner finds a test always false, it drops the keys, which are Citus's proof of colocation.
        guarded = [f"({test} OR {row.id} < 0)" for test in tests]
        super().seek(scope, row, keys, guarded, False)

    def seek_ids(
        self, scope: SqlScope, row: SqlRow, ids: Question, documents: Question | None, tests: Sequence[str]
    ) -> None:
        # A list cannot drive seeks on the workers, so the rows of each document are read.
        def each_once(run: Run) -> list[int]:
            return sorted(set(documents(run))) if documents else _documents_of(run, ids(run))

        keys = [named(row), f"{row.document} = ANY ({integer_array(scope.writer, each_once)})"]
        scope.add(
            self.lateral(scope, row, keys),
            [self.is_listed(scope.writer, row.id, ids, "integer", False), *tests],
        )

    def value_index_within(self, row: SqlRow, around: SqlRow) -> list[str]:
        return [named(row), *self.same_document(row, around)]

    def one_row(self, scope: SqlScope) -> str:
        # The left side of an outer join has to be distributed too.
        name = scope.writer.new_name()
        document = f"SELECT {name}.id FROM {self.tables.document} {name} WHERE {name}.id = {scope.document}"
        return f"({self.fenced(document)}) {name}"

    def is_returned(self, value: str, select: str) -> str:
        return f"{value} IN ({select})"

    def number_of(self, text: str) -> str:
        # A subquery without FROM may not hold another subquery, so the text is worked out each time.
        return number_in(text)

    def rank(self, order: Sequence[str]) -> str:
        # Numbering the rows would bring them all to the coordinator, so the ids become one number's digits.
        number = order[0]
        for digit in order[1:]:
            number = f"(CAST({number} AS numeric) * {2**63} + coalesce({digit}, {2**63 - 1}))"
        return number


def _documents_of(run: Run, ids: list[int]) -> list[int]:
    documents, covered = [], 0
    for element_id in ids:
        if element_id > covered:
            with suppress(NotFound):
                document = document_around(run.session, element_id)
                documents.append(document.id)
                covered = document.last_id
    return documents
