"""The making of one plan."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Mapping
from itertools import count
from typing import Any, TypeVar

from sqlalchemy import BigInteger, Double, Select, Text, bindparam, case, cast, func

from sgmlstore.dql.binding import Catalog
from sgmlstore.dql.sql.backend import ZERO, Backend, Sql, sql
from sgmlstore.dql.sql.run import Question, Run
from sgmlstore.dql.variables import Variable
from sgmlstore.storage.statement import Statement
from sgmlstore.storage.structure import PathNode

V = TypeVar("V")

TYPES: dict[str, Any] = {"text": Text, "number": Double, "integer": BigInteger}
# Up to this many paths are spelt out in the SQL. More go into a table of digits, indexed by path.
_FEW_PATHS = 8


class Build:
    """Names the plan's tables, and records its parameters and the questions that shaped it."""

    def __init__(self, backend: Backend, catalog: Catalog, run: Run, runs_later: bool = False) -> None:
        self.backend, self.catalog = backend, catalog
        # Whether the statement will be part of the caller's own, and so not run in this snapshot.
        self.runs_later = runs_later
        self.structure = catalog.structure
        self.database = run.session.database
        self.tables = self.database.tables
        self.parameters: dict[str, Question] = {}
        self.answers: list[tuple[Question, Hashable]] = []
        self._run = run
        self._made: dict[Hashable, Any] = {}
        self._aliases = count(1)

    def alias(self) -> str:
        return f"t{next(self._aliases)}"

    def once(self, key: Hashable, make: Callable[[], V]) -> V:
        """What several parts of a plan share, so that each run works its parameters out once."""
        if key not in self._made:
            self._made[key] = make()
        made: V = self._made[key]
        return made

    def decide(self, question: Question) -> Any:
        """Ask something of this run. The plan will serve only runs that give the same answer."""
        answer = question(self._run)
        self.answers.append((question, answer))
        return answer

    def bind(self, value: Question, kind: str | None) -> Sql:
        """A parameter, whose value each run works out."""
        name = f"p{len(self.parameters) + 1}"
        self.parameters[name] = value
        parameter: Sql = bindparam(name, None)
        return cast(parameter, TYPES[kind]) if kind and self.database.backend != "sqlite" else parameter

    def compile(self, clause: Select[Any]) -> tuple[Statement, dict[str, Question]]:
        """The statement, and those of the parameters that it uses."""
        compiled = self.database.prepare(clause)
        return compiled, {name: value for name, value in self.parameters.items() if name in compiled.defaults}

    def named(self, name: Sql, ids: Collection[int]) -> Sql:
        if len(ids) > 1:
            return name.bool_op("IN")(sql(f"({', '.join(map(str, sorted(ids)))})"))
        return name == sql(max(ids, default=0))  # no id is 0

    def by_path(self, path: Sql, numbers: Mapping[PathNode, int]) -> Sql:
        """The number that a mapping gives a row's path, else 0."""
        by_number: dict[int, list[int]] = {}
        for node, number in numbers.items():
            by_number.setdefault(number, []).append(node.id)
        if 0 < len(numbers) <= _FEW_PATHS:
            return case(
                *((self.named(path, ids), sql(number)) for number, ids in by_number.items()), else_=ZERO
            )
        width = len(str(max(numbers.values(), default=0)))
        first = min((node.id for node in numbers), default=0) - 1
        digits = bytearray(b"0" * width * (max((node.id for node in numbers), default=0) - first + 1))
        for node, number in numbers.items():
            start = (node.id - first) * width
            digits[start : start + width] = b"%0*d" % (width, number)
        table = bytes(digits)
        start_of = self.backend.function("greatest", path - sql(first), ZERO) * sql(width) + sql(1)
        return func.coalesce(self.backend.digits_at(self.bind(lambda _: table, None), start_of, width), ZERO)

    def on_paths(self, path: Sql, wanted: Collection[PathNode], possible: Collection[PathNode]) -> list[Sql]:
        """Tests that a row's path, one of the possible ones, is wanted."""
        others = [node.id for node in possible if node not in wanted]
        if not others:
            return []
        if len(wanted) <= _FEW_PATHS:
            return [self.named(path, [node.id for node in wanted])]
        if len(others) <= _FEW_PATHS:
            return [~self.named(path, others)]
        return [self.by_path(path, dict.fromkeys(wanted, 1)) == sql(1)]

    def namesakes(self, variable: Variable) -> list[PathNode]:
        """Every path that has the name of one of a variable's paths."""
        stored = self.structure.attributes if variable.is_attribute else self.structure.elements
        return [node for name in {path.name for path in variable.paths} for node in stored[name]]
