"""Which steps of a query mean the same element. Each distinct one is a slot, to be filled for each row."""

from copy import copy
from dataclasses import dataclass

from tests.dql.reference.syntax import ANY, Name, Refused, Step


@dataclass(eq=False)
class Slot:
    """`way` says how its elements are found:

    from       it is the FROM element
    axis       along the step's axis, from `parent` if it has one
    climb      from the lowest common element; `other` is its namesake, if a column has one
    own        likewise, but it is FROM's name with a filter, in a column
    same       the element of `other`, if it passes the step's filters and `parent` is present
    """

    way: str
    step: Step
    parent: "Slot | None" = None
    other: "Slot | None" = None
    bound: tuple = ()  # the column slots before it
    in_condition: bool = False

    @property
    def outside(self):
        """Whether its path starts at the top of the document."""
        before = self.parent or (self.other if self.way == "same" else None)
        return self.step.axis in ("root", "anywhere") or (before is not None and before.outside)

    def follows(self, slot):
        return self is slot or (self.step.axis in ("child", "descendant") and self.parent.follows(slot))


@dataclass(frozen=True)
class Route:
    """A path with a slot for each step."""

    slots: tuple
    attribute: Name | None
    source: "Route | None"

    @property
    def all_slots(self):
        return (*self.source.all_slots, *self.slots) if self.source else self.slots


class Scope:
    """The slots of the columns, or those of one condition that looks from the columns."""

    def __init__(self, collection, origin, alias=None):
        self.collection, self.alias = collection, alias
        self.origin = Slot("from", Step("first", origin))
        self.columns = []  # the slots that the columns bind, left to right
        self.column_slots = {}  # by the slot before, and the step
        self.condition_slots = None

    def with_more_columns(self):
        scope = copy(self)
        scope.columns, scope.column_slots = list(self.columns), dict(self.column_slots)
        return scope

    def for_condition(self):
        scope = copy(self)
        scope.condition_slots = {}
        return scope

    @property
    def in_condition(self):
        return self.condition_slots is not None

    def route(self, path):
        source = path.source and self.route(path.source)
        slots, last = [], source and source.slots[-1]
        for step in path.steps:
            last = self._slot(last, step)
            slots.append(last)
        if not self.in_condition:
            self.columns += [slot for slot in slots if slot is not self.origin and slot not in self.columns]
        return Route(tuple(slots) or (self.origin,), path.attribute, source)

    def _meaning(self, name):
        """Equal for two ways to write one name, such as with its prefix and without."""
        name = self.origin.step.name if name == self.alias else name
        return name if name == ANY else self.collection.stored_names(name) or name

    def _key(self, parent, step):
        return parent, step.axis, self._meaning(step.name), step.filters

    def _slot(self, parent, step):
        key = self._key(parent, step)
        known = self.condition_slots if self.in_condition else self.column_slots
        if key not in known:
            known[key] = self._first(step) if step.axis == "first" else self._later(parent, step)
        return known[key]

    def _new(self, way, step, parent=None, other=None):
        return Slot(way, step, parent, other, (self.origin, *self.columns), self.in_condition)

    def _later(self, parent, step):
        if self.in_condition:
            under = parent.other if parent and parent.way == "same" else parent
            for written in (step, Step(step.axis, step.name)):
                if shared := self.column_slots.get(self._key(under, written)):
                    unchanged = written == step and under is parent
                    return shared if unchanged else self._new("same", step, parent, shared)
        return self._new("axis", step, parent)

    def _first(self, step):
        if alike := self.column_slots.get(self._key(None, step)):
            return alike
        if step.name == ANY:
            return self._new("axis", Step("descendant", ANY, step.filters), self.origin)
        meaning = self._meaning(step.name)
        namesake = next(
            (slot for slot in self.columns[::-1] if self._meaning(slot.step.name) == meaning), None
        )
        if meaning == self._meaning(self.origin.step.name):
            step = Step("first", self.origin.step.name, step.filters)
            if not step.filters:
                return self.origin
            if self.in_condition:
                return self._new("same", step, other=self.origin)
            return self._new("own", step, other=namesake)
        if namesake and not step.filters:
            return self._unambiguous(namesake)
        if namesake and self.in_condition and not namesake.step.filters:
            return self._new("same", step, other=self._unambiguous(namesake))
        return self._new("climb", step, other=namesake)

    def _unambiguous(self, slot):
        under_another = slot.step.axis in ("child", "descendant") and slot.parent is not self.origin
        if under_another and self.collection.has_child(self.origin.step.name, slot.step.name):
            raise Refused(f"{slot.step.name.text} is ambiguous")
        return slot
