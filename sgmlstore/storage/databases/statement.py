"""A SQLAlchemy clause compiled once, to be run many times on a raw connection."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from sqlalchemy import ClauseElement, Dialect

Rows: TypeAlias = list[tuple[Any, ...]]
Values: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True, slots=True, eq=False)
class Statement:
    """SQL with named parameters, and a default for each of them."""

    sql: str
    defaults: dict[str, Any]

    @classmethod
    def compile(cls, clause: ClauseElement, dialect: Dialect) -> Statement:
        compiled = clause.compile(dialect=dialect)
        return cls(compiled.string, dict(compiled.params or {}))

    def prefixed(self, words: str) -> Statement:
        """The same statement after `EXPLAIN` or the like."""
        return Statement(f"{words} {self.sql}", self.defaults)
