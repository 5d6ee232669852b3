"""The order of a query's rows, and which of the joins' rows are the same one."""

from __future__ import annotations

from itertools import combinations, pairwise

from sqlalchemy import and_, case, func

from sgmlstore.dql.resolve import Rows
from sgmlstore.dql.sql.backend import ZERO, Sql, sql
from sgmlstore.dql.sql.joins import Joins
from sgmlstore.dql.sql.steps.ranges import join_around
from sgmlstore.dql.variables import Ref, Variable, references


class RowOrder:
    """A column's key is its last step's element or, if that is missing, the deepest one that is there."""

    def __init__(self, joins: Joins, rows: Rows, start: Variable) -> None:
        self.joins, self._rows, self._frame, self._start = joins, rows, rows.frame, start
        self._paths = [ref for value in rows.values for ref in references(value)]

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
        """Whether each key of the order rises with those before, so the least of each is the first row's."""
        paths = self._key_paths()
        several = [
            path for path in paths if not all(step.is_single or step is self._frame for step in path.steps)
        ]
        return len(several) <= 1 and all(self._is_flat(path) and path.variable.is_inside for path in paths)

    def keys(self) -> list[Sql]:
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

    def identity(self) -> list[Sql] | None:
        """What tells rows apart, if the joins can make the same row twice. Ask when all are made."""
        joins, frame, paths = self.joins, self._frame, self._key_paths()
        keys = None
        if self._may_repeat(paths):
            keys = self.shard()
            keys += [key for path in paths for key in (self._key(path), *self._reach(path))]
            keys += [joins.row(path.variable)["name"] for path in paths if path.variable.is_attribute]
            if not any(map(self._is_sure_inside, paths)):
                missing = [self._key(path).is_(None) for path in paths if path.variable.is_inside]
                keys.append(case((and_(*missing), joins.row(frame).id)) if missing else joins.row(frame).id)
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
