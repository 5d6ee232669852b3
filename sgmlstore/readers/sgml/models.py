"""Content models. A position in one is the tuple of the particles that are still to come."""

from functools import cached_property
from typing import TypeAlias

PCDATA = "#PCDATA"


class Particle:
    """An element name, or a group whose members are joined by `,`, `|` or `&`."""

    def __init__(
        self, name: str = "", connector: str = ",", members: "Position" = (), occurrence: str = ""
    ) -> None:
        self.name = name
        self.connector = connector
        self.members = members
        self.repeats = occurrence in ("*", "+") or name == PCDATA
        self.optional: bool = occurrence in ("*", "?") or name == PCDATA
        if not name:
            self.optional |= (any if connector == "|" else all)(member.optional for member in members)

    @cached_property
    def first(self) -> frozenset[str]:
        """The names with which it can begin."""
        if self.name:
            return frozenset((self.name,))
        if self.connector == ",":
            return next_names(self.members)
        names = frozenset(member.name for member in self.members if member.name)
        return names.union(*(member.first for member in self.members if not member.name))

    @cached_property
    def _again(self) -> "Position":
        if not self.repeats:
            return ()
        return (self if self.optional else Particle(self.name, self.connector, self.members, "*"),)

    def can_begin_with(self, name: str) -> bool:
        return name == self.name if self.name else name in self.first

    def after(self, name: str) -> "Position":
        """What is left of it once it has begun with this name, one of `first`."""
        if self.name:
            return self._again
        if self.connector == ",":
            return (advance(self.members, name) or ()) + self._again
        chosen = next(member for member in self.members if member.can_begin_with(name))
        others = tuple(each for each in self.members if each is not chosen) if self.connector == "&" else ()
        return chosen.after(name) + ((Particle("", "&", others),) if others else ()) + self._again


Position: TypeAlias = tuple[Particle, ...]


def advance(position: Position, name: str) -> Position | None:
    """The position after an element or #PCDATA, or None if it may not come next."""
    for index, particle in enumerate(position):
        if particle.can_begin_with(name):
            return particle.after(name) + position[index + 1 :]
        if not particle.optional:
            break
    return None


def next_names(position: Position) -> frozenset[str]:
    names: set[str] = set()
    for particle in position:
        names |= particle.first
        if not particle.optional:
            break
    return frozenset(names)


def required_name(position: Position) -> str | None:
    """The element that must come next, optional ones aside: the one whose start tag can be implied."""
    particle = next((each for each in position if not each.optional), None)
    if particle is None or particle.connector != ",":
        return None
    return particle.name or required_name(particle.members)
