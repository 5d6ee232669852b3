"""Following a lead: from its matches up to a variable of the row."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from sgmlstore.dql import syntax as s
from sgmlstore.dql.meeting import lies_under, settled, shallowest, with_anchors
from sgmlstore.dql.sql import conditions
from sgmlstore.dql.sql.aliases import Row
from sgmlstore.dql.sql.joins import Joins, Way
from sgmlstore.dql.sql.starts.access import Access
from sgmlstore.dql.sql.starts.leads import Lead
from sgmlstore.dql.sql.steps import ascent, filters
from sgmlstore.dql.sql.steps.parents import join_parent
from sgmlstore.dql.sql.steps.ranges import (
    in_document_of,
    inside,
    join_around,
    of_variable,
    place_around,
    start_among,
)
from sgmlstore.dql.variables import Variable, references


@dataclass
class Route:
    """From an access's variable, by the rungs, to the target. If they stop short, by what encloses them."""

    access: Access
    rungs: list[Variable]
    target: Variable
    # Whether the top rung is also a label of the elements around the target.
    by_labels: bool = False

    @property
    def leaves_frame(self) -> bool:
        """Whether all that a match says of the target is its document."""
        return not self.is_whole and self.rungs[-1].axis in ("top", "anywhere")

    @property
    def is_whole(self) -> bool:
        return self.rungs[-1] is self.target

    def ways(self, is_shared: bool) -> list[Way]:
        """The access's ways, for when the rows that they lead to are made distinct afterwards."""
        match = self.rungs[0]
        is_read = is_shared or match is self.target or match.filters or self.by_labels
        # From a child, the way up is in its row.
        is_child = len(self.rungs) > 1 and ascent.is_parent(self.rungs[1], match)
        is_passed = match.axis == "descendant" and not (is_read or is_child)
        return (is_passed and self.access.repeating_ways()) or self.access.ways


class Start:
    def __init__(self, joins: Joins, frame: Variable, variables: Collection[Variable]) -> None:
        self._joins, self._frame = joins, frame
        self._of_row = {frame, *variables}
        self._required = [each for each in reversed([*variables]) if each in joins.present]

    def reaches_frame(self, variable: Variable) -> bool:
        return ascent.ladder(variable, self._joins.present)[-1] is self._frame

    def routes(self, lead: Lead) -> list[Route]:
        """One for each of the lead's accesses, or none if the query cannot start there."""
        routes = [self._route(access) for access in lead.accesses]
        if len({route.target for route in routes}) > 1:
            for route in routes:
                route.target, route.by_labels = self._frame, False
        lifted = [route.rungs[-1] for route in routes if not (route.is_whole or route.leaves_frame)]
        return routes if all(map(self._is_inside, lifted)) else []

    def _route(self, access: Access) -> Route:
        present = self._joins.present
        rungs = ascent.ladder(access.variable, present)
        for place, rung in enumerate(rungs):
            if self._is_target(rung):
                return Route(access, rungs[: place + 1], rung)
            if rung in self._of_row or rung.axis in ("top", "anywhere"):
                rungs = rungs[: place + 1]
                break
        top = rungs[-1]
        if top.axis in ("top", "anywhere"):
            return Route(access, rungs, self._frame)
        if top.labels and not (top.sibling_of or top.preferred or top.unless_named or top.outside):
            assert top.source is not None
            if self._is_target(meeting := settled(top.source, present)):
                return Route(access, rungs, meeting, by_labels=True)
        floor = top.source and top.is_plain and shallowest(top.source, present)
        if floor and self._is_target(floor):
            return Route(access, rungs, floor)
        around = (each for each in self._required if lies_under(top, each) and self.reaches_frame(each))
        return Route(access, rungs, next(around, self._frame))

    def _is_target(self, variable: Variable) -> bool:
        bound = variable.source if variable.axis == "holder" else variable
        return bound in self._of_row and bound in self._joins.present and self.reaches_frame(variable)

    def _is_inside(self, variable: Variable) -> bool:
        """Whether a variable, maybe one of a filter, lies within the FROM element."""
        return variable.is_inside and (variable.frame is None or self._is_inside(variable.frame))

    def follow(self, lead: Lead) -> Variable:
        """Join the rows of the routes' target that the lead finds, and give that variable."""
        joins, routes = self._joins, self.routes(lead)
        first = routes[0]
        target = first.target
        if len(routes) == len(first.access.ways) == 1 and first.is_whole and _is_one_to_one(first.rungs):
            # No row is found twice, so the matches can stand in the query itself, and LIMIT stops them early.
            self._go(joins, first, first.access.ways[0])
            joins.row(target)
            if first.access.sorted_by:
                joins.sort_columns[first.access.variable] = first.access.sorted_by
            return target
        is_exact = all(route.is_whole or (route.by_labels and not self._frame.nests) for route in routes)
        group = self._group(lead, routes) if is_exact else []
        found = [
            self._found(route, way, group, as_label)
            for route in routes
            for way in route.ways(is_shared=len(group) > 1)
            for as_label in (False, True)[: 1 + route.by_labels]
        ]
        joins.rows[target] = start_among(joins, target, found)
        joins.prove(group)
        return target

    def _group(self, lead: Lead, routes: list[Route]) -> list[s.Node]:
        """The conditions that the lead shares elements with, if the target is all else that they need."""
        present = self._joins.present

        def open_in(node: s.Node) -> list[Variable]:
            found = with_anchors(conditions.shared_variables(node), present, self._of_row.__contains__)
            return [each for each in found if not each.is_helper]

        groups = conditions.groups_of(lead.neighbours, open_in)
        group = next(each for each in groups if any(part is lead.condition for part in each))
        mentioned = (ref.variable for part in group for ref in references(part))
        joined = set.intersection(*({route.target, *route.rungs} for route in routes))
        needed = with_anchors(mentioned, present, joined.__contains__)
        return group if self._of_row.isdisjoint(needed) else []

    def _go(self, joins: Joins, route: Route, way: Way) -> None:
        """Join the matches and the rungs above them; the last rung only if it is asked for."""
        rungs = route.rungs
        joins.rows[rungs[0]] = way(joins)
        if route.access.is_exact:
            joins.prove([route.access.predicate])
        for lower, upper in pairwise(rungs):
            joins.on_demand[upper] = partial(ascent.join_above, joins, lower, upper)
        for rung in rungs[:-1] if route.is_whole else rungs:
            joins.tests += filters.tests_of(joins, rung, joins.row(rung)) if rung.filters else []

    def _found(self, route: Route, way: Way, group: list[s.Node], as_label: bool) -> tuple[Joins, Row]:
        joins, target, top = Joins(self._joins.build), route.target, route.rungs[-1]
        joins.present, joins.has_few_rows = set(self._joins.present), True
        joins.lead = self._joins.lead
        self._go(joins, route, way)
        if route.by_labels:
            joins.on_demand[target] = partial(_join_meeting, joins, top, target, as_label)
        joins.tests += conditions.all_of(joins, group or [route.access.predicate])
        if route.leaves_frame:
            return _in_documents(joins, joins.row(top), target)
        if route.by_labels:
            row = joins.row(target)
        elif not route.is_whole:
            row = place_around(joins, target, joins.row(top), strictly=False)
        else:
            row = ascent.place_above(joins, route.rungs)
        return joins, row


def _join_meeting(joins: Joins, variable: Variable, meeting: Variable, as_label: bool) -> None:
    """A match lies inside its meeting element, or is the label of an element around that."""
    match = joins.row(variable)
    if as_label:
        row = joins.new_row_for(meeting)
        joins.tests += joins.build.on_paths(match["path"], variable.labels, joins.build.namesakes(variable))
        parent = join_parent(joins, match, variable.labels)
        joins.add(row, [of_variable(joins, row, meeting), *inside(joins, row, parent)])
    else:
        row = join_around(joins, meeting, match)
    joins.rows[meeting] = row


def _in_documents(matches: Joins, match: Row, variable: Variable) -> tuple[Joins, Row]:
    """A variable's elements in the documents that have a match."""
    joins = Joins(matches.build)
    found, row = joins.new_row(None), joins.new_row_for(variable)
    joins.add_table(matches.select(match.document.label("document")).distinct().subquery(found.alias))
    joins.add(row, [of_variable(joins, row, variable), *in_document_of(joins, row, found)])
    return joins, row


def _is_one_to_one(rungs: list[Variable]) -> bool:
    """Whether each rung has one element at most of the rung below."""
    return all(
        lower.axis == "self" or (ascent.is_parent(upper, lower) and lower.is_alone_under_parent)
        for lower, upper in pairwise(rungs)
    )
