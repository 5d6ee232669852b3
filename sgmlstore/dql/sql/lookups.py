"""`a = b` between two paths, where one has far to look: its elements are found by the other's value."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from sgmlstore.dql import syntax as s
from sgmlstore.dql.meeting import settled, with_anchors
from sgmlstore.dql.sql import ascent, descent, filters
from sgmlstore.dql.sql.joins import Joins
from sgmlstore.dql.sql.ranges import of_variable
from sgmlstore.dql.variables import Ref, Variable

# With fewer elements than this to look at from each row, the value index is not worth its matches elsewhere.
_FAR = 200


@dataclass
class Lookup:
    known: Variable
    # From the variable that is looked up, to the one that hangs from what is already joined.
    rungs: list[Variable]

    def ways(self, joins: Joins) -> list[Joins]:
        """Subqueries that join the rungs of the equal elements: if both are numbers, and if neither is."""
        return [self._way(Joins(joins.build, joins), as_numbers) for as_numbers in (True, False)]

    def _way(self, joins: Joins, as_numbers: bool) -> Joins:
        wanted, top = self.rungs[0], self.rungs[-1]
        known = joins.row(self.known)
        row = joins.rows[wanted] = joins.new_row_for(wanted)
        if as_numbers:
            equal = [row["value"].is_not(None), row["number"] == known["number"]]
        else:
            equal = [row["number"].is_(None), row["value"] == known["value"]]
        joins.build.backend.seek_by_index(joins, row, "value", [of_variable(joins, row, wanted), *equal])
        for lower, upper in pairwise(self.rungs):
            ascent.join_above(joins, lower, upper)
        joins.present.update(self.rungs)
        keys, tests = descent.step(joins, top, joins.row(top))
        joins.tests += [*keys, *tests]
        for rung in self.rungs:
            joins.tests += filters.tests_of(joins, rung, joins.row(rung))
        return joins


def lookup_in(joins: Joins, conditions: Sequence[s.Node]) -> Lookup | None:
    """A lookup that pays, for one of some conditions that must all hold."""
    if joins.build.backend.is_distributed:
        return None
    for each in conditions:
        match each:
            case s.Comparison(subject=Ref(variable=one), operator="=", other=Ref(variable=other)):
                for known, wanted in ((one, other), (other, one)):
                    # Two long texts can be equal, and the value index has neither.
                    is_indexed = joins.knows(known) and not (known.has_long and wanted.has_long)
                    if is_indexed and (rungs := _far_rungs(joins, wanted)):
                        return Lookup(known, rungs)
    return None


def _far_rungs(joins: Joins, wanted: Variable) -> list[Variable]:
    def is_open(rung: Variable) -> bool:
        is_step = rung.axis in ("child", "descendant", "attribute", "anywhere") and rung.is_plain
        return is_step and not joins.knows(rung)

    rungs = list(takewhile(is_open, ascent.ladder(wanted, joins.present)))
    if not rungs or rungs[-1].source is None or rungs[-1].is_attribute:
        return []
    source = settled(rungs[-1].source, joins.present)
    if not all(each.is_helper for each in with_anchors([source], joins.present, joins.knows)):
        return []
    documents = sum(root.count for root in joins.build.structure.roots)
    scopes = documents if rungs[-1].axis == "anywhere" else source.count
    return rungs if _is_far(rungs[-1].count, scopes) else []


def _is_far(elements: int, scopes: int) -> bool:
    # The index also finds a value in every other scope.
    return elements > scopes * max(_FAR, scopes)
