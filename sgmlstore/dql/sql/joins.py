"""One SELECT's FROM clause, and the row that stands for each variable in it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from sqlalchemy import ColumnClause, FromClause, Select, and_, select

from sgmlstore.dql.limits import MAX_JOINS
from sgmlstore.dql.meeting import with_anchors
from sgmlstore.dql.sql.aliases import Row
from sgmlstore.dql.sql.backend import ONE, TRUE, Sql
from sgmlstore.dql.syntax import Mistake, Node
from sgmlstore.dql.variables import Variable

if TYPE_CHECKING:
    from sgmlstore.dql.sql.build import Build
    from sgmlstore.dql.sql.starts.leads import Lead


# A way to some rows: it begins a SELECT's joins, and gives the row that they end at.
Way: TypeAlias = Callable[["Joins"], Row]


class Joins:
    def __init__(self, build: Build, outer: Joins | None = None) -> None:
        self.build, self.outer = build, outer
        self.tests: list[Sql] = []
        self.rows: dict[Variable, Row] = {}
        # The variables that no row of the result lacks.
        self.present: set[Variable] = set(outer.present) if outer else set()
        # Conditions that the way to the rows has already made sure of, by identity.
        self.proved: set[int] = outer.proved if outer else set()
        # Whether so few rows come here that reading their words costs less than asking the index.
        self.has_few_rows: bool = outer.has_few_rows if outer else False
        self.lead: Lead | None = outer.lead if outer else None
        # Variables that are joined only if something asks for them, in this order, each by its function.
        self.on_demand: dict[Variable, Callable[[], None]] = {}
        # For a variable that the value index gives in order: the column that says all of that order.
        self.sort_columns: dict[Variable, str] = {}
        # See `first_steps.join_stray`.
        self.strays: dict[Variable, Row] = outer.strays if outer else {}
        self.sorted_by: Variable | None = None
        self.score: Sql | None = None
        # The document of a row that is never missing.
        self.document: Sql | None = outer.document if outer else None
        self._first: tuple[Row, list[Sql]] | None = None  # a row whose keys go into the WHERE
        # The tables in order, each with its ON and whether it is optional.
        self._tables: list[tuple[FromClause, Sequence[Sql], bool]] = []

    @property
    def is_empty(self) -> bool:
        return not self._tables

    def knows(self, variable: Variable) -> bool:
        return (
            variable in self.rows
            or variable in self.on_demand
            or bool(self.outer and self.outer.knows(variable))
        )

    def steps_to(self, variables: Iterable[Variable]) -> list[Variable]:
        """The steps that have yet to be joined to reach some variables, in the order of joining."""
        return [each for each in with_anchors(variables, self.present, self.knows) if not each.is_helper]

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
        if self.is_empty and not optional and not fenced:
            self._first = row, keys
            self.add_table(row.table.alias(row.alias), tests)
        else:
            table, left = self.build.backend.seek(row.table, row.alias, keys)
            self.add_table(table, [*left, *tests], optional)

    def add_table(self, table: FromClause, tests: Sequence[Sql] = (), optional: bool = False) -> None:
        if len(self._tables) >= MAX_JOINS:
            raise Mistake(f"the query joins more than {MAX_JOINS} elements to one row; select fewer")
        if self.is_empty and optional:
            self.add_table(self.build.backend.one_row(self))
        if self.is_empty:
            self.tests += tests
        self._tables.append((table, tests, optional))

    def replace_first(self, table: FromClause, tests: Sequence[Sql]) -> None:
        """Start from another table that gives the same rows, under the same alias."""
        self._tables[0] = table, tests, False
        self.tests += tests

    def select(self, *columns: Sql) -> Select[Any]:
        tests = self.tests
        if self._first is not None:
            row, keys = self._first
            tests = [*keys, *self.build.backend.beside_keys(self, row)]
        chosen = select(*columns).where(*tests)
        if self.is_empty:
            return chosen
        clause = self._tables[0][0]
        for table, on, optional in self._tables[1:]:
            clause = self.build.backend.join(clause, table, and_(*on) if on else TRUE, optional)
        return chosen.select_from(clause)

    def exists(self) -> Sql:
        return self.build.backend.exists(self.select(ONE))

    def first(self, value: Sql, *order: Sql) -> Sql:
        return self.build.backend.first(self.select(value).order_by(*order))


def followed(build: Build, way: Way) -> tuple[Joins, Row]:
    joins = Joins(build)
    return joins, way(joins)


def places_of(build: Build, found: Sequence[tuple[Joins, Row]]) -> Any:
    """One query for the places of the rows that several SELECTs find."""
    return build.backend.union([joins.select(*joins.place(row)) for joins, row in found])
