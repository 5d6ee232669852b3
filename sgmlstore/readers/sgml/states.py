"""The states of the parser, which are made when a document first needs them, and cache their transitions."""

from typing import NamedTuple, TypeAlias

from sgmlstore.errors import ReadError
from sgmlstore.readers.markup import end_tag
from sgmlstore.readers.sgml.dtd import EMPTY_MAP, DeclaredContent, Dtd, ElementType
from sgmlstore.readers.sgml.models import PCDATA, Particle, Position, advance

MAX_EXCEPTIONS = 1_000
_CACHED_STATES = 20_000
_NAMES_PER_STATE = 50  # about as many names take the memory of one state
_END_TAG_FORMS = 10
_RAW = (DeclaredContent.CDATA, DeclaredContent.RCDATA)


class ElementScope(NamedTuple):
    """What holds for an open element from its start tag to its end tag."""

    name: str
    inclusions: frozenset[str] = frozenset()
    exclusions: frozenset[str] = frozenset()
    map: str = EMPTY_MAP
    is_included: bool = False
    is_null_ended: bool = False  # it began with <name/
    in_null_ended: bool = False  # it or an element around it did, so that / is an end tag
    has_plain_parent: bool = False


class State:
    """An open element at a position in its content model."""

    __slots__ = (
        "after_text", "can_end", "element", "end_tag", "end_tags", "is_mixed", "is_plain", "is_raw",
        "moves", "plain_moves", "position", "scope", "transitions",
    )  # fmt: skip

    def __init__(
        self, element: ElementType, scope: ElementScope, position: Position, end_tags: set[str]
    ) -> None:
        self.element = element
        self.scope = scope
        self.end_tag = end_tag(scope.name)
        self.position = position
        self.can_end = all(particle.optional for particle in position)
        self.is_mixed = element.content is not DeclaredContent.ELEMENTS
        self.is_raw = element.content in _RAW
        self.moves: dict[str, ChildStart | None] = {}

        # The rest is what the fast path needs. It works where only tags and references are delimiters.
        self.is_plain = (
            bool(scope.name) and scope.map == EMPTY_MAP and not (scope.in_null_ended or self.is_raw)
        )
        self.after_text: State | None = None
        self.plain_moves: dict[str, ChildStart] = {}
        self.transitions: dict[str, Transition] = {}  # by the tag as it is written
        self.end_tags = (
            end_tags if self.can_end and scope.has_plain_parent and not scope.is_included else set()
        )


class ChildStart(NamedTuple):
    """The start of a child."""

    after: State  # the parent, once it has this child
    child: State


# A tag's normalised markup, with `after` and `child` as in a ChildStart. An empty element has no child,
# and an end tag has neither. The fast path unpacks a plain tuple twice as fast as a named one.
Transition: TypeAlias = tuple[str, State | None, State | None]


class States:
    """Makes and caches the states for one DTD."""

    def __init__(self, dtd: Dtd, empty_end_tags: bool) -> None:
        self._dtd = dtd
        self._states: dict[tuple[ElementScope, Position], State] = {}
        self._end_tags: dict[str, set[str]] = {}
        self._empty_end_tags = {"/"} if empty_end_tags else set()
        self._cached = 0

    def top(self, name: str) -> State:
        """The state outside the document element, which has this name or, if it is empty, any."""
        element = ElementType("", DeclaredContent.ELEMENTS, (Particle(name),) if name else ())
        return State(element, ElementScope(""), element.model, set())

    def learn_end_tag(self, name: str, written: str) -> None:
        if len(forms := self._end_tags_of(name)) < _END_TAG_FORMS:
            forms.add(f"/{written}")

    def _end_tags_of(self, name: str) -> set[str]:
        """The ways of writing an element's end tag that have been met, without their angle brackets."""
        if name not in self._end_tags:
            self._count()
            self._end_tags[name] = {f"/{name}", *self._empty_end_tags}
        return self._end_tags[name]

    def move(self, state: State, name: str) -> ChildStart | None:
        """The start of an element here, or None if it is not allowed."""
        if name not in state.moves:
            self._count()
            move = state.moves[name] = self._find_move(state, name)
            if move and state.is_plain and move.child.is_plain and not move.child.scope.is_included:
                state.plain_moves[name] = move
        return state.moves[name]

    def forced_move(self, state: State, name: str) -> ChildStart:
        """The start of an element whether it is allowed or not."""
        return ChildStart(self._after(state, name) or state, self._child(state, name, is_included=False))

    def after_text(self, state: State) -> State | None:
        if state.after_text is None and state.is_mixed:
            state.after_text = self._after(state, PCDATA)
        return state.after_text

    def with_scope(self, state: State, scope: ElementScope) -> State:
        return self._state(state.element, scope, state.position)

    def _find_move(self, state: State, name: str) -> ChildStart | None:
        if name in state.scope.exclusions:
            return None
        if after := self._after(state, name):
            return ChildStart(after, self._child(state, name, is_included=False))
        if name in state.scope.inclusions:
            return ChildStart(state, self._child(state, name, is_included=True))
        # If part of the DTD is missing, an undeclared element is allowed anywhere.
        is_unknown = self._dtd.missing and name not in self._dtd.elements
        if is_unknown and (state.element.declared or self._after(state, PCDATA)):
            return self.forced_move(state, name)
        return None

    def _after(self, state: State, name: str) -> State | None:
        if state.element.content is DeclaredContent.ANY or state.is_raw:
            return state
        position = advance(state.position, name)
        return None if position is None else self._state(state.element, state.scope, position)

    def _child(self, parent: State, name: str, is_included: bool) -> State:
        element, outer = self._dtd.element(name), parent.scope
        scope = ElementScope(
            name,
            self._union(outer.inclusions, element.inclusions),
            self._union(outer.exclusions, element.exclusions),
            self._dtd.used_maps.get(name, outer.map),
            is_included,
            in_null_ended=outer.in_null_ended,
            has_plain_parent=parent.is_plain,
        )
        return self._state(element, scope, element.model)

    def _union(self, outer: frozenset[str], own: frozenset[str]) -> frozenset[str]:
        if own <= outer:
            return outer
        names = outer | own
        if len(names) > MAX_EXCEPTIONS:
            raise ReadError(f"more than {MAX_EXCEPTIONS:,} inclusions or exclusions are in force")
        self._count(len(names) // _NAMES_PER_STATE)
        return names

    def _state(self, element: ElementType, scope: ElementScope, position: Position) -> State:
        state = self._states.get((scope, position))
        if state is None or not scope.name:
            self._count(1 + len(position) // _NAMES_PER_STATE)
            state = self._states[scope, position] = State(
                element, scope, position, self._end_tags_of(scope.name)
            )
        return state

    def _count(self, states: int = 1) -> None:
        """Forget everything now and then, so that no document can fill the memory with states."""
        self._cached += states
        if self._cached > _CACHED_STATES:
            for state in self._states.values():
                state.moves.clear()
                state.plain_moves.clear()
                state.transitions.clear()
                state.after_text = None
            self._states.clear()
            self._end_tags.clear()
            self._cached = 0
