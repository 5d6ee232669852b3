"""What the compiler needs from a database that SQL does not spell the same way everywhere."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from sqlalchemy import ColumnElement, FromClause, Select, func, literal_column, select, union_all

from sgmlstore.dql.word_queries import Word, WordQuery

if TYPE_CHECKING:
    from sgmlstore.dql.patterns import Like
    from sgmlstore.dql.regexps import Regexp
    from sgmlstore.dql.sql.aliases import Row
    from sgmlstore.dql.sql.joins import Joins
    from sgmlstore.dql.sql.run import Question

Sql: TypeAlias = ColumnElement[Any]


def sql(text: object) -> Sql:
    """A fixed piece of SQL: a column, a keyword, or a number of the compiler's own. Never a user's value."""
    return literal_column(str(text))


NULL, ZERO, ONE, EMPTY, SPACE = map(sql, ("NULL", 0, 1, "''", "' '"))
TRUE, FALSE = sql("(1 = 1)"), sql("(1 = 0)")


def unindexed(id: Sql) -> Sql:
    """The same id, which a planner cannot prefer to the keys that the compiler chose."""
    return id + ZERO


class Backend(ABC):
    # The columns that place a row, in the order of the tables' keys.
    place: tuple[str, ...]
    # Whether rows lie on several machines, so that a subquery is only cheap if it keeps to one document.
    is_distributed = False
    # Whether a common table expression that speaks of an outer row should still stand at the very top.
    hoists_correlated_tables = False
    # Whether `seek_first` takes one seek, not one for the place and another for the row.
    seeks_first_once = False
    # Whether the value index keeps one value's rows in document order, so that a range of them is one seek.
    seeks_values_in_range = False
    # Whether the text rows hold their words. If not, Python splits them whenever SQL asks.
    stores_words = False
    # Whether one sort key can hold numbers and text.
    has_mixed_sort_keys = False

    # Joins. The compiler chooses their order; each backend makes its database keep to it.

    @abstractmethod
    def join(self, left: FromClause, right: FromClause, on: Sql, optional: bool) -> FromClause: ...

    @abstractmethod
    def seek(self, table: FromClause, alias: str, keys: list[Sql]) -> tuple[FromClause, list[Sql]]:
        """The rows with these keys, found anew for each row before them; and what is left to test."""

    @abstractmethod
    def seek_among(
        self, joins: Joins, row: Row, named: Sql, places: Any, tests: list[Sql], optional: bool
    ) -> None:
        """Join the rows whose places a subquery gives, each once."""

    @abstractmethod
    def start_among(self, joins: Joins, row: Row, named: Sql, found: Sequence[tuple[Joins, Row]]) -> Row:
        """Start from the rows that some SELECTs find, each once. A NULL place stands for no row."""

    @abstractmethod
    def seek_by_index(self, joins: Joins, row: Row, index: str, keys: list[Sql]) -> None:
        """Start from the rows that one of their table's other indexes finds: `value` or `apart`."""

    @abstractmethod
    def seek_ids(self, joins: Joins, row: Row, named: Sql, ids: Question) -> None:
        """Start from the rows with these ids."""

    def union(self, selects: Sequence[Select[Any]]) -> Any:
        """The rows of them all."""
        return union_all(*selects) if len(selects) > 1 else selects[0]

    def one_row(self, joins: Joins) -> FromClause:
        """Something to join a first table to, if that may have no rows."""
        return select(ONE).subquery(joins.build.alias())

    def is_returned(self, value: Sql, values: Select[Any]) -> Sql:
        """IN, for an independent subquery that gives no NULL."""
        return value.in_(values)

    @abstractmethod
    def seek_first(
        self, joins: Joins, row: Row, keys: list[Sql], optional: bool, backwards: bool = False
    ) -> None:
        """Join only the first row, or the last, that has these keys."""

    @abstractmethod
    def first(self, ordered: Select[Any]) -> Sql:
        """The one value of a select's first row."""

    def beside_keys(self, joins: Joins, first: Row) -> list[Sql]:
        """The tests, as they stand in one WHERE with the keys of the first row."""
        return joins.tests

    def rank(self, order: Sequence[Sql]) -> Sql:
        """One number that rises as these ids do."""
        return func.row_number().over(order_by=order)

    @abstractmethod
    def exists(self, subquery: Select[Any]) -> Sql: ...

    @abstractmethod
    def is_among(self, row: Row, places: Any, alias: str) -> Sql:
        """A test that never becomes the way to find the row."""

    # Lists as one parameter.

    @abstractmethod
    def one_of(self, joins: Joins, value: Sql, values: Question, kind: str) -> Sql: ...

    @abstractmethod
    def each_integer(self, json_array: Sql, alias: str) -> FromClause:
        """A table with the column `value`."""

    @abstractmethod
    def records(
        self, json_array: Sql, alias: str, kinds: Mapping[str, str]
    ) -> tuple[FromClause, dict[str, Sql]]:
        """A table of a JSON array of objects, and its columns."""

    @abstractmethod
    def digits_at(self, digits: Sql, start: Sql, width: int) -> Sql:
        """The number that some ASCII bytes of a blob spell."""

    # Text and numbers.

    @abstractmethod
    def text_in(self, rows: Select[Any], text: Sql, order: Sql) -> Sql:
        """The text rows that a select finds, joined, less a leading space; NULL if there are none."""

    @abstractmethod
    def joined(self, ordered: Select[Any], alias: str) -> Sql:
        """The values of a select's one column, `part`, joined in its order."""

    @abstractmethod
    def joined_group(self, text: Sql, separator: Sql, order: Sequence[Sql]) -> Sql: ...

    @abstractmethod
    def function(self, name: str, *arguments: Sql) -> Sql:
        """One of those in text/functions.py, or greatest, find, trim, or a quick, inexact round."""

    @abstractmethod
    def whole(self, number: Sql, least: int, most: int) -> Sql:
        """A number without its fraction, brought within bounds. NULL stays NULL."""

    @abstractmethod
    def by_code_point(self, text: Sql) -> Sql: ...

    @abstractmethod
    def sort_keys(self, number: Sql, text: Sql, numbers_last: bool) -> list[Sql]:
        """Keys that put numbers before other text. `numbers_last` says where NULL will sort among them."""

    @abstractmethod
    def like(self, text: Sql, pattern: Sql) -> Sql: ...

    @abstractmethod
    def spell_like(self, pattern: Like) -> str: ...

    @abstractmethod
    def computed_like(self, pattern: Sql) -> Sql:
        """`spell_like` for a pattern that the database works out."""

    @abstractmethod
    def regexp(self, text: Sql, pattern: Sql) -> Sql: ...

    @abstractmethod
    def spell_regexp(self, pattern: Regexp) -> str: ...

    # The word index.

    # What stands between the parts of each kind of group.
    word_operators: Mapping[str, str]

    @abstractmethod
    def spell_word(self, word: Word) -> str: ...

    def spell_word_query(self, query: WordQuery) -> str:
        if isinstance(query, Word):
            return self.spell_word(query)
        return f"({self.word_operators[query.kind].join(map(self.spell_word_query, query.parts))})"

    @abstractmethod
    def hits(self, joins: Joins, query: Sql, phrases: Callable[[Sql], Sql] | None = None) -> Row:
        """Join the text rows that a word query finds. `phrases` checks what the index cannot."""

    @abstractmethod
    def occurrences(self, joins: Joins, word: Sql) -> tuple[Row, Sql]:
        """Join the text rows that have a word, with a count to add up."""

    @abstractmethod
    def row_words(self, text_row: Row) -> Sql:
        """The word string of the words that start in a text row."""

    @abstractmethod
    def element_words(self, joins: Joins, row: Row) -> Sql:
        """The word string of an element or attribute."""
