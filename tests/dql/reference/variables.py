"""Which steps of a query mean the same element. Each distinct one is a variable, bound anew for each row."""

from copy import copy
from dataclasses import dataclass

from tests.dql.reference import refusals
from tests.dql.reference.syntax import ANY, EitherName, Name, Step

_LEAVING_AXES = ("root", "anywhere", "parent", "ancestor", "ref")


@dataclass(eq=False)
class Variable:
    """`way` says how its elements are found:

    from       it is the FROM element
    axis       along the step's axis, from `parent` if it has one
    climb      from the lowest common element; `other` is its namesake, if a column has one
    own        it is FROM's name with a filter, in a column; `other` as above
    same       the element of `other`, if it passes the step's filters and `parent` is present
    """

    way: str
    step: Step
    parent: "Variable | None" = None
    other: "Variable | None" = None
    earlier_columns: tuple = ()  # of ResolvedPath
    bound: tuple = ()  # the FROM element's variable, then those of the earlier columns
    clause: str = "column"  # or "aggregate", or "condition"

    @property
    def outside(self):
        """Whether its element may lie outside the FROM element. No climb starts from such a one."""
        before = self.parent or (self.other if self.way == "same" else None)
        return self.step.axis in _LEAVING_AXES or (before is not None and before.outside)

    def follows(self, variable):
        return self is variable or (
            self.step.axis in ("child", "descendant") and self.parent.follows(variable)
        )


@dataclass(frozen=True)
class ResolvedPath:
    """A path with a variable for each step."""

    variables: tuple
    attribute: Name | None
    source: "ResolvedPath | None"

    @property
    def all_variables(self):
        return (*self.source.all_variables, *self.variables) if self.source else self.variables

    @property
    def parents(self):
        """The variables whose steps have a child, a descendant or an attribute written after them."""
        own = self.variables if self.attribute else self.variables[:-1]
        return (*self.source.parents, *own) if self.source else own


class Scope:
    """The variables of the columns, or those of one condition, for one kind of document."""

    def __init__(self, structure, origin, alias=None):
        self.structure, self.alias = structure, alias
        self.origin = Variable("from", Step("first", origin))
        self.clause = "column"
        self.column_paths = []
        self.columns = []  # the variables that the columns bind, left to right
        self.column_variables = {}  # by the variable before, and the step
        self.condition_variables = {}

    def with_more_columns(self, clause="column"):
        scope = copy(self)
        scope.clause, scope.column_variables = clause, dict(self.column_variables)
        scope.columns, scope.column_paths = list(self.columns), list(self.column_paths)
        return scope

    def for_condition(self):
        scope = copy(self)
        scope.clause, scope.condition_variables = "condition", {}
        return scope

    @property
    def in_condition(self):
        return self.clause == "condition"

    def resolve(self, path):
        resolved = self._resolve(path)
        if not self.in_condition:
            self.column_paths.append(resolved)
        return resolved

    def _resolve(self, path):
        source = path.source and self._resolve(path.source)
        variables, last = [], source and source.variables[-1]
        for step in path.steps:
            last = self._variable(last, step)
            variables.append(last)
        if not self.in_condition:
            self.columns += [each for each in variables if each not in (self.origin, *self.columns)]
        return ResolvedPath(tuple(variables) or (self.origin,), path.attribute, source)

    def meaning(self, name):
        """Equal for two ways to write one name, such as with its prefix and without."""
        name = self.origin.step.name if name == self.alias else name
        if isinstance(name, EitherName):
            return frozenset(self.structure.stored_names(each) or each for each in name.names)
        return name if name == ANY else self.structure.stored_names(name) or name

    def _key(self, parent, step):
        return parent, step.axis, self.meaning(step.name), step.filters, step.attribute

    def _variable(self, parent, step):
        key = self._key(parent, step)
        known = self.condition_variables if self.in_condition else self.column_variables
        if key not in known:
            known[key] = self._first(step) if step.axis == "first" else self._later(parent, step)
        return known[key]

    def _new(self, way, step, parent=None, other=None):
        bound = (self.origin, *self.columns)
        return Variable(way, step, parent, other, tuple(self.column_paths), bound, self.clause)

    def _later(self, parent, step):
        if self.in_condition:
            under = parent.other if parent and parent.way == "same" else parent
            for written in (step, Step(step.axis, step.name, (), step.attribute)):
                if shared := self.column_variables.get(self._key(under, written)):
                    unchanged = written == step and under is parent
                    return shared if unchanged else self._new("same", step, parent, shared)
        return self._new("axis", step, parent)

    def _first(self, step):
        if alike := self.column_variables.get(self._key(None, step)):
            return alike
        if step.name == ANY:
            return self._new("axis", Step("descendant", ANY, step.filters), self.origin)
        meaning = self.meaning(step.name)
        namesakes = [each for each in self.columns if self.meaning(each.step.name) == meaning]
        namesake = namesakes[-1] if namesakes else None
        if meaning == self.meaning(self.origin.step.name):
            step = Step("first", self.origin.step.name, step.filters)
            if not step.filters:
                return self.origin
            if self.in_condition:
                return self._new("same", step, other=self.origin)
            return self._new("own", step, other=namesake)
        if namesake and not step.filters:
            refusals.check_later_step(self, namesake)
            refusals.check_dropped_filter(self, namesake)
            return namesake
        if namesake and self.in_condition and not namesake.step.filters:
            refusals.check_later_step(self, namesake)
            return self._new("same", step, other=namesake)
        if not namesake:
            refusals.check_header(self, step.name)
        return self._new("climb", step, other=namesake)
