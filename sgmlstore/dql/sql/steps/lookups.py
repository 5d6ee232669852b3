"""Conditions whose elements are quicker to find from below: by a value, or at the end of a path of steps."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from sgmlstore.dql import syntax as s
from sgmlstore.dql.meeting import settled, with_anchors
from sgmlstore.dql.sql.aliases import Row
from sgmlstore.dql.sql.backend import Sql
from sgmlstore.dql.sql.joins import Joins
from sgmlstore.dql.sql.steps import ascent, descent, filters
from sgmlstore.dql.sql.steps.ranges import inside, of_variable
from sgmlstore.dql.variables import Ref, Variable, needed_by

# With fewer elements than this to look at from each row, the value index is not worth its matches elsewhere.
_FAR = 200
# Passing over this many rows of a name costs about as much as one seek.
_ROWS_PER_SEEK = 4


@dataclass
class Lookup:
    # From the variable that is looked up, to the one that hangs from what is already joined.
    rungs: list[Variable]
    # The variable that it must equal. Without one, all its elements under the source are read.
    known: Variable | None = None

    def ways(self, joins: Joins) -> list[Joins]:
        """Subqueries that each join the rungs."""
        starts = (self._equal_numbers, self._equal_texts) if self.known else (self._under_source,)
        return [self._way(Joins(joins.build, joins), start) for start in starts]

    def _way(self, joins: Joins, start: Callable[[Joins, Row], None]) -> Joins:
        wanted, top = self.rungs[0], self.rungs[-1]
        joins.rows[wanted] = joins.new_row_for(wanted)
        start(joins, joins.rows[wanted])
        for lower, upper in pairwise(self.rungs):
            ascent.join_above(joins, lower, upper)
        joins.present.update(self.rungs)
        keys, tests = descent.step(joins, top, joins.row(top))
        joins.tests += [*keys, *tests]
        for rung in self.rungs:
            joins.tests += filters.tests_of(joins, rung, joins.row(rung))
        return joins

    def _under_source(self, joins: Joins, row: Row) -> None:
        source = descent.row_of(joins, self.rungs[-1].source)
        joins.add(row, [of_variable(joins, row, self.rungs[0]), *inside(joins, row, source)])

    def _equal_numbers(self, joins: Joins, row: Row) -> None:
        self._by_value(joins, row, "number", row["value"].is_not(None))

    def _equal_texts(self, joins: Joins, row: Row) -> None:
        self._by_value(joins, row, "value", row["number"].is_(None))

    def _by_value(self, joins: Joins, row: Row, column: str, is_of_its_kind: Sql) -> None:
        assert self.known is not None
        equal = [is_of_its_kind, row[column] == joins.row(self.known)[column]]
        joins.build.backend.seek_by_index(
            joins, row, "value", [of_variable(joins, row, self.rungs[0]), *equal]
        )


def lookup_in(joins: Joins, conditions: Sequence[s.Node]) -> Lookup | None:
    """A lookup that pays, for one of some conditions that must all hold."""
    if joins.build.backend.is_distributed:
        return None
    return _by_another_path(joins, conditions) or _by_last_step(joins, conditions)


def _by_another_path(joins: Joins, conditions: Sequence[s.Node]) -> Lookup | None:
    for each in conditions:
        match each:
            case s.Comparison(subject=Ref(variable=one), operator="=", other=Ref(variable=other)):
                for known, wanted in ((one, other), (other, one)):
                    # Two long texts can be equal, and the value index has neither.
                    is_indexed = joins.knows(known) and not (known.has_long and wanted.has_long)
                    if is_indexed and (rungs := _open_rungs(joins, wanted)) and _looks_far(joins, rungs[-1]):
                        return Lookup(rungs, known)
    return None


def _by_last_step(joins: Joins, conditions: Sequence[s.Node]) -> Lookup | None:
    """In `a/b/@c = 1`, the path of a `c` shows that it has the steps above it, so those are not sought."""
    subjects = [
        each.subject.variable
        for each in conditions
        if isinstance(each, s.Predicate)
        and isinstance(each.subject, Ref)
        and each.subject.variable in needed_by(each)
        and (len(conditions) == 1 or (isinstance(each, s.Comparison) and each.is_constant_equality))
    ]
    # An element's text tends to tell more than an attribute does.
    for wanted in sorted(subjects, key=lambda each: each.is_attribute):
        rungs = _open_rungs(joins, wanted)
        if (
            len(rungs) > 1
            and rungs[-1].axis != "anywhere"
            and all(rung.axis in ("child", "attribute") for rung in rungs[:-1])
            and not any(rung.filters for rung in rungs)
            and sum(path.count for path in joins.build.namesakes(wanted))
            <= _ROWS_PER_SEEK * (wanted.count + rungs[-1].count)
        ):
            return Lookup(rungs)
    return None


def _open_rungs(joins: Joins, wanted: Variable) -> list[Variable]:
    """The plain steps up from a variable to an element that is joined, or to a helper of one."""

    def is_open(rung: Variable) -> bool:
        return (rung.is_plain_step or rung.axis == "anywhere") and not joins.knows(rung)

    rungs = list(takewhile(is_open, ascent.ladder(wanted, joins.present)))
    if not rungs or rungs[-1].source is None or rungs[-1].is_attribute:
        return []
    missing = with_anchors([settled(rungs[-1].source, joins.present)], joins.present, joins.knows)
    return rungs if all(each.is_helper for each in missing) else []


def _looks_far(joins: Joins, top: Variable) -> bool:
    assert top.source is not None
    documents = sum(root.count for root in joins.build.structure.roots)
    scopes = documents if top.axis == "anywhere" else settled(top.source, joins.present).count
    return _is_far(top.count, scopes)


def _is_far(elements: int, scopes: int) -> bool:
    # The index also finds a value in every other scope.
    return elements > scopes * max(_FAR, scopes)
