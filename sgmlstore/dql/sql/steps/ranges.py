"""How elements stand to each other, as index keys and tests on their ranges of ids."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from sqlalchemy import Select, and_, case, func, select

from sgmlstore.dql.sql.aliases import Deferred, Row
from sgmlstore.dql.sql.backend import ONE, Sql, sql, unindexed
from sgmlstore.dql.sql.joins import Joins
from sgmlstore.dql.variables import Variable
from sgmlstore.storage.structure import PathNode

# With more namesakes than this inside one element, going from parent to parent beats looking at them all.
_WIDE_NEST = 400


Tests: TypeAlias = Callable[[Row], list[Sql]]


def no_tests(_: Row) -> list[Sql]:
    return []


def of_variable(joins: Joins, row: Row, variable: Variable) -> Sql:
    return joins.build.named(row["name"], variable.name_ids)


def join_all(joins: Joins, variable: Variable) -> Row:
    """Start from all the elements, or attributes, of a variable's names."""
    row = joins.new_row_for(variable)
    joins.add(row, [of_variable(joins, row, variable)])
    return row


def start_among(joins: Joins, variable: Variable, found: Sequence[tuple[Joins, Row]]) -> Row:
    """Start from the elements of a variable that some SELECTs find, each once."""
    row = joins.new_row_for(variable)
    return joins.build.backend.start_among(joins, row, of_variable(joins, row, variable), found)


def inside(joins: Joins, row: Row, outer: Row) -> list[Sql]:
    return [*joins.same_document(row, outer), row.id > outer.id, row.id < outer["last"]]


def _before(joins: Joins, row: Row, name: Sql, lower: Row, strictly: bool) -> list[Sql]:
    earlier = row.id < lower.id if strictly else row.id <= lower.id
    return [row["name"] == name, *joins.same_document(row, lower), earlier]


def _last_before(
    joins: Joins,
    name: Sql,
    lower: Row,
    strictly: bool,
    fact: Callable[[Row], Sql],
    variable: Variable | None = None,
) -> Sql:
    """A fact of the last element of a name to start before a lower row."""
    inner = Joins(joins.build, joins)
    before = Row(joins.build.alias(), joins.build.tables.tag, variable)
    inner.add(before, _before(inner, before, name, lower, strictly))
    return inner.first(fact(before), before.id.desc())


def _covering(
    joins: Joins, row: Row, name: Sql, lower: Row, strictly: bool, may_nest: bool
) -> tuple[list[Sql], list[Sql]]:
    """The keys and tests for the elements of one name around a lower row.

    Each of them is the last of that name to start before it, or lies between that one and its outermost.
    """
    first = _last_before(
        joins, name, lower, strictly, lambda before: before["outermost" if may_nest else "id"]
    )
    placed = row.id.between(first, lower.id - ONE if strictly else lower.id) if may_nest else row.id == first
    return [row["name"] == name, *joins.same_document(row, lower), placed], [row["last"] >= lower.id]


def nesting_of(joins: Joins, paths: Iterable[PathNode]) -> float:
    """How many namesakes lie within one element of these paths' names, where that is the most."""
    return max(map(joins.build.structure.nesting, {path.name for path in paths}), default=0)


def is_crowded(frame: Variable, variable: Variable) -> bool:
    """Whether a FROM element has too many of a variable's elements to look back over them all."""
    return variable.count > _WIDE_NEST * frame.count


def _is_wide(joins: Joins, nesting: float) -> bool:
    return nesting > _WIDE_NEST and not joins.build.backend.is_distributed  # Citus has no recursion


def _sparing(joins: Joins, variable: Variable, lower: Row, strictly: bool) -> tuple[Row, bool]:
    """In place of a deferred row, the one that it was found from, if the same elements lie around both."""
    while isinstance(lower, Deferred) and lower.found_from and lower.variable and not lower.is_joined:
        names = frozenset(path.name for path in variable.paths)
        between = names | joins.build.structure.holders(names)
        if any(path.name in between for path in lower.variable.paths):
            break
        lower, strictly = lower.found_from, True
    return lower, strictly


def join_around(joins: Joins, variable: Variable, lower: Row, strictly: bool = True) -> Row:
    """Join every element that has a name of the variable and lies around the lower row."""
    lower, strictly = _sparing(joins, variable, lower, strictly)
    if len(variable.name_ids) == 1:
        name = sql(variable.name_ids[0])
    else:
        names = joins.new_row(None)
        joins.add_table(joins.build.backend.each_integer(sql(f"'{variable.name_ids}'"), names.alias))
        name = names["value"]
    row = joins.new_row_for(variable)
    add_around(joins, row, name, lower, strictly, nesting_of(joins, variable.paths))
    return row


def add_around(joins: Joins, row: Row, name: Sql, lower: Row, strictly: bool, nesting: float) -> None:
    """Join a row for every element of one name around the lower row."""
    backend, is_around = joins.build.backend, row["last"] >= lower.id
    if _is_wide(joins, nesting):
        line = _line_of_parents(joins, name, lower, strictly)
        backend.seek_among(joins, row, row["name"] == name, line, [is_around], False)
    elif backend.seeks_first_once and not nesting and not joins.is_empty:
        backend.seek_first(joins, row, _before(joins, row, name, lower, strictly), False, backwards=True)
        joins.tests.append(is_around)
    else:
        joins.add(row, *_covering(joins, row, name, lower, strictly, may_nest=nesting > 0))


def lowest_around(joins: Joins, name: Sql, lower: Row, nesting: float) -> Sql:
    """The id of the lowest element of a name around a lower row."""
    inner = Joins(joins.build, joins)
    above = inner.new_row(joins.build.tables.tag)
    if not _is_wide(joins, nesting):
        inner.add(above, _before(inner, above, name, lower, strictly=True), [above["last"] > lower.id])
        return inner.first(above.id, above.id.desc())
    add_around(inner, above, name, lower, True, nesting)
    climbed = inner.select(func.max(unindexed(above.id))).scalar_subquery()
    return func.coalesce(_last_if_around(joins, name, lower, strictly=True), climbed)


def _last_if_around(
    joins: Joins,
    name: Sql,
    lower: Row,
    strictly: bool,
    variable: Variable | None = None,
    tests: Tests = no_tests,
) -> Sql:
    def id_if_around(row: Row) -> Sql:
        return case((and_(row["last"] >= lower.id, *tests(row)), row.id))

    return _last_before(joins, name, lower, strictly, id_if_around, variable)


def _line_of_parents(joins: Joins, name: Sql, lower: Row, strictly: bool) -> Select[Any]:
    """The last element of a name to start before a lower row, and its ancestors up to the outermost."""
    build = joins.build

    def columns(row: Row, outermost: Sql) -> list[Sql]:
        facts = (row[column].label(column) for column in ("document", "id", "parent", "path"))
        return [*facts, outermost.label("outermost")]

    start = Joins(build, joins)
    last = start.new_row(build.tables.tag)
    keys, _ = _covering(start, last, name, lower, strictly, may_nest=False)
    start.add(last, keys)
    first = start.select(*columns(last, last["outermost"]))
    line = first.cte(build.alias(), recursive=True, nesting=not build.backend.hoists_correlated_tables)

    step, below = Joins(build), Row(line.name, None)
    below.stand_in(parent=sql(f"{line.name}.parent"), outermost=sql(f"{line.name}.outermost"))
    step.add_table(line, [below["parent"] >= below["outermost"]])
    path, parent_path, parent = (step.new_row(t) for t in (*[build.tables.structure] * 2, build.tables.tag))
    step.add(path, [path.id == below["path"]])
    step.add(parent_path, [parent_path.id == sql(f"{path.alias}.parent")])
    placed = [*step.same_document(parent, below), parent.id == below["parent"]]
    step.add(parent, [parent["name"] == parent_path["name"], *placed])
    whole = line.union_all(step.select(*columns(parent, below["outermost"])))
    return select(*map(sql, build.backend.place)).select_from(whole)


def is_one_at_most_around(joins: Joins, variable: Variable) -> bool:
    """Whether no row can have two elements of the variable's names around it."""
    return len(variable.name_ids) == 1 and not nesting_of(joins, variable.paths)


def place_around(
    joins: Joins, variable: Variable, lower: Row, strictly: bool = True, tests: Tests = no_tests
) -> Row:
    """`join_around` for when only the place is likely to be wanted. That may be NULL, for no element.

    Where only one element can lie around a row, a single seek names it.
    """
    if joins.build.backend.seeks_first_once or not is_one_at_most_around(joins, variable):
        row = join_around(joins, variable, lower, strictly)
        joins.tests += tests(row)
        return row
    inner, strictly = _sparing(joins, variable, lower, strictly)
    found = _last_if_around(joins, sql(variable.name_ids[0]), inner, strictly, variable, tests)
    row = joins.new_row_for(variable)
    keys = [of_variable(joins, row, variable), *joins.same_document(row, inner), row.id == found]
    return defer(joins, row, inner, lambda: found, lambda: keys)


def defer(joins: Joins, row: Row, lower: Row, id: Callable[[], Sql], keys: Callable[[], list[Sql]]) -> Row:
    """A row that was found from a lower one, and is joined by `keys` if more than its place is asked for."""
    place = {"document": lambda: lower.document, "id": id}
    known = {column: place[column] for column in joins.build.backend.place}
    return Deferred(row, known, lambda: joins.add(row, keys()), lower)


def in_document_of(joins: Joins, row: Row, other: Row) -> list[Sql]:
    """The keys for the rows of another row's document."""
    if keys := joins.same_document(row, other):
        return keys
    return [row.id.between(document_fact(joins, other, "first_id"), document_fact(joins, other, "last_id"))]


def document_fact(joins: Joins, row: Row, column: str) -> Sql:
    inner = Joins(joins.build)
    document = inner.new_row(joins.build.tables.document)
    inner.add(document, [document.id == row.document])
    return inner.select(document[column]).scalar_subquery()
