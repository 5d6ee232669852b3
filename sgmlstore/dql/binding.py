"""The second pass: paths to variables, by the rules of docs/dql.md."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from sgmlstore.dql import syntax as s
from sgmlstore.dql.meeting import Meetings
from sgmlstore.dql.names import matching, misplaced, top_of, unknown_element
from sgmlstore.dql.syntax import Mistake
from sgmlstore.dql.variables import Axis, Position, Ref, Variable, paths_under
from sgmlstore.storage.structure import PathNode, Structure, enclosing

NOT_A_CONDITION = "this is a value, where a condition should stand"

# Steps that are written alike from the same element are one variable.
Shared = dict[tuple[object, ...], Variable]


@dataclass
class Catalog:
    """What names are resolved against, and the first steps resolved so far, for EXPLAIN."""

    structure: Structure
    lenient: bool
    first_steps: list[Variable] = field(default_factory=list)

    def frame_for(self, source: s.Source) -> Variable:
        names = matching(source.name, self.structure)
        step = s.Step("top" if source.top_only else "bound", source.name)
        paths = {path for path in self.paths_named(names) if path.parent is None or not source.top_only}
        if not paths and not self.lenient:
            raise (
                misplaced(step, (), "", self.structure)
                if names
                else unknown_element(source.name, self.structure)
            )
        return Variable("from", None, names, paths, step)

    def paths_named(self, names: Iterable[str]) -> list[PathNode]:
        return [path for name in names for path in self.structure.elements[name]]


class Binder:
    """Binds the paths of one FROM element: the columns first, left to right, and then the conditions."""

    def __init__(self, catalog: Catalog, frame: Variable, alias: s.Name | None = None) -> None:
        self.frame = frame
        self.bound: list[Variable] = []
        self._catalog = catalog
        self._structure = catalog.structure
        self._alias = alias
        self._columns: Shared = {}
        self._meetings = Meetings(catalog.structure, frame)

    def column(self, node: s.Node) -> s.Node:
        """Resolve a value whose paths add rows."""
        return self._value(node, self._columns, in_condition=False)

    def aside(self, node: s.Node) -> s.Node:
        """Resolve a value as one more column would be, without making it one."""
        columns, bound = dict(self._columns), list(self.bound)
        resolved = self.column(node)
        self._columns, self.bound = columns, bound
        return resolved

    def condition(self, node: s.Node) -> s.Node:
        return self._condition(node, {}, in_condition=True)

    def _condition(self, node: s.Node, shared: Shared, in_condition: bool) -> s.Node:
        if isinstance(node, s.Not):
            return replace(
                node, condition=self._condition(node.condition, {} if in_condition else shared, in_condition)
            )
        if isinstance(node, s.And | s.Or):
            equalities = Counter(
                map(_equated_path, node.parts) if isinstance(node, s.And) and in_condition else ()
            )
            alone = {path for path, times in equalities.items() if path and times > 1}
            parts = (
                self._condition(part, {} if _equated_path(part) in alone else shared, in_condition)
                for part in node.parts
            )
            return replace(node, parts=tuple(parts))
        if isinstance(node, s.Path):
            # As a test, a lone * asks for any element inside.
            return s.IsNull(self._path(node, shared, in_condition), negated=True, at=node.at)
        if not isinstance(node, s.Condition):
            raise Mistake(NOT_A_CONDITION, node)
        return s.map_children(node, lambda child: self._value(child, shared, in_condition))

    def _value(self, node: s.Node, shared: Shared, in_condition: bool) -> s.Node:
        if isinstance(node, s.Path):
            if node.bare_name and node.bare_name.is_wildcard:
                return Ref(self.frame, (self.frame,), at=node.at)
            return self._path(node, shared, in_condition)
        if isinstance(node, s.Condition):
            return self._condition(node, shared, in_condition)
        if isinstance(node, s.Case):
            pairs = [
                (self._condition(condition, shared, in_condition), self._value(result, shared, in_condition))
                for condition, result in zip(node.conditions, node.results, strict=False)
            ]
            results = (*(result for _, result in pairs), self._value(node.results[-1], shared, in_condition))
            return replace(node, conditions=tuple(condition for condition, _ in pairs), results=results)
        if in_condition and s.is_aggregate(node):
            raise Mistake("an aggregate cannot stand in WHERE or in a filter; use GROUP BY and HAVING", node)
        return s.map_children(node, lambda child: self._value(child, shared, in_condition))

    def _path(self, path: s.Path, shared: Shared, in_condition: bool) -> Ref:
        first = path.steps[0]
        steps = [self.frame] if first.axis == "attribute" else []
        for step in path.steps:
            if steps and steps[-1].is_attribute:
                raise Mistake("an attribute has nothing inside it", step)
            source = self._path(step.beside, shared, in_condition).variable if step.beside else None
            steps.append(self._step(step, steps[-1] if steps else source, shared, in_condition))
        return Ref(steps[-1], tuple(steps), at=path.at)

    def _step(self, step: s.Step, source: Variable | None, shared: Shared, in_condition: bool) -> Variable:
        names = matching(step.name, self._structure, attributes=step.axis == "attribute")
        if step.axis == "bound" and not step.filters and self._means_frame(step.name, names):
            return self.frame
        key = (source, step.axis, names or step.name, step.filters)
        if found := self._columns.get(key) or shared.get(key):
            return found
        if step.axis == "bound":
            variable = self._first_step(step, names, in_condition)
            if variable in self.bound:
                return shared.setdefault(key, variable)
            self._catalog.first_steps.append(variable)
        else:
            of_a_column = self._column_step(step, source, names) if in_condition else None
            variable = of_a_column or self._later_step(step, source or self.frame, names)
        variable.filters = [self._filter(variable, each) for each in step.filters]
        shared[key] = variable
        if not in_condition:
            self.bound.append(variable)
        return variable

    def _column_step(self, step: s.Step, source: Variable | None, names: frozenset[str]) -> Variable | None:
        """A condition's step is a column's, though it or the step before it adds a filter."""
        under = source.source if source and source.axis == "self" and source not in self.bound else source
        for filters in (step.filters, ()):
            if found := self._columns.get((under, step.axis, names or step.name, filters)):
                if found.is_attribute:
                    return None
                variable = self._new("self", found, names, found.paths, step)
                variable.provided = None if under is source else source
                return variable
        return None

    def _filter(self, variable: Variable, node: s.Node) -> s.Node:
        if s.is_constant(node):
            return Position(node, at=node.at)
        return Binder(self._catalog, variable).condition(node)

    def _later_step(self, step: s.Step, source: Variable, names: frozenset[str]) -> Variable:
        assert step.axis != "bound"
        if source.is_attribute:
            raise Mistake(f"{step.axis.upper()} starts from an element, not from an attribute", step)
        context = source
        if step.axis in ("child", "attribute"):
            stored = self._structure.attributes if step.axis == "attribute" else self._structure.elements
            paths = {path for name in names for path in stored[name] if path.parent in source.paths}
        elif step.axis in ("top", "anywhere"):
            tops = {top_of(path) for path in source.paths}
            named = self._catalog.paths_named(names)
            paths = tops.intersection(named) | (
                paths_under(named, tops) if step.axis == "anywhere" else set()
            )
        else:
            if step.axis != "descendant":
                context = self.frame
                if source is self.frame:
                    advice = "select from an element that holds both"
                    raise Mistake(f"{step.axis.upper()} looks within the FROM element; {advice}", step)
            paths = paths_under(self._catalog.paths_named(names), context.paths)
        self._check_found(paths, step, context)
        return self._new(step.axis, source, names, paths, step)

    def _first_step(self, step: s.Step, names: frozenset[str], in_condition: bool) -> Variable:
        frame = self.frame
        namesake = self._namesake(step.name, names)
        if namesake and not step.filters:
            self._check_unambiguous(step, namesake, names)
            return namesake
        if self._means_frame(step.name, names):
            if in_condition:
                return self._new("self", frame, frame.names, frame.paths, step)
            return self._frame_or_descendants(step, namesake)
        if namesake and in_condition and not namesake.filters:
            self._check_unambiguous(step, namesake, names)
            return self._new("self", namesake, names, namesake.paths, step)

        if step.name.is_wildcard:
            variable = self._later_step(replace(step, axis="descendant"), frame, names)
            variable.step = step
            return variable
        named = self._catalog.paths_named(names)
        paths = paths_under(named, frame.paths) | frame.paths.intersection(named)
        self._check_found(paths, step, frame)
        meeting = self._meetings.meeting(names, (each for each in self.bound if not _follows(each, namesake)))
        variable = self._new("descendant", meeting, names, paths, step)
        self._tell_apart(variable, step, namesake)
        variable.unless_named = any(path.name in names for path in meeting.paths)
        if variable.unless_named:
            self._prefer(variable, "nearest", meeting)
        if in_condition:
            variable.labels = self._meetings.labels(names, meeting)
        return variable

    def _frame_or_descendants(self, step: s.Step, namesake: Variable | None) -> Variable:
        frame = self.frame
        inner = paths_under(self._catalog.paths_named(frame.names), frame.paths)
        if not inner:
            return self._new("self", frame, frame.names, frame.paths, step)
        variable = self._new("descendant", frame, frame.names, inner | frame.paths, step)
        self._tell_apart(variable, step, namesake)
        self._prefer(variable, "self", frame)
        return variable

    def _tell_apart(self, variable: Variable, step: s.Step, namesake: Variable | None) -> None:
        """Another filter makes another element."""
        if namesake and all(map(s.is_constant, step.filters)):
            variable.sibling_of = namesake
        elif namesake:
            variable.outside = namesake
            self._prefer(variable, "enclosing", namesake)

    def _prefer(self, variable: Variable, axis: Axis, source: Variable) -> None:
        reachable = set() if axis == "self" else enclosing(source.paths)
        if axis != "enclosing":
            reachable |= source.paths
        if paths := reachable & variable.paths:
            helper = self._new(axis, source, variable.names, paths, None)
            helper.is_helper, helper.stands_for = True, variable
            variable.preferred.append(helper)

    def _new(
        self, axis: Axis, source: Variable, names: frozenset[str], paths: set[PathNode], step: s.Step | None
    ) -> Variable:
        return Variable(axis, source, names, paths, step, self.frame)

    def _means_frame(self, name: s.Name, names: frozenset[str]) -> bool:
        if self._alias is not None and name.written.casefold() == self._alias.written.casefold():
            return True
        return _is_named(self.frame, name, names)

    def _namesake(self, name: s.Name, names: frozenset[str]) -> Variable | None:
        return next((each for each in reversed(self.bound) if _is_named(each, name, names)), None)

    def _check_unambiguous(self, step: s.Step, namesake: Variable, names: frozenset[str]) -> None:
        parent, frame = namesake.source, self.frame
        if (
            namesake.step is None
            or namesake.step.axis not in ("child", "descendant")
            or parent in (None, frame)
        ):
            return
        if any(path.parent in frame.paths for path in self._catalog.paths_named(names)):
            assert parent is not None
            name = step.name.written
            raise Mistake(
                f"{name} is ambiguous: write {parent.label}/{name} or {frame.label}/{name}", step.name
            )

    def _check_found(self, paths: Iterable[PathNode], step: s.Step, context: Variable) -> None:
        if not paths and not self._catalog.lenient:
            raise misplaced(step, context.paths, context.label, self._structure)


def _is_named(variable: Variable, name: s.Name, names: frozenset[str]) -> bool:
    if variable.is_attribute or variable.step is None or name.is_wildcard or variable.step.name.is_wildcard:
        return False
    return variable.step.name == name or bool(
        names and (names <= variable.names or variable.names <= names) and variable.names
    )


def _follows(variable: Variable, namesake: Variable | None) -> bool:
    """Whether a variable is the namesake, or a step written after it in a path."""
    while variable is not namesake and variable.step and variable.step.axis in ("child", "descendant"):
        assert variable.source is not None
        variable = variable.source
    return variable is namesake


def _equated_path(node: s.Node) -> s.Node | None:
    if isinstance(node, s.Comparison) and node.is_constant_equality:
        return node.subject if isinstance(node.subject, s.Path) else None
    return None
