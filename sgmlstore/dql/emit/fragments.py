"""The smallest pieces of SQL: conditions joined together, a row's columns, and the views of a value."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from typing import Any, Literal, TypeAlias

from sgmlstore.dql.functions import Kind
from sgmlstore.dql.plan.aliases import Alias

TRUE, FALSE = "(1 = 1)", "(1 = 0)"
NUMERIC = ("number", "integer")
SqlType: TypeAlias = Literal["text", "number", "integer", "exact", "bytes"]
# The ways to read a value. "exact" orders the whole numbers that a double cannot tell apart, and is NULL for
# others. "result" is the number, unless the value is to be shown as text. "short" is the text if the row
# itself holds it. That and the later ones are only for elements and attributes.
View: TypeAlias = Literal[
    "text", "number", "exact", "result", "short", "caseless", "id", "last", "document", "ranges"
]


def both(tests: Iterable[str]) -> str:
    found = [test for test in tests if test != TRUE]
    return TRUE if not found else found[0] if len(found) == 1 else f"({' AND '.join(found)})"


def either(tests: Iterable[str]) -> str:
    found = [test for test in tests if test != FALSE]
    return FALSE if not found else found[0] if len(found) == 1 else f"({' OR '.join(found)})"


def first_of(*options: str) -> str:
    return options[0] if len(options) == 1 else f"coalesce({', '.join(options)})"


def one_of(column: str, ids: Collection[int]) -> str:
    return (
        f"{column} IN ({', '.join(map(str, sorted(ids)))})"
        if len(ids) > 1
        else f"{column} = {max(ids, default=0)}"
    )


class SqlRow:
    """A row's columns, as attributes that give SQL.

    `last` and `parent` are the ids of its end and its parent.
    """

    def __init__(self, sql_name: str, alias: Alias | None = None, **columns: str) -> None:
        self.sql_name, self.alias = sql_name, alias
        # Whether it has all its table's columns. If not, it has only its id, its name and its document.
        self.is_whole = True
        self.held: SqlValue | None = None  # for a value alias
        self.__dict__.update(columns)

    def __getattr__(self, column: str) -> str:
        name = self.sql_name
        if column == "parent":
            may_be_top = self.alias is None or any(path.parent is None for path in self.alias.namesakes)
            return f"({name}.id - nullif({name}.up, 0))" if may_be_top else f"({name}.id - {name}.up)"
        assert self.is_whole, f"the plan reads {column} of a row that it does not join"
        return f"({name}.id + {name}.span)" if column == "last" else f"{name}.{column}"


class SqlValue:
    """A value that can be seen as text, as a number, and so on. Only the views that are used are written."""

    def __init__(
        self, kind: Kind, write: Callable[[View], str], alias: Alias | None = None, about: Any = None
    ) -> None:
        self.kind, self._write = kind, write
        self.alias = alias  # if it is an element or an attribute
        self.about = about  # for a list, its items' kind; for what Python finishes, the call
        self._views: dict[View, str] = {}

    def __getitem__(self, view: View) -> str:
        if view not in self._views:
            self._views[view] = self._write(view)
        return self._views[view]

    @property
    def text(self) -> str:
        return self["text"]

    @property
    def number(self) -> str:
        return self["number"]

    @property
    def native(self) -> str:
        return self.number if self.kind in NUMERIC else self.text

    @property
    def may_be_numeral(self) -> bool:
        """Whether it can be a text that is a number, whose digits may then say more than its double does."""
        return self.alias.has_numbers if self.alias else self.kind in ("stored", "text", "any")

    @property
    def may_be_caseless(self) -> bool:
        return self.alias is not None and self.alias.has_caseless

    def through(self, change: Callable[[str], str]) -> SqlValue:
        return SqlValue(self.kind, lambda view: change(self[view]), self.alias, self.about)


def named(row: SqlRow) -> str:
    assert row.alias is not None
    return one_of(row.name, row.alias.name_ids)
