"""Which steps of a query mean the same element."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Set
from contextlib import contextmanager
from copy import copy
from typing import TypeAlias

from sgmlstore.dql.resolve import ambiguities
from sgmlstore.dql.resolve.facts import Paths, children_among, parents_of, paths_under
from sgmlstore.dql.resolve.variables import Clause, NameIn, PathRef, Position, StoreSchema, Variable, Without
from sgmlstore.dql.syntax import nodes as s
from sgmlstore.dql.syntax.names import ID_ATTRIBUTES, check_metadata_key, matching, misplaced, unknown_element
from sgmlstore.dql.syntax.nodes import Mistake
from sgmlstore.storage.structure import enclosing

NOT_A_CONDITION = "this is a value, where a condition should stand"

# Steps that are written alike from the same element are one variable.
_Shared: TypeAlias = dict[Hashable, Variable]
Subquery: TypeAlias = Callable[[s.Node, StoreSchema], s.Node]


def bind_source(source: s.Source, schema: StoreSchema, subquery: Subquery) -> Binder:
    step, facts = source.step, schema.facts
    names = matching(step.name, facts.structure)
    paths = frozenset(path for path in facts.named(names) if step.axis != "top" or path.parent is None)
    for name in () if schema.missing_is_null else _options(step):
        if not (stored := matching(name, facts.structure)):
            raise unknown_element(name, facts.structure)
        if not any(path.name in stored for path in paths):
            raise misplaced("top", name, (), "", facts.structure)
    frame = Variable("from", step, names, paths, written=(source.alias or step.name).written)
    binder = Binder(schema, frame, subquery, source)
    frame.filters = binder.filters_of(frame, step.filters)
    return binder


def _options(step: s.Step) -> tuple[s.Name, ...]:
    return step.name.options if isinstance(step.name, s.Choice) else (step.name,)


class Binder:
    """Binds the paths of one FROM element: first the columns, from left to right, and then the conditions."""

    def __init__(
        self, schema: StoreSchema, frame: Variable, subquery: Subquery, source: s.Source | None = None
    ) -> None:
        self.schema, self.frame = schema, frame
        self.bound: list[Variable] = []
        # The first steps that are only a name, each with what it came to mean.
        self.bare_steps: list[tuple[s.Step, Variable]] = []
        self._facts, self._subquery, self._source = schema.facts, subquery, source
        self._rewriter = ambiguities.Rewriter(schema, frame, source)
        self._columns: _Shared = {}
        self._column_paths: list[PathRef] = []
        self._clause: Clause = "column"
        self._meanings: dict[s.Node, Hashable] = {}

    def fork(self, clause: Clause = "column") -> Binder:
        """A binder for further columns, which this one will know nothing of."""
        other = copy(self)
        other.bound, other._columns, other._column_paths = (
            [*self.bound],
            {**self._columns},
            [*self._column_paths],
        )
        other._clause = clause
        return other

    def column(self, node: s.Node) -> s.Node:
        """Resolve a value whose paths add rows. The arguments of LIST are left as they are."""
        return self._value(node, self._columns)

    def condition(self, node: s.Node) -> s.Node:
        return self.fork("condition")._condition(node, {})

    def check_negations(self, where: s.Node, aggregates: list[s.Node]) -> None:
        aggregated = (path.steps for call in aggregates for path in _outermost_paths(call))
        elements = ([step for step in steps if step.axis != "attribute"] for steps in aggregated)
        exempt = {self._meaning(steps[-1].name) for steps in elements if steps}
        resolved = self.fork("condition")
        resolved.bare_steps = []
        shared: _Shared = {}
        paths = {id(path): resolved._path(path, shared) for path in _outermost_paths(where)}
        uses = Counter(step for ref in paths.values() for step in ref.steps)
        for predicate, path in ambiguities.negations(where):
            own = [
                step for step in paths[id(path)].steps if step is not self.frame and step not in self.bound
            ]
            last = paths[id(path)].variable
            if (
                last in own
                and self._meaning(last.step.name) not in exempt
                and all(uses[step] == 1 for step in own)
            ):
                ambiguities.check_negation(self._rewriter, predicate, path, last)

    @property
    def _in_condition(self) -> bool:
        return self._clause == "condition"

    def _condition(self, node: s.Node, shared: _Shared) -> s.Node:
        if isinstance(node, s.Not):
            return s.changed(
                node, condition=self._condition(node.condition, {} if self._in_condition else shared)
            )
        if isinstance(node, s.And | s.Or):
            is_joined = isinstance(node, s.And) and self._in_condition
            times = Counter(map(_matched_path, node.parts) if is_joined else ())
            del times[None]
            parts = (
                self._condition(part, {} if times[_matched_path(part)] > 1 else shared) for part in node.parts
            )
            return s.changed(node, parts=tuple(parts))
        if isinstance(node, s.Path):
            # As a test, a lone * asks for any element inside.
            return s.IsNull(self._path(node, shared), negated=True, at=node.at)
        if isinstance(node, s.HasName):
            return NameIn(self._frame_ref(node), matching(node.name, self._facts.structure))
        if not isinstance(node, s.Condition):
            raise Mistake(NOT_A_CONDITION, node)
        with _suggesting_quotes(node):
            resolved = s.map_children(node, lambda child: self._value(child, shared))
        return self.with_subquery(resolved)

    def with_subquery(self, node: s.Node) -> s.Node:
        return (
            s.changed(node, query=self._subquery(node.query, self.schema))
            if isinstance(node, s.InQuery)
            else node
        )

    def _frame_ref(self, node: s.Node) -> PathRef:
        return PathRef(self.frame, (self.frame,), at=node.at)

    def _value(self, node: s.Node, shared: _Shared) -> s.Node:
        if isinstance(node, s.Path):
            return self._frame_ref(node) if node.bare_name == s.ANY_NAME else self._path(node, shared)
        if isinstance(node, s.Condition):
            return self._condition(node, shared)
        if isinstance(node, s.Case):
            last = len(node.parts) - 1
            parts = (
                self._value(part, shared) if place % 2 or place == last else self._condition(part, shared)
                for place, part in enumerate(node.parts)
            )
            return s.changed(node, parts=tuple(parts))
        if isinstance(node, s.Except):
            subject = self._value(node.subject, shared)
            assert isinstance(subject, PathRef)
            left_out = self._later_step(node.left_out, subject.variable)
            left_out.filters = self.filters_of(left_out, node.left_out.filters)
            return Without(subject, node.left_out, left_out, at=node.at)
        if isinstance(node, s.Call):
            if s.is_aggregate(node) and self._in_condition:
                raise Mistake(
                    "an aggregate cannot stand in WHERE or in a filter; use GROUP BY and HAVING", node
                )
            if node.function == "LIST":
                return node
            if node.function == "DATE" and (named := self._date_parts(node.arguments[0], shared)):
                whole = s.map_children(node, lambda child: self._value(child, shared))
                return s.Call("COALESCE", (self._value(s.date_of_parts(*named), shared), whole), at=node.at)
            if node.function == "META":
                if isinstance(key := node.arguments[0], s.Constant) and not self.schema.missing_is_null:
                    check_metadata_key(key, self.schema.metadata_keys())
                return s.changed(node, arguments=(PathRef(self.frame, at=node.at), *node.arguments))
            if node.function == "TEXT" and isinstance(node.arguments[0], s.Path) and self._in_condition:
                return self._value(node.arguments[0], shared)
        return s.map_children(node, lambda child: self._value(child, shared))

    def _date_parts(self, date: s.Node, shared: _Shared) -> list[s.Path]:
        """The paths to a date's children year, month and day.

        Their text alone may not tell day from month.
        """
        if not isinstance(date, s.Path) or date.bare_name == s.ANY_NAME:
            return []
        paths = self._path(date, shared, is_whole=False).variable.paths
        parts = [s.Name(part, False, part) for part in ("year", "month", "day")]
        named = (self._facts.named(matching(part, self._facts.structure)) for part in parts)
        found = [children_among(each, paths) for each in named]
        if not all(found) or any(path.repeated for each in found for path in each):
            return []
        return [s.changed(date, steps=(*date.steps, s.Step("child", part))) for part in parts]

    def _path(self, path: s.Path, shared: _Shared, is_whole: bool = True) -> PathRef:
        first = path.steps[0]
        steps = [self.frame] if first.axis in ("attribute", "parent") else []
        if first.start is not None:
            is_frame = first.start.bare_name == s.ANY_NAME
            steps = [self.frame] if is_frame else [*self._path(first.start, shared, is_whole=False).steps]
        for step in path.steps:
            variable = self._step(step, steps[-1] if steps else None, shared)
            variable.written = variable.written or self.schema.text[path.at[0] : step.at[1]]
            steps.append(variable)
            if step.axis == "bare" and self._source is not None:
                self.bare_steps.append((step, variable))
        resolved = PathRef(steps[-1], tuple(steps), at=path.at)
        if is_whole and not self._in_condition:
            self._column_paths.append(resolved)
        return resolved

    def _meaning(self, name: s.Name | s.Choice) -> Hashable:
        """Equal for two ways of writing one name, such as with its prefix and without."""
        alias = self._source and self._source.alias
        if alias and isinstance(name, s.Name) and name.written.casefold() == alias.written.casefold():
            return (
                "the FROM element"
                if self.frame.step.name.is_wildcard
                else self._meaning_of(self.frame.step.name)
            )
        return self._meaning_of(name)

    def _meaning_of(self, name: s.Name | s.Choice) -> Hashable:
        if isinstance(name, s.Choice):
            return frozenset(map(self._meaning_of, name.options))
        if name not in self._meanings:
            names: Set[str] = set() if name.is_wildcard else matching(name, self._facts.structure)
            if len(names) > 1:
                names = {
                    path.name for path in self._facts.in_kinds(self._facts.named(names), self.frame.paths)
                }
            self._meanings[name] = frozenset(names) or name
        return self._meanings[name]

    def _means_frame(self, name: s.Name | s.Choice) -> bool:
        own = self.frame.step.name
        return not name.is_wildcard and self._meaning(name) in ("the FROM element", self._meaning_of(own))

    def _key(self, source: Variable | None, step: s.Step, with_filters: bool = True) -> Hashable:
        if step.axis == "attribute":
            return source, matching(step.name, self._facts.structure, attributes=True) or step.name
        name = self._meaning(step.name) if step.axis == "bare" else self._meaning_of(step.name)
        return source, step.axis, name, step.filters if with_filters else (), step.checks

    def _step(self, step: s.Step, source: Variable | None, shared: _Shared) -> Variable:
        if step.axis == "bare" and not step.filters and self._means_frame(step.name):
            return self.frame
        key = self._key(source, step)
        if found := self._columns.get(key) or shared.get(key):
            return found
        if step.axis == "bare":
            variable = self._first_step(step)
            if variable in self.bound:
                return shared.setdefault(key, variable)
        else:
            of_a_column = self._column_step(step, source) if self._in_condition else None
            variable = of_a_column or self._later_step(step, source or self.frame)
        variable.filters = self.filters_of(variable, step.filters)
        variable.checks = self.filters_of(variable, step.checks)
        shared[key] = variable
        if not self._in_condition:
            self.bound.append(variable)
        return variable

    def filters_of(self, variable: Variable, filters: tuple[s.Node, ...]) -> list[s.Node]:
        return [
            Position(each, at=each.at)
            if s.is_constant(each)
            else Binder(self.schema, variable, self._subquery).condition(each)
            for each in filters
        ]

    def _column_step(self, step: s.Step, source: Variable | None) -> Variable | None:
        """A condition's step is a column's, though it or the step before it adds a filter."""
        under = source.source if source and source.axis == "self" and source not in self.bound else source
        found = self._columns.get(self._key(under, step)) or self._columns.get(self._key(under, step, False))
        if found is None or step.axis == "attribute":
            return None
        variable = self._same_as(found, step)
        variable.provided = None if under is source else source
        return variable

    def _same_as(self, other: Variable, step: s.Step) -> Variable:
        return Variable(
            "self", s.changed(step, name=other.step.name), other.names, other.paths, other, self.frame
        )

    def _later_step(self, step: s.Step, source: Variable) -> Variable:
        facts, context = self._facts, source
        names = matching(step.name, facts.structure, attributes=step.axis == "attribute")
        if step.axis == "parent":
            paths = parents_of(source.paths)
        elif step.axis == "ref":
            ids = facts.named(facts.structure.attributes.keys() & ID_ATTRIBUTES, attributes=True)
            paths = facts.in_kinds(parents_of(ids), source.paths)
        elif step.axis in ("child", "attribute"):
            paths = children_among(facts.named(names, step.axis == "attribute"), source.paths)
        elif step.axis in ("top", "anywhere"):
            paths = facts.in_kinds(facts.named(names), source.paths)
            paths = frozenset(path for path in paths if step.axis == "anywhere" or path.parent is None)
        elif step.axis == "ancestor":
            paths = frozenset(enclosing(source.paths).intersection(facts.named(names)))
        else:
            if step.axis != "descendant":
                context = self.frame
                if source is self.frame:
                    advice = "select from an element that holds both"
                    raise Mistake(f"{step.axis.upper()} looks within the FROM element; {advice}", step)
            paths = paths_under(facts.named(names), context.paths)
        self._check_found(paths, step, context)
        return Variable(step.axis, step, names, paths, source, self.frame)

    def _first_step(self, step: s.Step) -> Variable:
        frame, facts = self.frame, self._facts
        if step.name.is_wildcard:
            return self._later_step(s.changed(step, axis="descendant"), frame)
        meaning = self._meaning(step.name)
        elements = (each for each in reversed(self.bound) if each.axis != "attribute")
        namesake = next((each for each in elements if self._meaning_of(each.step.name) == meaning), None)
        if self._means_frame(step.name):
            if self._in_condition:
                return self._same_as(frame, step)
            paths = paths_under(facts.named(frame.names), frame.paths, or_self=True)
            variable = Variable("own", s.changed(step, name=frame.step.name), frame.names, paths, None, frame)
        elif namesake and (not step.filters or (self._in_condition and not namesake.step.filters)):
            ambiguities.check_later_step(self._rewriter, step, namesake)
            if self._in_condition and not step.filters:
                ambiguities.check_dropped_filter(self._rewriter, step, namesake)
            return self._same_as(namesake, step) if step.filters else namesake
        else:
            names = matching(step.name, facts.structure)
            paths = paths_under(facts.named(names), frame.paths, or_self=True)
            self._check_found(paths, step, frame)
            variable = Variable("bare", step, names, paths, None, frame)
        variable.clause, variable.namesake = self._clause, namesake
        variable.earlier, variable.columns = tuple(self.bound), tuple(self._column_paths)
        if self._in_condition and not namesake:
            ambiguities.check_header(self._rewriter, variable)
        return variable

    def _check_found(self, paths: Paths, step: s.Step, context: Variable) -> None:
        if self.schema.missing_is_null:
            return
        structure = self._facts.structure
        for name in _options(step):
            stored = matching(name, structure, attributes=step.axis == "attribute")
            if not any(path.name in stored for path in paths):
                raise misplaced(step.axis, name, context.paths, context.label, structure)


@contextmanager
def _suggesting_quotes(predicate: s.Node) -> Iterator[None]:
    """In `speaker = FAUST`, a name that is no element's was probably meant as text."""
    try:
        yield
    except Mistake as mistake:
        other = getattr(predicate, "other", None) or getattr(predicate, "pattern", None)
        name = other.bare_name if isinstance(other, s.Path) else None
        if name is None or name.at != mistake.at or name.exact:
            raise
        cause = mistake.cause.partition("; the top elements")[0]
        raise Mistake(
            f"{cause}{' Text' if cause.endswith('?') else '; text'} goes in single quotes: '{name.written}'",
            name,
        ) from None


def _outermost_paths(node: s.Node) -> Iterator[s.Path]:
    if isinstance(node, s.Path):
        yield node
    elif isinstance(node, s.Except):
        yield node.subject
    else:
        for child in s.children(node):
            yield from _outermost_paths(child)


def _matched_path(node: s.Node) -> s.Path | None:
    """The path that a predicate matches against constants.

    Several such on one path each look on their own.
    """
    is_match = (isinstance(node, s.Comparison) and node.operator == "=") or (
        isinstance(node, s.Search | s.InList | s.InQuery) and not node.negated
    )
    return ambiguities.tested_path(node) if is_match else None
