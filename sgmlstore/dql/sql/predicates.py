"""Single predicates as SQL, on elements that are all joined."""

from __future__ import annotations

from collections.abc import Callable
from operator import eq, ge, gt, le, lt, ne

from sqlalchemy import and_, case, or_, select

from sgmlstore.dql import syntax as s
from sgmlstore.dql.parameters import as_text, compared_as, evaluate_list, storable
from sgmlstore.dql.sql import statement, values
from sgmlstore.dql.sql.aliases import Row
from sgmlstore.dql.sql.backend import FALSE, Sql, sql
from sgmlstore.dql.sql.joins import Joins
from sgmlstore.dql.sql.run import Run
from sgmlstore.dql.sql.words import likes, word_matches
from sgmlstore.dql.variables import Ref
from sgmlstore.storage.tables import SHORT_VALUE
from sgmlstore.text.numbers import number_of

OPERATORS: dict[str, Callable[[Sql, Sql], Sql]] = {"=": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}


def predicate_sql(joins: Joins, predicate: s.Predicate) -> Sql:
    if isinstance(predicate, s.Comparison):
        return _comparison(joins, predicate)
    if isinstance(predicate, s.Search):
        return _search(joins, predicate)
    if isinstance(predicate, s.InList):
        return _in_list(joins, predicate)
    if isinstance(predicate, s.InQuery):
        return _in_query(joins, predicate)
    assert isinstance(predicate, s.IsNull)
    if isinstance(predicate.subject, Ref):
        value = values.of_element(joins, predicate.subject, lambda _, row: row.id)
    else:
        value = values.value_of(joins, predicate.subject).native
    return value.is_not(None) if predicate.negated else value.is_(None)


def text_shape(joins: Joins, node: s.Node) -> str:
    """Where the tables hold a text that equals this constant."""

    def shape(run: Run) -> str:
        text = as_text(run.value(node)) or ""
        return "long" if len(text) > SHORT_VALUE else "plain" if number_of(text) is None else "numeric"

    return joins.build.once(("shape", node), lambda: str(joins.build.decide(shape)))


def equals_text(joins: Joins, row: Row, node: s.Node, shape: str) -> list[Sql]:
    """The keys of the value index for a short text."""
    text = values.constant(joins, node, "=")
    return [
        row["number"].is_(None) if shape == "plain" else row["number"] == text.number,
        row["value"] == text.text,
    ]


def _comparison(joins: Joins, comparison: s.Comparison) -> Sql:
    subject, other, compare = comparison.subject, comparison.other, OPERATORS[comparison.operator]
    backend = joins.build.backend
    left = values.value_of(joins, subject)
    if s.is_constant(other):
        right = values.constant(joins, other, compared_by=comparison.operator)
    else:
        right = values.value_of(joins, other)
    if left.kind in values.NUMERIC or right.kind in values.NUMERIC:
        return compare(left.number, right.number)
    if isinstance(subject, Ref) and joins.knows(subject.variable) and s.is_constant(other) and compare is eq:
        shape = text_shape(joins, other)
        row = joins.row(subject.variable)
        if shape == "long":
            return and_(row["value"].is_(None), left.text == right.text)
        # Otherwise the value index would be asked for all its matches each time.
        keys = equals_text(joins, row, other, shape)
        return and_(*keys) if backend.seeks_values_in_range else keys[-1]
    test = compare(left.text if compare in (eq, ne) else backend.by_code_point(left.text), right.text)
    if {left.kind, right.kind} <= {"stored", "any"}:
        are_numbers = and_(left.number.is_not(None), right.number.is_not(None))
        return case((are_numbers, compare(left.number, right.number)), else_=test)
    return test


def _search(joins: Joins, search: s.Search) -> Sql:
    if not s.is_constant(search.pattern):
        return likes.computed_test(joins, search)
    if joins.build.decide(lambda run: run.value(search.pattern) is None):
        return FALSE
    if search.is_for_words:
        return word_matches.test(joins, search)
    return likes.test(joins, search)


class Listed:
    """The values of an IN list in one run."""

    def __init__(self, run: Run, items: tuple[s.Node, ...]) -> None:
        given = [compared_as(each, "=") for each in evaluate_list(items, run.arguments)]
        self.texts = [storable(each) for each in given if isinstance(each, str)]
        self.numbers = [float(each) for each in given if isinstance(each, int | float)]
        self.has_null = None in given
        self.texts_as_numbers = [number for each in self.texts if (number := number_of(each)) is not None]
        self.has_long = any(len(each) > SHORT_VALUE for each in self.texts)


def listed(predicate: s.InList) -> Callable[[Run], Listed]:
    def work_out(run: Run) -> Listed:
        return Listed(run, predicate.items)

    return lambda run: run.once(work_out)


def _in_list(joins: Joins, predicate: s.InList) -> Sql:
    build, items = joins.build, listed(predicate)
    value, subject = values.value_of(joins, predicate.subject), predicate.subject
    has_texts, has_numbers, has_null, has_long = build.decide(
        lambda run: (
            bool(items(run).texts),
            bool(items(run).numbers),
            items(run).has_null,
            items(run).has_long,
        )
    )
    tests = []
    if value.kind in values.NUMERIC and (has_texts or has_numbers):
        tests.append(
            build.backend.one_of(
                joins, value.number, lambda run: items(run).numbers + items(run).texts_as_numbers, "number"
            )
        )
    elif has_numbers:
        tests.append(build.backend.one_of(joins, value.number, lambda run: items(run).numbers, "number"))
    if has_texts and value.kind not in values.NUMERIC:
        is_short = isinstance(subject, Ref) and not has_long and not predicate.negated
        text = values.of_element(joins, subject, lambda _, row: row["value"]) if is_short else value.text
        tests.append(build.backend.one_of(joins, text, lambda run: items(run).texts, "text"))
    if not predicate.negated:
        return or_(*tests) if tests else FALSE
    if has_null:
        return FALSE
    return and_(*(~test for test in tests)) if tests else value.native.is_not(None)


def _in_query(joins: Joins, predicate: s.InQuery) -> Sql:
    value = values.value_of(joins, predicate.subject)
    rows, is_numeric = statement.single_column(joins.build, predicate.query, value.kind in values.NUMERIC)
    returned = sql("c0")
    # Inlined, it would look to Citus like a join of different documents.
    inner = rows.cte(joins.build.alias()).prefix_with("MATERIALIZED", dialect="postgresql")
    among = select(returned).select_from(inner).where(returned.is_not(None))
    own = value.number if is_numeric else value.text
    found = joins.build.backend.is_returned(own, among)
    return and_(own.is_not(None), ~found) if predicate.negated else found
