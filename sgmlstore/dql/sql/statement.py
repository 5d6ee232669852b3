"""The third pass: a resolved query as one SELECT."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, TypeAlias

from sqlalchemy import Select, func, select

from sgmlstore.dql import syntax as s
from sgmlstore.dql.parameters import as_number, as_text
from sgmlstore.dql.resolve import Query, resolve
from sgmlstore.dql.sql import rows, texts, values
from sgmlstore.dql.sql.aliases import Row
from sgmlstore.dql.sql.backend import Sql, sql
from sgmlstore.dql.sql.build import Build
from sgmlstore.dql.sql.groups import grouping
from sgmlstore.dql.sql.joins import Joins
from sgmlstore.dql.sql.run import Question, Run
from sgmlstore.dql.sql.starts import top_rows
from sgmlstore.dql.sql.words import scoring
from sgmlstore.dql.syntax import Mistake
from sgmlstore.dql.variables import Ref

ElementForm: TypeAlias = Literal["element", "text", "markup", "auto"]
# What Python makes of a column's values in SQL, which are, in this order of the forms:
# id and text; text; number; number; number and text; id, last id and document; id.
Form: TypeAlias = Literal["element", "text", "number", "integer", "any", "markup", "snippet"]

_NO_LIMIT = 2**62
_SMALL_LIMIT = 200


@dataclass
class Output:
    kind: str  # as users see it: an element column stays one when it is given as text
    form: Form
    parts: list[Sql]
    # For a snippet: its words and its length.
    questions: list[Question] = field(default_factory=list)


OutputOf: TypeAlias = Callable[[Joins, s.Node], Output]


def statement(build: Build, query: Query, output_of: OutputOf) -> tuple[Select[Any], list[Output]]:
    written = query.select
    if query.grouping is not None:
        groups = grouping.Groups(build, query)
        joins, columns, order_by = groups.joins, groups.known(query.columns), groups.known(query.order_by)
    else:
        source = _row_joins(build, query)
        joins, columns, order_by = source.joins, query.columns, query.order_by
    outputs = [output_of(joins, column) for column in columns]
    parts = [part for output in outputs for part in output.parts]
    sorts = [(key, each) for each in order_by for key in _sort_keys(joins, each)]
    if query.grouping is not None:
        ties, identity, chosen = groups.order(), None, groups.select
    else:
        ties, identity, chosen = source.order.keys(), source.finish(), joins.select

    keys = [key for key, _ in sorts]
    if identity is not None and keys:
        chosen, (parts, keys, ties) = _firsts(
            build, chosen, identity, source.order.choices(), [parts, keys, ties]
        )
    elif identity is not None:
        chosen, (parts, ties) = merged(build, chosen, identity, [parts, ties])
    if written.distinct:
        if ties and (query.grouping is not None or not source.order.has_one_line):
            ties = [build.backend.rank(ties)]
        chosen, (parts, keys, ties) = merged(build, chosen, parts, [parts, keys, ties])
    order = [_directed(joins, key, each) for key, (_, each) in zip(keys, sorts, strict=True)]
    result = chosen(*(part.label(f"c{place}") for place, part in enumerate(parts))).order_by(*order, *ties)
    if written.limit is not None or written.offset is not None:
        result = result.limit(_bound(build, written.limit, _NO_LIMIT)).offset(
            _bound(build, written.offset, 0)
        )
    return result, outputs


def _row_joins(build: Build, query: Query) -> rows.RowJoins:
    written = query.select

    def wanted(run: Run) -> int:
        return _count(run, written.limit, _NO_LIMIT) + _count(run, written.offset, 0)

    is_cut = written.limit is not None and not written.distinct
    wants_few = is_cut and build.decide(lambda run: wanted(run) <= _SMALL_LIMIT)
    scored = scoring.score_in([*query.columns, *query.order_by])
    is_top = wants_few and query.order_by and not scored and not build.backend.is_distributed
    given = top_rows.bounded(build, query, wanted) if is_top else query.rows
    return rows.RowJoins(build, given, wants_few and not query.order_by, scored)


Chooser: TypeAlias = Callable[..., Select[Any]]


def merged(
    build: Build, chosen: Chooser, identity: Sequence[Sql], lists: Sequence[Sequence[Sql]]
) -> tuple[Chooser, list[list[Sql]]]:
    """One row for those that agree on `identity`. Of each other value in the lists, the least is kept."""
    row = Row(build.alias(), None)
    every = {id(each): each for each in (*identity, *(each for one in lists for each in one))}
    names = {key: f"m{place}" for place, key in enumerate(every)}
    inner = chosen(*(each.label(names[key]) for key, each in every.items())).subquery(row.alias)
    grouped = {id(each): row[names[id(each)]] for each in identity}

    def outer(*columns: Sql) -> Select[Any]:
        return select(*columns).select_from(inner).group_by(*grouped.values())

    def kept(each: Sql) -> Sql:
        return grouped[id(each)] if id(each) in grouped else func.min(row[names[id(each)]])

    return outer, [[*map(kept, one)] for one in lists]


def _firsts(
    build: Build, chosen: Chooser, identity: list[Sql], order: list[Sql], lists: Sequence[Sequence[Sql]]
) -> tuple[Chooser, list[list[Sql]]]:
    """The first of the rows that agree on `identity`."""
    row = Row(build.alias(), None)
    every = [
        each.label(f"m{number}_{place}") for number, one in enumerate(lists) for place, each in enumerate(one)
    ]
    inner = chosen(
        *every, func.row_number().over(partition_by=identity, order_by=order).label("nth")
    ).subquery(row.alias)

    def outer(*columns: Sql) -> Select[Any]:
        return select(*columns).select_from(inner).where(row["nth"] == sql(1))

    return outer, [
        [row[f"m{number}_{place}"] for place in range(len(one))] for number, one in enumerate(lists)
    ]


def _sort_keys(joins: Joins, ordering: s.Ordering) -> list[Sql]:
    backend, node = joins.build.backend, ordering.value
    numbers_last = ordering.descending != ordering.nulls_first
    if isinstance(node, Ref) and node.variable in joins.sort_columns:
        row, column = joins.row(node.variable), joins.sort_columns[node.variable]
        # PostgreSQL must be told of the index's earlier column, though that is NULL throughout.
        is_whole = column == "number" or backend.has_mixed_sort_keys
        return [row[column]] if is_whole else [row["number"], row[column]]
    if isinstance(node, Ref) and backend.has_mixed_sort_keys:
        # One key, so a path that is not part of the row is looked up once.
        return [
            values.of_element(
                joins, node, lambda j, row: backend.sort_keys(row["number"], texts.text_of(j, row), False)[0]
            )
        ]
    value = values.value_of(joins, node)
    return (
        [value.number]
        if value.kind in values.NUMERIC
        else backend.sort_keys(value.number, value.text, numbers_last)
    )


def _directed(joins: Joins, key: Sql, ordering: s.Ordering) -> Sql:
    directed = key.desc() if ordering.descending else key.asc()
    if isinstance(ordering.value, Ref) and ordering.value.variable in joins.sort_columns:
        return directed  # as the value index has them, so that LIMIT stops early
    return directed.nulls_first() if ordering.nulls_first else directed.nulls_last()


def _count(run: Run, node: s.Node | None, default: int) -> int:
    value = None if node is None else run.value(node)
    if value is None:
        return default
    number = as_number(value)
    if number is None or number < 0 or number != int(number):
        raise Mistake(f"this must be a whole number, 0 or more, not {value!r}", node)
    return min(int(number), _NO_LIMIT)


def _bound(build: Build, node: s.Node | None, default: int) -> Sql:
    return sql(default) if node is None else build.bind(lambda run: _count(run, node, default), "integer")


def result_columns(query: Query, elements: ElementForm) -> OutputOf:
    """The columns as a caller gets them."""
    if elements == "auto":
        elements = "markup" if len(query.columns) == 1 else "text"

    def output_of(joins: Joins, node: s.Node) -> Output:
        facts = partial(values.facts_of, joins)
        if isinstance(node, s.Call) and node.function in ("MARKUP", "SNIPPET"):
            ref = node.arguments[0]
            if isinstance(ref, Ref) and ref.variable.is_attribute:
                raise Mistake(f"{node.function} takes an element, not an attribute", ref)
            if node.function == "MARKUP":
                return Output("markup", "markup", facts(ref, "id", "last", "document"))
            return Output("snippet", "snippet", facts(ref, "id"), _snippet_questions(query, node))
        value = values.value_of(joins, node)
        if isinstance(node, Ref) and not node.variable.is_attribute and not query.select.distinct:
            if elements == "markup":
                return Output("element", "markup", facts(node, "id", "last", "document"))
            if elements == "element":
                return Output("element", "element", [*facts(node, "id"), value.text])
            return Output("element", "text", [value.text])
        if value.kind == "any":
            return Output("any", "any", [value.number, value.text])
        if value.kind in values.NUMERIC:
            return Output("number", "integer" if value.kind == "integer" else "number", [value.number])
        return Output("text", "text", [value.text])

    return output_of


def _snippet_questions(query: Query, call: s.Call) -> list[Question]:
    where = query.rows.where
    asked = [*scoring.searches(where, "MATCH")] or [*scoring.searches(where, "CONTAINS")]
    if not asked:
        raise Mistake("SNIPPET needs a MATCH or a CONTAINS in WHERE", call)
    length = call.arguments[1] if len(call.arguments) > 1 else None
    if length is not None and not s.is_constant(length):
        raise Mistake("a snippet's length is a number or a parameter", length)
    return [
        lambda run: " ".join(as_text(run.value(search.pattern)) or "" for search in asked),
        lambda run: None if length is None else _count(run, length, 0),
    ]


def plain_columns(joins: Joins, node: s.Node) -> Output:
    """The columns as other SQL gets them: one value each."""
    if isinstance(node, s.Call) and node.function in ("MARKUP", "SNIPPET"):
        raise Mistake(
            f"{node.function} is finished in Python, so other SQL cannot use it; select ID(x)", node
        )
    value = values.value_of(joins, node)
    form: Form = "integer" if value.kind == "integer" else "number" if value.kind == "number" else "text"
    return Output(form, form, [value.native])


def single_column(build: Build, written: s.Select, as_numbers: bool) -> tuple[Select[Any], bool]:
    """The query inside an IN, and whether it gives numbers."""

    def output_of(joins: Joins, node: s.Node) -> Output:
        if as_numbers:
            return Output("number", "number", [values.value_of(joins, node).number])
        return plain_columns(joins, node)

    result, [output] = statement(build, resolve(written, build.catalog), output_of)
    is_cut = written.limit is not None or written.offset is not None
    return result if is_cut else result.order_by(None), output.form != "text"
