"""Giving each row the score of the query's MATCH."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from sqlalchemy import func

from sgmlstore.dql import syntax as s
from sgmlstore.dql.resolve import Rows
from sgmlstore.dql.sql.backend import ZERO, Sql
from sgmlstore.dql.sql.joins import Joins
from sgmlstore.dql.sql.steps import ascent, descent
from sgmlstore.dql.sql.words.ranking import scores
from sgmlstore.dql.sql.words.word_matches import Words
from sgmlstore.dql.syntax import Mistake
from sgmlstore.dql.variables import Ref, Variable, references


def score_in(nodes: Iterable[s.Node]) -> s.Node | None:
    """The first SCORE() in these."""
    every = (inner for node in nodes for inner in s.walk(node))
    return next((each for each in every if isinstance(each, s.Call) and each.function == "SCORE"), None)


def searches(
    condition: s.Node | None, operator: str, seen: set[Variable] | None = None
) -> Iterator[s.Search]:
    """The searches that a row can pass by, those in filters too. A filter may name its own step."""
    seen = set() if seen is None else seen
    if isinstance(condition, s.Search) and condition.operator == operator and not condition.negated:
        yield condition
    if isinstance(condition, s.And | s.Or):
        for part in condition.parts:
            yield from searches(part, operator, seen)
    elif isinstance(condition, s.Predicate):
        for step in (step for ref in references(condition) for step in ref.steps if step not in seen):
            seen.add(step)
            for each in step.filters:
                yield from searches(each, operator, seen)


def start(joins: Joins, rows: Rows, scored: s.Node | None) -> Variable | None:
    """If just the elements that match have a score, start from them and give their variable."""
    matches = [*searches(rows.where, "MATCH")] if scored else []
    if scored and not matches:
        raise Mistake("SCORE() needs a MATCH in WHERE", scored)
    if len(matches) != 1 or not any(part is matches[0] for part in s.conjuncts(rows.where)):
        return None
    words = Words(joins.build, matches[0])
    variable = words.variable
    if variable not in joins.present or ascent.ladder(variable, joins.present)[-1] is not rows.frame:
        return None
    if not joins.build.decide(lambda run: words.wanted(run).is_all_ranked):
        return None
    found, row = joins.new_row(None), joins.new_row_for(variable)
    joins.add_table(scores(joins.build, words).subquery(found.alias))
    joins.add(row, [row["name"] == found["name"], *joins.same_document(row, found), row.id == found.id])
    joins.tests += words.tests(joins, row, but_first=True)
    joins.rows[variable], joins.score, joins.has_few_rows = row, found["score"], True
    joins.prove(matches)
    return variable


def finish(joins: Joins, rows: Rows, scored: s.Node | None) -> None:
    """The scores of several MATCHes add up. One whose element is not the row's gives its best."""
    if scored is None or joins.score is not None:
        return
    for match in searches(rows.where, "MATCH"):
        score = func.coalesce(_score(joins, match), ZERO)
        joins.score = score if joins.score is None else joins.score + score


def _score(joins: Joins, match: s.Search) -> Sql:
    assert isinstance(match.subject, Ref)
    words = Words(joins.build, match)
    table = scores(joins.build, words).cte(joins.build.alias()).prefix_with("MATERIALIZED")
    if joins.knows(words.variable):
        row, found = joins.row(words.variable), joins.new_row(None)
        placed = [found["name"] == row["name"], *joins.same_document(found, row), found.id == row.id]
        joins.add_table(table.alias(found.alias), placed, optional=True)
        return found["score"]
    inner = descent.join_path(joins, words.variable)
    row, found = inner.row(words.variable), inner.new_row(None)
    inner.add_table(table.alias(found.alias), [*inner.same_document(found, row), found.id == row.id])
    return inner.select(func.max(found["score"])).scalar_subquery()
