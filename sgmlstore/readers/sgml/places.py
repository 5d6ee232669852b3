"""The states of the parser, made as a document first needs them, with their transitions remembered."""

from typing import NamedTuple

from sgmlstore.errors import ReadError
from sgmlstore.readers.markup import end_tag
from sgmlstore.readers.sgml.dtd import EMPTY_MAP, Content, Dtd, ElementType
from sgmlstore.readers.sgml.models import PCDATA, Particle, Position, advance

MAX_EXCEPTIONS = 1_000
_REMEMBERED = 20_000
_NAMES_PER_STATE = 50  # about as many names take the memory of one state
_SPELLINGS = 10
_RAW = (Content.CDATA, Content.RCDATA)


class Scope(NamedTuple):
    """What holds for an open element from its start tag to its end tag."""

    name: str
    inclusions: frozenset[str] = frozenset()
    exclusions: frozenset[str] = frozenset()
    map: str = EMPTY_MAP
    is_included: bool = False
    is_null_ended: bool = False  # it began with <name/
    in_null_ended: bool = False  # it or an element around it did, so that / is an end tag
    has_plain_parent: bool = False


class Place:
    """An open element at a position in its content model."""

    __slots__ = (
        "after_text", "can_end", "element", "end_tag", "end_tags", "is_mixed", "is_plain", "is_raw",
        "moves", "plain_moves", "position", "scope",
    )  # fmt: skip

    def __init__(self, element: ElementType, scope: Scope, position: Position, end_tags: set[str]) -> None:
        self.element = element
        self.scope = scope
        self.end_tag = end_tag(scope.name)
        self.position = position
        self.can_end = all(particle.optional for particle in position)
        self.is_mixed = element.content is not Content.ELEMENTS
        self.is_raw = element.content in _RAW
        self.moves: dict[str, Move | None] = {}

        # The rest is what the fast path needs. It works where only tags and references are delimiters.
        self.is_plain = (
            bool(scope.name) and scope.map == EMPTY_MAP and not (scope.in_null_ended or self.is_raw)
        )
        self.after_text: Place | None = None
        self.plain_moves: dict[str, tuple[Place, Place]] = {}
        self.end_tags = (
            end_tags if self.can_end and scope.has_plain_parent and not scope.is_included else set()
        )


class Move(NamedTuple):
    """The start of a child."""

    after: Place  # the parent, once it has this child
    child: Place


class Places:
    def __init__(self, dtd: Dtd, empty_end_tags: bool) -> None:
        self._dtd = dtd
        self._places: dict[tuple[Scope, Position], Place] = {}
        self._end_tags: dict[str, set[str]] = {}
        self._empty_end_tags = {"/"} if empty_end_tags else set()
        self._remembered = 0

    def top(self, name: str) -> Place:
        """The place outside the document element, which has this name or, if it is empty, any."""
        element = ElementType("", Content.ELEMENTS, (Particle(name),) if name else ())
        return Place(element, Scope(""), element.model, set())

    def learn_end_tag(self, name: str, written: str) -> None:
        if len(spellings := self._end_tags_of(name)) < _SPELLINGS:
            spellings.add(f"/{written}")

    def _end_tags_of(self, name: str) -> set[str]:
        """The spellings of an element's end tag that have been met, without their angle brackets."""
        if name not in self._end_tags:
            self._count()
            self._end_tags[name] = {f"/{name}", *self._empty_end_tags}
        return self._end_tags[name]

    def move(self, place: Place, name: str) -> Move | None:
        """The start of an element here, or None if it is not allowed."""
        if name not in place.moves:
            self._count()
            move = place.moves[name] = self._find_move(place, name)
            if move and place.is_plain and move.child.is_plain and not move.child.scope.is_included:
                place.plain_moves[name] = (move.after, move.child)
        return place.moves[name]

    def forced_move(self, place: Place, name: str) -> Move:
        """The start of an element whether it is allowed or not."""
        return Move(self._after(place, name) or place, self._child(place, name, is_included=False))

    def after_text(self, place: Place) -> Place | None:
        if place.after_text is None and place.is_mixed:
            place.after_text = self._after(place, PCDATA)
        return place.after_text

    def with_scope(self, place: Place, scope: Scope) -> Place:
        return self._place(place.element, scope, place.position)

    def _find_move(self, place: Place, name: str) -> Move | None:
        if name in place.scope.exclusions:
            return None
        if after := self._after(place, name):
            return Move(after, self._child(place, name, is_included=False))
        if name in place.scope.inclusions:
            return Move(place, self._child(place, name, is_included=True))
        # Where the DTD is not whole, nothing is known against an element that it does not declare.
        is_unknown = self._dtd.missing and name not in self._dtd.elements
        if is_unknown and (place.element.declared or self._after(place, PCDATA)):
            return self.forced_move(place, name)
        return None

    def _after(self, place: Place, name: str) -> Place | None:
        if place.element.content is Content.ANY or place.is_raw:
            return place
        position = advance(place.position, name)
        return None if position is None else self._place(place.element, place.scope, position)

    def _child(self, parent: Place, name: str, is_included: bool) -> Place:
        element, outer = self._dtd.element(name), parent.scope
        scope = Scope(
            name,
            self._union(outer.inclusions, element.inclusions),
            self._union(outer.exclusions, element.exclusions),
            self._dtd.used_maps.get(name, outer.map),
            is_included,
            in_null_ended=outer.in_null_ended,
            has_plain_parent=parent.is_plain,
        )
        return self._place(element, scope, element.model)

    def _union(self, outer: frozenset[str], own: frozenset[str]) -> frozenset[str]:
        if own <= outer:
            return outer
        names = outer | own
        if len(names) > MAX_EXCEPTIONS:
            raise ReadError(f"more than {MAX_EXCEPTIONS:,} inclusions or exclusions are in force")
        self._count(len(names) // _NAMES_PER_STATE)
        return names

    def _place(self, element: ElementType, scope: Scope, position: Position) -> Place:
        place = self._places.get((scope, position))
        if place is None or not scope.name:
            self._count(1 + len(position) // _NAMES_PER_STATE)
            place = self._places[scope, position] = Place(
                element, scope, position, self._end_tags_of(scope.name)
            )
        return place

    def _count(self, states: int = 1) -> None:
        """Forget everything now and then, so that no document can fill the memory with states."""
        self._remembered += states
        if self._remembered > _REMEMBERED:
            for place in self._places.values():
                place.moves.clear()
                place.plain_moves.clear()
                place.after_text = None
            self._places.clear()
            self._end_tags.clear()
            self._remembered = 0
