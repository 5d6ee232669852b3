"""Conditions as SQL. One holds if some choice of the elements that it leaves open satisfies it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from sqlalchemy import and_, func, or_

from sgmlstore.dql import syntax as s
from sgmlstore.dql.meeting import with_anchors
from sgmlstore.dql.sql import predicates
from sgmlstore.dql.sql.backend import FALSE, TRUE, ZERO, Sql
from sgmlstore.dql.sql.joins import Joins
from sgmlstore.dql.sql.steps import descent, lookups
from sgmlstore.dql.variables import Ref, Variable, needed_by, references

_LARGE_DOCUMENT = 10_000  # words


def condition_sql(joins: Joins, condition: s.Node) -> Sql:
    """True where the condition holds; elsewhere false or NULL."""
    if joins.is_proved(condition):
        return TRUE
    if isinstance(condition, s.Not):
        return ~func.coalesce(condition_sql(joins, condition.condition), FALSE)
    if isinstance(condition, s.Or):
        if any(map(joins.is_proved, condition.parts)):
            return TRUE
        return or_(*(condition_sql(joins, part) for part in condition.parts)) if condition.parts else FALSE
    tests = all_of(joins, s.conjuncts(condition))
    return and_(*tests) if tests else TRUE


def all_of(joins: Joins, parts: Sequence[s.Node]) -> list[Sql]:
    groups = _open_groups(joins, parts)
    # What needs no subquery is cheapest, so it is tested first.
    groups.sort(key=lambda group: bool(_open_variables(joins, group)))
    return [_group_sql(joins, group) for group in groups]


def groups_of(parts: Sequence[s.Node], open_in: Callable[[s.Node], Sequence[Variable]]) -> list[list[s.Node]]:
    """The parts of an AND, gathered so that no two groups share an open variable."""
    groups: list[tuple[list[s.Node], set[Variable]]] = []
    for part in parts:
        members, variables = [part], set(open_in(part))
        for group in [group for group in groups if group[1] & variables]:
            groups = [other for other in groups if other is not group]
            members, variables = group[0] + members, variables | group[1]
        groups.append((members, variables))
    return [members for members, _ in groups]


def shared_variables(node: s.Node) -> Iterator[Variable]:
    """The variables that a condition can share with its neighbours. NOT looks afresh, so it shares none."""
    if isinstance(node, Ref):
        yield node.variable
    elif not isinstance(node, s.Not):
        for child in s.children(node):
            yield from shared_variables(child)


def _open_variables(joins: Joins, parts: Sequence[s.Node]) -> list[Variable]:
    mentioned = (variable for part in parts for variable in shared_variables(part))
    return joins.steps_to(mentioned)


def _open_groups(joins: Joins, parts: Sequence[s.Node]) -> list[list[s.Node]]:
    remaining = [part for part in parts if not joins.is_proved(part)]
    return groups_of(remaining, lambda part: _open_variables(joins, [part]))


def _group_sql(joins: Joins, group: list[s.Node]) -> Sql:
    variables = _open_variables(joins, group)
    only = group[0] if len(group) == 1 else None
    if isinstance(only, s.Or | s.Not):
        return condition_sql(joins, only)
    if not variables:
        assert isinstance(only, s.Predicate)
        return predicates.predicate_sql(joins, only)
    if (by_document := _by_document(joins, group, variables)) is not None:
        return by_document
    if lookup := lookups.lookup_in(joins, group):
        ways = lookup.ways(joins)
        for way in ways:
            way.tests += all_of(way, group)
        return or_(*(way.exists() for way in ways))
    inner = Joins(joins.build, joins)
    if (
        isinstance(only, s.IsNull)
        and not only.negated
        and isinstance(only.subject, Ref)
        and len(variables) == 1
    ):
        descent.join(inner, variables[0], optional=False)
        return ~inner.exists()
    needed = needed_by(s.And(tuple(group)))
    # Choose elements until the parts no longer depend on each other; each then looks on its own.
    while variables:
        variable = variables.pop(0)
        if variable in needed:
            inner.present.add(variable)
        descent.join(inner, variable, optional=variable not in needed)
        if len(_open_groups(inner, group)) > 1 or lookups.lookup_in(inner, group):
            break
    inner.tests += all_of(inner, group)
    return inner.exists()


def _by_document(joins: Joins, group: list[s.Node], variables: list[Variable]) -> Sql | None:
    """Conditions on `//name` alone are the same for all rows of a document, so a large one is asked once."""
    build, source = joins.build, variables[0].source
    roots = build.structure.roots
    if variables[0].axis != "anywhere" or source is None or not source.is_inside:
        return None
    if joins.row(source).table is build.tables.document:
        return None
    if sum(root.word_count for root in roots) < _LARGE_DOCUMENT * sum(root.count for root in roots):
        return None
    mentioned = (ref.variable for part in group for ref in references(part))
    outside = [
        each for each in with_anchors(mentioned, (), lambda each: each is source) if not each.is_inside
    ]
    if any(map(joins.knows, outside)) or any(
        ref.variable.is_inside for part in group for ref in references(part)
    ):
        return None
    documents = Joins(build)
    row = documents.rows[source] = documents.new_row(build.tables.document)
    row.stand_in(document=row.id)
    documents.add(row, [])
    documents.document = row.id
    passing = documents.select(row.id).where(*all_of(documents, group))
    # Under an OR, Citus cannot join with it; OFFSET has the documents' ids sent to every worker instead.
    return joins.row(source).document.in_(passing.offset(ZERO) if build.backend.is_distributed else passing)
