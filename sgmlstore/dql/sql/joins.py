"""One SELECT's FROM clause, and the row that stands for each variable in it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any

from sqlalchemy import ColumnClause, FromClause, Select, and_, func, select

from sgmlstore.dql.limits import MAX_JOINS
from sgmlstore.dql.sql.backend import ONE, TRUE, Sql, sql
from sgmlstore.dql.syntax import Mistake, Node
from sgmlstore.dql.variables import Variable

if TYPE_CHECKING:
    from sgmlstore.dql.sql.build import Build


class Row:
    """A table's alias. Its columns are plain text to SQLAlchemy, which makes a new query quick to build."""

    def __init__(self, alias: str, table: FromClause | None, variable: Variable | None = None) -> None:
        self.alias, self.table, self.variable = alias, table, variable
        self._columns: dict[str, Sql] = {}

    def __getitem__(self, column: str) -> Sql:
        if column not in self._columns:
            self._columns[column] = self._column(column)
        return self._columns[column]

    def _column(self, column: str) -> Sql:
        derived = {
            "last": "({0}.id + {0}.span)",
            "parent": "({0}.id - nullif({0}.up, 0))",
            "outermost": "({0}.id - {0}.nest)",
        }
        return sql(derived.get(column, "{0}." + column).format(self.alias))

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


class FirstPresent(Row):
    """The first of some rows that is not missing."""

    def __init__(self, rows: Sequence[Row], variable: Variable) -> None:
        super().__init__("", None, variable)
        self._rows = rows

    def _column(self, column: str) -> Sql:
        return func.coalesce(*(row[column] for row in self._rows))


class Joins:
    def __init__(self, build: Build, outer: Joins | None = None) -> None:
        self.build, self.outer = build, outer
        self.clause: FromClause | None = None
        self.tests: list[Sql] = []
        self.rows: dict[Variable, Row] = {}
        # The variables that no row of the result lacks.
        self.present: set[Variable] = set(outer.present) if outer else set()
        # Conditions that the way to the rows has already made sure of, by identity.
        self.proved: set[int] = outer.proved if outer else set()
        # Whether so few rows come here that reading their words costs less than asking the index.
        self.has_few_rows: bool = outer.has_few_rows if outer else False
        # Variables that are joined only if something asks for them, in this order, each by its function.
        self.on_demand: dict[Variable, Callable[[], None]] = {}
        # Variables whose texts are sure to be numbers.
        self.numbers: set[Variable] = set()
        self.sorted_by: Variable | None = None
        self.score: Sql | None = None
        # The document of a row that is never missing.
        self.document: Sql | None = outer.document if outer else None
        self._first: tuple[Row, list[Sql]] | None = None  # a row whose keys go into the WHERE
        self._tables = 0

    def knows(self, variable: Variable) -> bool:
        return (
            variable in self.rows
            or variable in self.on_demand
            or bool(self.outer and self.outer.knows(variable))
        )

    def row(self, variable: Variable) -> Row:
        while variable in self.on_demand:
            self.on_demand.pop(next(iter(self.on_demand)))()
        if variable in self.rows or self.outer is None:
            return self.rows[variable]
        return self.outer.row(variable)

    def is_proved(self, condition: Node) -> bool:
        return id(condition) in self.proved

    def prove(self, conditions: Collection[Node]) -> None:
        self.proved = self.proved | set(map(id, conditions))

    def new_row(self, table: FromClause | None) -> Row:
        return Row(self.build.alias(), table)

    def new_row_for(self, variable: Variable) -> Row:
        tables = self.build.tables
        return Row(self.build.alias(), tables.attribute if variable.is_attribute else tables.tag, variable)

    def same_document(self, row: Row, other: Row) -> list[Sql]:
        backend = self.build.backend
        keys = [row.document == other.document] if "document" in backend.place else []
        # Citus sees that two rows lie together only from an equality of plain columns.
        if backend.is_distributed and not isinstance(other.document, ColumnClause):
            keys.append(row.document == self.document)
        return keys

    def place(self, row: Row) -> list[Sql]:
        return [row[column].label(column) for column in self.build.backend.place]

    def add(
        self,
        row: Row,
        keys: list[Sql],
        tests: Sequence[Sql] = (),
        optional: bool = False,
        fenced: bool = False,
    ) -> None:
        """Join a row that an index finds by `keys`."""
        assert row.table is not None
        if self.document is None and not optional and "document" in row.table.c:
            self.document = row.document
        if self.clause is None and not optional and not fenced:
            self._first = row, keys
            self.add_table(row.table.alias(row.alias), tests)
        else:
            table, left = self.build.backend.seek(row.table, row.alias, keys)
            self.add_table(table, [*left, *tests], optional)

    def add_table(self, table: FromClause, tests: Sequence[Sql] = (), optional: bool = False) -> None:
        self._tables += 1
        if self._tables > MAX_JOINS:
            raise Mistake(f"the query joins more than {MAX_JOINS} elements to one row; select fewer")
        if self.clause is None and not optional:
            self.clause = table
            self.tests += tests
        else:
            left = self.build.backend.one_row(self) if self.clause is None else self.clause
            self.clause = self.build.backend.join(left, table, and_(*tests) if tests else TRUE, optional)

    def select(self, *columns: Sql) -> Select[Any]:
        tests = self.tests
        if self._first is not None:
            row, keys = self._first
            tests = [*keys, *self.build.backend.beside_keys(self, row)]
        chosen = select(*columns).where(*tests)
        return chosen if self.clause is None else chosen.select_from(self.clause)

    def exists(self) -> Sql:
        return self.build.backend.exists(self.select(ONE))

    def first(self, value: Sql, *order: Sql) -> Sql:
        return self.select(value).order_by(*order).limit(ONE).offset(sql(0)).scalar_subquery()
