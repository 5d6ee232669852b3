"""A query's rows as joins: where they start, which are the same, and what order they come in."""

from __future__ import annotations

from itertools import combinations, pairwise

from sqlalchemy import BigInteger, and_, case, cast, func, or_

from sgmlstore.dql import syntax as s
from sgmlstore.dql.meeting import anchors, lies_under, with_anchors
from sgmlstore.dql.resolve import Rows
from sgmlstore.dql.sql import ascent, conditions, descent, leads, scoring, values
from sgmlstore.dql.sql.backend import ONE, ZERO, Sql, sql
from sgmlstore.dql.sql.build import Build
from sgmlstore.dql.sql.joins import Joins
from sgmlstore.dql.sql.ranges import join_around, of_variable
from sgmlstore.dql.sql.start import Start
from sgmlstore.dql.variables import Ref, Variable, implied_by, needed_by, references

# Past this many variables, those that add no rows are read by subqueries, to stay within the limit on joins.
_MANY_VARIABLES = 24
# A FROM element with more words than this is too large to start from, if there are only so many of them.
_HUGE, _FEW_FRAMES = 2_000, 2_000


class RowJoins:
    """Build the values that you need from `joins`, then ask for `keys` and `order`, then `finish`."""

    def __init__(
        self, build: Build, rows: Rows, stops_early: bool = False, scored: s.Node | None = None
    ) -> None:
        self.joins = joins = Joins(build)
        self._rows, self._frame = rows, rows.frame
        self._paths = [ref for value in rows.values for ref in references(value)]
        needed = needed_by(rows.where) if rows.where else set()
        if rows.one_of:
            needed |= set.intersection(*map(implied_by, rows.one_of))
        joins.present = {rows.frame, *needed.intersection(rows.variables)}
        self._presume_present()
        self._start = scoring.start(joins, rows, scored) or self._follow_best_lead(stops_early)
        self._rungs = ascent.ladder(self._start, joins.present)
        ascent.climb(joins, self._rungs)
        unjoined = self._read_by_subquery()
        for variable in rows.variables:
            if not joins.knows(variable) and variable not in unjoined:
                descent.join(joins, variable, optional=variable not in joins.present)
        joins.tests += conditions.all_of(joins, s.conjuncts(rows.where))
        if rows.one_of and joins.present.isdisjoint(rows.one_of):
            joins.tests.append(or_(*(self._id(each).is_not(None) for each in rows.one_of)))
        scoring.finish(joins, rows, scored)

    def _presume_present(self) -> None:
        """A column's element that each of a few huge FROM elements has can be started from like any other."""
        frame, joins, variables = self._frame, self.joins, self._rows.variables
        if (
            not variables
            or variables[0] in joins.present
            or frame.count > _FEW_FRAMES
            or frame.average_words < _HUGE
        ):
            return
        first = variables[0]
        if first.source is not frame or first.filters or not first.is_plain or self._rows.where is None:
            return
        build = joins.build.apart()
        lacking = Joins(build)
        row = lacking.rows[frame] = lacking.new_row_for(frame)
        lacking.add(row, [of_variable(lacking, row, frame)])
        lacking.tests += conditions.all_of(lacking, [s.IsNull(Ref(first), negated=False)])
        statement = build.database.prepare(lacking.select(ONE).limit(ONE))
        if not joins.build.decide(lambda run: bool(run.session.fetch(statement))):
            joins.present.add(first)

    def _follow_best_lead(self, stops_early: bool) -> Variable:
        joins, rows = self.joins, self._rows
        start = Start(joins, rows.frame, rows.variables)
        scanned = self._scan_start(start)
        known = {rows.frame, *rows.variables}
        found = leads.leads_in(joins, s.conjuncts(rows.where), known)
        for variable in rows.variables:
            for each in variable.filters if variable in joins.present else ():
                found += leads.leads_in(joins, s.conjuncts(each), known)
        routes = {id(lead): start.routes(lead) for lead in found}
        usable = [lead for lead in found if routes[id(lead)]]
        if lead := leads.choose(joins, usable, scanned.count, stops_early):
            joins.has_few_rows = True
            return start.follow(lead, routes[id(lead)] or [])
        # If a lead was passed over, the index would not do better later.
        joins.has_few_rows = any(lead.kind == leads.WORDS for lead in usable)
        row = joins.rows[scanned] = joins.new_row_for(scanned)
        joins.add(row, [of_variable(joins, row, scanned)])
        return scanned

    def _scan_start(self, start: Start) -> Variable:
        """The lowest variable whose elements can be read by name, with no need of those above it."""
        rows, present = self._rows, self.joins.present
        mentioned = [
            ref.variable
            for each in (*rows.values, *rows.asides, rows.where)
            if each
            for ref in references(each)
        ]
        everything = with_anchors([*mentioned, *rows.variables], present, lambda _: False)
        lowest = rows.frame
        while lowest not in mentioned and not lowest.filters:
            below = [
                each for each in everything if each.axis != "deepest" and lowest in _hung_from(each, present)
            ]
            if len(below) != 1 or below[0] not in present or not lies_under(below[0], lowest):
                break
            if not start.reaches_frame(below[0]):
                break
            lowest = below[0]
        return lowest

    def _read_by_subquery(self) -> set[Variable]:
        rows, present = self._rows, self.joins.present
        if len(rows.variables) <= _MANY_VARIABLES:
            return set()
        tested = [ref.variable for ref in references(rows.where)] if rows.where else []
        hung_from = {anchor for each in rows.variables for anchor in anchors(each, present)}
        used = with_anchors([*tested, *hung_from], present, lambda _: False)
        return {
            each
            for each in rows.variables
            if each.is_single and each.source in present and each not in used and each not in present
        }

    def _id(self, variable: Variable) -> Sql:
        return values.of_element(self.joins, Ref(variable), lambda _, row: row.id)

    def _steps(self, path: Ref) -> list[Variable]:
        """The steps of a path that can be the deepest one there, deepest first."""
        sure = max((place for place, step in enumerate(path.steps) if step in self.joins.present), default=0)
        return [*reversed(path.steps[sure:])]

    def _key_paths(self) -> list[Ref]:
        found = []
        for path in self._paths:
            first = path.steps[0]
            if first.axis in ("next", "previous") and first.source is not None:
                found.append(Ref(first.source, (first.source,)))
            joined = tuple(step for step in path.steps if self.joins.knows(step))
            found += [Ref(joined[-1], joined)] if joined else []
        return list(dict.fromkeys(found))

    def _key(self, path: Ref, *last_resort: Sql) -> Sql:
        steps = self._steps(path)
        ids = [self.joins.row(step).id for step in steps]
        ids += [] if steps[-1] in self.joins.present else last_resort
        return ids[0] if len(ids) == 1 else func.coalesce(*ids)

    def _reach(self, path: Ref) -> list[Sql]:
        """How many of a path's steps are there, where one element can be the deepest as two of them."""
        steps = [step for step in self._steps(path) if not step.is_attribute]
        paths = [step.paths for step in steps] + (
            [] if steps and steps[-1] in self.joins.present else [self._frame.paths]
        )
        if all(one.isdisjoint(other) for one, other in combinations(paths, 2)):
            return []
        counts = [
            case((self.joins.row(step).id.is_not(None), sql(len(steps) - place)))
            for place, step in enumerate(steps)
        ]
        return [func.coalesce(*counts, ZERO)] if counts else []

    def _is_sure_inside(self, path: Ref) -> bool:
        return path.variable.is_inside and any(step in self.joins.present for step in path.steps)

    def _is_flat(self, path: Ref) -> bool:
        if path.steps[0] not in self.joins.present:
            # Then a row in which it is missing has no other to be told from.
            return not any(each.nests and each is not path.variable for each in self._joined())
        return not any(step.nests for step in path.steps[:-1] if step in self.joins.rows)

    @property
    def has_one_line(self) -> bool:
        """Whether each key of the order rises with those before it, so the least of each is the first row's."""
        paths = self._key_paths()
        several = [
            path for path in paths if not all(step.is_single or step is self._frame for step in path.steps)
        ]
        return len(several) <= 1 and all(self._is_flat(path) and path.variable.is_inside for path in paths)

    def order(self) -> list[Sql]:
        """Document order. Enclosing elements come first where they are joined, as an index gives them so."""
        joins, frame, paths = self.joins, self._frame, self._key_paths()
        keys = [joins.row(self._start)[column] for column in joins.build.backend.place[:-1]]
        if not paths or not self._is_sure_inside(paths[0]) or (self._start is frame and not frame.nests):
            keys.append(self._outermost() if frame.nests and paths else joins.row(frame).id)
        for path in paths:
            if self._is_flat(path):
                joined = [step for step in path.steps if step in joins.rows]
                first, *rest = joined[joined.index(self._start) if self._start in joined else 0 :]
                keys += [
                    joins.rows[step].id for step in (first, *rest) if step is first or not step.is_single
                ]
            else:
                keys.append(self._key(path, *([] if self._is_sure_inside(path) else [joins.row(frame).id])))
                keys += self._reach(path)
            if path.variable.is_attribute and len(path.variable.name_ids) > 1:
                keys.append(func.coalesce(joins.row(path.variable)["name"], ZERO))
        if frame.nests and frame in joins.rows and not any(map(self._is_sure_inside, paths)):
            keys.append(joins.rows[frame].id)
        return list({id(key): key for key in keys}.values())

    def _outermost(self) -> Sql:
        row = self.joins.row(self._frame)
        if len(self._frame.name_ids) == 1:
            return row["outermost"]
        around = Joins(self.joins.build, self.joins)
        return around.select(
            func.min(join_around(around, self._frame, row, strictly=False).id)
        ).scalar_subquery()

    def finish(self) -> list[Sql] | None:
        """Ask last. Gives what tells rows apart, if the joins can make the same row twice."""
        joins, frame, paths = self.joins, self._frame, self._key_paths()
        keys = None
        if self._may_repeat(paths):
            keys = self.shard()
            keys += [key for path in paths for key in (self._key(path), *self._reach(path))]
            keys += [joins.row(path.variable)["name"] for path in paths if path.variable.is_attribute]
            if not any(map(self._is_sure_inside, paths)):
                missing = [self._key(path).is_(None) for path in paths if path.variable.is_inside]
                keys.append(case((and_(*missing), joins.row(frame).id)) if missing else joins.row(frame).id)
        ascent.vouch(joins, self._rungs)
        return keys

    def shard(self) -> list[Sql]:
        """What to group by besides ids, so that each of several machines can group its own rows."""
        return [self.joins.row(self._start).document] if self.joins.build.backend.is_distributed else []

    def choices(self) -> list[Sql]:
        """The order of the joins' rows that make the same row."""
        return [self.joins.rows[each].id for each in self._joined() if each.nests]

    def _joined(self) -> list[Variable]:
        return [each for each in (self._frame, *self._rows.variables) if each in self.joins.rows]

    def _may_repeat(self, paths: list[Ref]) -> bool:
        """Whether a joined variable can vary while the ends of all paths stay the same."""
        fixed = {path.variable for path in paths}
        if not any(path.variable.is_inside for path in paths):
            fixed.add(self._frame)
        for path in paths:
            for upper, lower in reversed([*pairwise(path.steps)]):
                if lower.axis != "descendant" and (lower in fixed or not lower.nests):
                    fixed.add(upper)
        return any(each.nests and each not in fixed for each in self._joined())

    def offer_value_index(self) -> None:
        """Rows that are just one name's elements, grouped by their text, can be read in that order."""
        start = self._start
        if self._rows.values == [Ref(start)] and [*self.joins.rows] == [start] and not start.has_long:
            self.joins.tests.append(self.joins.rows[start]["value"].is_not(None))

    def count_from_structure(self) -> Sql | None:
        """After `finish`: the number of rows, if they are just all the elements of some paths."""
        start, build = self._start, self.joins.build
        if self._rows.where is not None or start.filters or list(self.joins.rows) != [start]:
            return None
        joins = Joins(build)
        path = joins.new_row(build.tables.structure)
        is_kind = path["is_attribute"] if start.is_attribute else ~path["is_attribute"]
        wanted = build.on_paths(path.id, start.paths, build.namesakes(start))
        joins.add(path, [build.named(path["name"], start.name_ids), is_kind, *wanted])
        return cast(func.coalesce(joins.select(func.sum(path["count"])).scalar_subquery(), ZERO), BigInteger)


def _hung_from(variable: Variable, present: set[Variable]) -> list[Variable]:
    """A variable's anchors, looking through "deepest" helpers."""
    found = anchors(variable, present)
    return [
        inner for each in found for inner in (anchors(each, present) if each.axis == "deepest" else [each])
    ]
