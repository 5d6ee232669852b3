"""What SQL is written with: a statement's parameters, a SELECT's tables, and the interface of a dialect."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import singledispatch
from itertools import count
from typing import Any, Literal

from sgmlstore.dql.emit.fragments import (
    TRUE,
    SqlRow,
    SqlType,
    SqlValue,
    both,
    named,
    one_of,
)
from sgmlstore.dql.functions import Function
from sgmlstore.dql.operands.patterns import Like
from sgmlstore.dql.operands.regexps import Regexp
from sgmlstore.dql.operands.run import Decisions, Question, Run
from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.aliases import Alias
from sgmlstore.dql.plan.context import Abilities
from sgmlstore.dql.syntax.limits import MAX_JOINS
from sgmlstore.dql.syntax.nodes import Mistake, Node
from sgmlstore.storage.structure import PathNode
from sgmlstore.storage.word_index.queries import WordQuery

# Up to this many paths are written out in the SQL. More go into a table of digits, indexed by path.
_FEW_PATHS = 8


@dataclass(frozen=True)
class Compiled:
    sql: str
    parameters: Mapping[str, Question]
    pattern: re.Pattern[str]  # of a parameter in the SQL; its group is the name

    def values(self, run: Run) -> dict[str, Any]:
        return {name: value(run) for name, value in self.parameters.items()}

    def with_parameters(self, write: Callable[[str], str]) -> str:
        """The SQL with its parameters written in another way."""
        return self.pattern.sub(lambda found: write(found[1]), self.sql)


class SqlWriter:
    """Writes one statement: it names the tables, and collects parameters and common table expressions."""

    def __init__(self, dialect: Dialect, decide: Decisions, shared: dict[Hashable, Any]) -> None:
        self.dialect, self.decide, self.tables = dialect, decide, dialect.tables
        self.shared = shared  # with the other statements of the plan
        self.limit = ""  # how many rows LIMIT and OFFSET take together
        self.kinds: dict[Hashable, Any] = {}  # of the constants
        self._parameters: dict[str, Question] = {}
        self._bound: dict[Hashable, str] = {}
        self._common: list[str] = []
        self._numbers = count(1)

    def new_name(self) -> str:
        return f"t{next(self._numbers)}"

    def bind(self, value: Question, kind: SqlType | None, key: Hashable = None) -> str:
        """A parameter, whose value each run works out. Those with the same key are one."""
        if key is None or key not in self._bound:
            name = f"p{len(self._parameters) + 1}"
            self._parameters[name] = value
            self._bound[key] = self.dialect.parameter(name, kind)
        return self._bound[key]

    def common_table(self, select: str) -> str:
        """Name a SELECT that depends on no row."""
        name = self.new_name()
        self._common.append(f"{name} AS {self.dialect.materialized}({select})")
        return name

    def finish(self, select: str) -> Compiled:
        sql = self.dialect.with_tables(self._common, select)
        used = set(self.dialect.parameter_pattern.findall(sql))
        parameters = {name: value for name, value in self._parameters.items() if name in used}
        return Compiled(sql, parameters, self.dialect.parameter_pattern)

    def by_path(self, path: str, numbers: Mapping[PathNode, int]) -> str:
        """The number that a mapping gives a row's path, else 0."""
        if not numbers:
            return "0"
        if len(numbers) <= _FEW_PATHS:
            cases = sorted((node.id, number) for node, number in numbers.items())
            return f"CASE {path} {' '.join(f'WHEN {id} THEN {number}' for id, number in cases)} ELSE 0 END"
        width, first = len(str(max(numbers.values()))), min(node.id for node in numbers) - 1
        digits = bytearray(b"0" * width * (max(node.id for node in numbers) - first + 1))
        for node, number in numbers.items():
            start = (node.id - first) * width
            digits[start : start + width] = b"%0*d" % (width, number)
        table = bytes(digits)
        start_of = f"{self.dialect.greatest}({path} - {first}, 0) * {width} + 1"
        return self.dialect.digits_at(self.bind(lambda _: table, "bytes", table), start_of, width)

    def on_paths(self, path: str, wanted: Collection[PathNode], possible: Collection[PathNode]) -> str:
        """The test that a row's path, one of the possible ones, is wanted. It fails for a missing row."""
        others = [node.id for node in possible if node not in wanted]
        if not others:
            return f"{path} IS NOT NULL"
        if len(wanted) <= _FEW_PATHS:
            return one_of(path, [node.id for node in wanted])
        if len(others) <= _FEW_PATHS:
            return f"NOT {one_of(path, others)}"
        return f"{self.by_path(path, dict.fromkeys(wanted, 1))} = 1"


class SqlScope:
    """One SELECT's FROM and WHERE, and the row that stands for each alias in it."""

    def __init__(self, writer: SqlWriter, outer: SqlScope | None = None) -> None:
        self.writer, self.dialect, self.tables, self.outer = writer, writer.dialect, writer.tables, outer
        self.rows: dict[Alias, SqlRow] = {}
        self.known: dict[Node, SqlValue] = {}  # the values of groups and aggregates
        self.sources: list[str] = []
        self.tests: list[str] = []
        # The document of a row that is never missing, and a column of the latest table.
        self.document: str = outer.document if outer else ""
        self.latest = ""
        # SQLite cannot sort a subquery by an outer row, so every row in such a one needs a table.
        self.is_sorted = False

    def inner(self) -> SqlScope:
        return SqlScope(self.writer, self)

    def __getitem__(self, alias: Alias) -> SqlRow:
        return self.rows[alias] if alias in self.rows or self.outer is None else self.outer[alias]

    def new_row(self, alias: Alias | None = None) -> SqlRow:
        name = self.writer.new_name()
        if alias is not None and alias.table == "document":
            return SqlRow(
                name, alias, id=f"({name}.first_id - 1)", last=f"({name}.last_id + 1)", document=f"{name}.id"
            )
        return SqlRow(name, alias)

    def table_of(self, row: SqlRow) -> str:
        return str(getattr(self.tables, row.alias.table if row.alias else "tag"))

    def add(self, source: str, tests: Sequence[str] = (), optional: bool = False, column: str = "") -> None:
        """Join a table or a subquery. `column` is any one of its own."""
        if len(self.sources) >= MAX_JOINS:
            raise Mistake(f"the query joins more than {MAX_JOINS} elements to one row; select fewer")
        if optional and not self.sources:
            self.sources.append(self.dialect.one_row(self))
        if self.sources:
            self.sources.append(
                f"{'LEFT JOIN' if optional else self.dialect.inner_join} {source} ON {both(tests)}"
            )
        else:
            self.sources.append(source)
            self.tests += tests
        self.latest = column

    def join(self, block: p.Block) -> SqlScope:
        for join in block.joins:
            emit_join(join, self)
        if not self.sources and self.dialect.abilities.is_distributed:
            self.add(self.dialect.one_row(self))  # Citus takes no inner SELECT without a table
        self.tests += map(self.condition, block.tests)
        return self

    def condition(self, node: Node) -> str:
        """True where it holds; elsewhere false or NULL."""
        return emit_condition(node, self)

    def value(self, node: Node) -> SqlValue:
        return (self.known.get(node) if self.known else None) or emit_value(node, self)

    def select(self, *columns: str) -> str:
        tests = [test for test in self.tests if test != TRUE]
        where = f" WHERE {' AND '.join(tests)}" if tests else ""
        return (
            f"SELECT {', '.join(columns)}"
            + (f" FROM {' '.join(self.sources)}" if self.sources else "")
            + where
        )

    def first(self, value: str, *order: str) -> str:
        by = f" ORDER BY {', '.join(order)}" if order else ""
        return f"({self.select(value)}{by} LIMIT 1)"


# The modules beside this one register a function for each kind of node, and so need not import each other.


@singledispatch
def emit_join(join: Node, scope: SqlScope) -> None:
    raise NotImplementedError(type(join))


@singledispatch
def emit_condition(node: Node, scope: SqlScope) -> str:
    raise NotImplementedError(type(node))


@singledispatch
def emit_value(node: Node, scope: SqlScope) -> SqlValue:
    raise NotImplementedError(type(node))


class Dialect(ABC):
    """What a database needs written in its own way."""

    abilities: Abilities
    # The key columns that place a row, before its id.
    has_document_keys: bool
    # Whether a subquery in FROM may depend on the rows before it.
    has_lateral: bool
    inner_join: str  # one that the planner keeps in its place
    greatest: str
    find: str
    materialized: str
    parameter_pattern: re.Pattern[str]

    def __init__(self, tables: Any, columns: Mapping[str, Sequence[str]]) -> None:
        """`tables` has the quoted names as attributes, and `columns` has each table's."""
        self.tables, self.columns = tables, columns

    def same_document(self, row: SqlRow, other: SqlRow) -> list[str]:
        return [f"{row.document} = {other.document}"] if self.has_document_keys else []

    @abstractmethod
    def parameter(self, name: str, kind: SqlType | None) -> str: ...

    @abstractmethod
    def null(self, kind: SqlType) -> str: ...

    # Joins. The plan has chosen their order, and each dialect makes its database keep to it.

    @abstractmethod
    def seek(
        self,
        scope: SqlScope,
        row: SqlRow,
        keys: Sequence[str],
        tests: Sequence[str],
        optional: bool,
        ending: str = "",
    ) -> None:
        """Join the rows that these keys find, anew for each row before them. `ending` may limit them."""

    @abstractmethod
    def seek_by_index(
        self,
        scope: SqlScope,
        row: SqlRow,
        index: str,
        keys: Sequence[str],
        tests: Sequence[str],
        is_sorted: bool = False,
    ) -> None:
        """Join the rows that one of the table's other indexes finds."""

    @abstractmethod
    def seek_among(
        self,
        scope: SqlScope,
        row: SqlRow,
        found: Sequence[tuple[SqlScope, SqlRow]],
        tests: Sequence[str],
        optional: bool,
    ) -> None:
        """Join the rows that some SELECTs find, each once.

        If `row` is not whole, only their ids are wanted.
        """

    @abstractmethod
    def seek_ids(
        self, scope: SqlScope, row: SqlRow, ids: Question, documents: Question | None, tests: Sequence[str]
    ) -> None: ...

    @abstractmethod
    def seek_words(self, scope: SqlScope, row: SqlRow, query: str) -> None:
        """Join the text rows that a word query finds."""

    @abstractmethod
    def hold(self, scope: SqlScope, value: str) -> str:
        """Work a value out once for the rows so far, and give the column that has it."""

    @abstractmethod
    def join_pairs(self, scope: SqlScope, select: str, optional: bool) -> SqlRow:
        """Join a SELECT of `source` and `neighbour` that depends on the rows so far."""

    @abstractmethod
    def join_score(self, scope: SqlScope, scores: str, id: str, optional: bool) -> str:
        """Give the score for an id, from a JSON object."""

    @abstractmethod
    def join_items(self, scope: SqlScope, items: str, kind: Literal["integers", "words"]) -> str:
        """Join the items of a JSON array of integers, or of a text with spaces, and give their column."""

    def one_row(self, scope: SqlScope) -> str:
        """Something for a first table to be left-joined to."""
        return f"(SELECT 1) {scope.writer.new_name()}"

    @abstractmethod
    def fenced(self, select: str) -> str:
        """The SELECT, which the planner may not merge into the one around it."""

    def union_all(self, selects: Sequence[str]) -> str:
        return " UNION ALL ".join(selects)

    def with_tables(self, common: Sequence[str], select: str) -> str:
        return f"WITH {', '.join(common)} {select}" if common else select

    def value_index_within(self, row: SqlRow, around: SqlRow) -> list[str]:
        """Keys of the value index for the row's names inside an element, or on PostgreSQL its document."""
        return [named(row), f"{row.id} >= {around.id}", f"{row.id} < {around.last}"]

    def unindexed(self, column: str) -> str:
        """A column in a test, which must not make the database choose another index than the plan's."""
        return column

    def exists(self, select: str) -> str:
        return f"EXISTS ({select})"

    @abstractmethod
    def is_returned(self, value: str, select: str) -> str:
        """IN, for a subquery that depends on no row. It never becomes the way to find the row."""

    @abstractmethod
    def is_listed(self, writer: SqlWriter, value: str, items: Question, kind: SqlType, is_key: bool) -> str:
        """IN, for a list that is one parameter. `is_key` says that an index is to be sought by it."""

    @abstractmethod
    def id_list(self, scope: SqlScope, id: str) -> str: ...

    @abstractmethod
    def is_in_id_list(self, id: str, ids: str) -> str: ...

    def rank(self, order: Sequence[str]) -> str:
        """One number that rises as these ids do."""
        return order[0] if len(order) == 1 else f"row_number() OVER (ORDER BY {', '.join(order)})"

    # Text and numbers.

    @abstractmethod
    def call(self, name: str, function: Function, arguments: Sequence[Any]) -> str: ...

    @abstractmethod
    def number_of(self, text: str) -> str: ...

    @abstractmethod
    def text_of(self, number: str) -> str: ...

    @abstractmethod
    def exact_of(self, text: str, number: str) -> str:
        """The "exact" view."""

    @abstractmethod
    def exact_value(self, digits: str) -> str:
        """What a parameter of the type "exact" is given."""

    @abstractmethod
    def digits_of(self, exact: str) -> str: ...

    @abstractmethod
    def whole(self, number: str, least: int, most: int) -> str:
        """A number without its fraction, brought within bounds. NULL stays NULL."""

    @abstractmethod
    def digits_at(self, digits: str, start: str, width: int) -> str:
        """The number that some ASCII bytes of a blob make; 0 past its end."""

    @abstractmethod
    def by_code_point(self, text: str) -> str: ...

    @abstractmethod
    def sort_keys(self, number: str, text: str, numbers_last: bool) -> list[str]:
        """Keys that put numbers before other text. `numbers_last` says where NULL will sort among them."""

    @abstractmethod
    def joined(self, scope: SqlScope, text: str, order: str = "", limit: str = "") -> str:
        """The texts of a scope's rows as one.

        Without `order`, they are text rows that are read by their key.
        """

    @abstractmethod
    def joined_in_group(self, text: str, separator: str, order: str) -> str: ...

    @abstractmethod
    def listed_in_group(self, text: str, order: str) -> str:
        """A JSON array of the texts that are not NULL."""

    @abstractmethod
    def in_order(self, select: str, order: Sequence[str]) -> str:
        """The SELECT, in an order that aggregates will see, if they cannot be given one themselves."""

    @abstractmethod
    def total(self, number: str) -> str:
        """SUM, of the numbers as they are written. Adding doubles would depend on their order."""

    @abstractmethod
    def like(self, text: str, pattern: str) -> str: ...

    @abstractmethod
    def like_pattern(self, like: Like) -> str: ...

    @abstractmethod
    def computed_like_pattern(self, pattern: str) -> str: ...

    @abstractmethod
    def regexp(self, text: str, pattern: str) -> str: ...

    @abstractmethod
    def regexp_pattern(self, regexp: Regexp) -> str: ...

    @abstractmethod
    def word_query(self, query: WordQuery) -> str: ...

    @abstractmethod
    def row_words(self, text_row: SqlRow) -> str:
        """The word string of a text row."""
