"""The rows that a SELECT's aliases stand for."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from sqlalchemy import FromClause, func

from sgmlstore.dql.sql.backend import Sql, sql
from sgmlstore.dql.variables import Variable

_DERIVED = {"last": "({0}.id + {0}.span)", "outermost": "({0}.id - {0}.nest)", "parent": "({0}.id - {0}.up)"}


class Row:
    """A table's alias. Its columns are plain text to SQLAlchemy, which makes a new query quick to build."""

    def __init__(self, alias: str, table: FromClause | None, variable: Variable | None = None) -> None:
        self.alias, self.table, self.variable = alias, table, variable
        # Whether its path is sure to be one of its variable's.
        self.is_vouched_for = False
        self._columns: dict[str, Sql] = {}

    def __getitem__(self, column: str) -> Sql:
        if column not in self._columns:
            self._columns[column] = self._column(column)
        return self._columns[column]

    def _column(self, column: str) -> Sql:
        if column == "parent" and (self.variable is None or self.variable.may_be_top):
            return sql(f"({self.alias}.id - nullif({self.alias}.up, 0))")
        return sql(_DERIVED.get(column, "{0}." + column).format(self.alias))

    def stand_in(self, **columns: Sql) -> None:
        """Use other, equal values for some columns from now on."""
        self._columns.update(columns)

    @property
    def id(self) -> Sql:
        return self["id"]

    @property
    def document(self) -> Sql:
        return self["document"]

    @property
    def is_attribute(self) -> bool:
        return self.variable is not None and self.variable.is_attribute


class Deferred(Row):
    """A row whose place is known without it. `join` is called when another column is first asked for."""

    def __init__(
        self,
        row: Row,
        place: Mapping[str, Callable[[], Sql]],
        join: Callable[[], object],
        found_from: Row | None = None,
    ) -> None:
        super().__init__(row.alias, row.table, row.variable)
        self.is_joined = False
        self.found_from = found_from
        self._place, self._join = place, join

    def _column(self, column: str) -> Sql:
        if column in self._place:
            return self._place[column]()
        if not self.is_joined:
            self.is_joined = True
            self._join()
        return super()._column(column)


class FirstPresent(Row):
    """The first of some rows that is not missing."""

    def __init__(self, rows: Sequence[Row], variable: Variable) -> None:
        super().__init__("", None, variable)
        self._rows = rows

    def _column(self, column: str) -> Sql:
        return func.coalesce(*(row[column] for row in self._rows))
