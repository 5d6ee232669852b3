"""The open elements: implies the tags that were left out, and repairs as OpenSP does."""

from collections.abc import Callable
from itertools import pairwise
from typing import TypeVar

from sgmlstore.errors import ReadError
from sgmlstore.readers import limits
from sgmlstore.readers.markup import OMITTED_END
from sgmlstore.readers.repairs import Repairs
from sgmlstore.readers.sgml.dtd import DeclaredContent, Dtd, missing_dtd
from sgmlstore.readers.sgml.models import next_names, required_name
from sgmlstore.readers.sgml.output import MarkupOutput
from sgmlstore.readers.sgml.states import ChildStart, State, States
from sgmlstore.readers.sgml.tags import StartTag, TagReader

Found = TypeVar("Found")

_MOST_IMPLIED_STARTS = 30
# Each fault costs a search of the open elements. All searches get a fixed number of steps, plus some each.
_FREE_STEPS, _STEPS_PER_SEARCH = 1_000_000, 50


class Tree:
    """`state` is that of the innermost open element, and `outer` has those of the elements around it."""

    def __init__(self, dtd: Dtd, tags: TagReader, repairs: Repairs, output: MarkupOutput) -> None:
        self.states = States(dtd, dtd.syntax.empty_tags)
        self.state = self.states.top(dtd.name)
        self.outer: list[State] = []  # where each open element's parent will be once that has ended
        self.is_complete = False
        self.takes_stray_text = False  # text has begun where none is allowed
        self.last_ended = dtd.name
        self._dtd = dtd
        self._tags = tags
        self._repairs = repairs
        self._output = output
        self._ended_by_guess: set[str] = set()
        self._steps_left = _FREE_STEPS

    def next_document(self) -> None:
        self.state, self.is_complete = self.states.top(self._dtd.name), False

    def start(self, tag: StartTag, is_null_ended: bool = False) -> None:
        name = tag.name
        move = self.states.move(self.state, name)
        move = move or self._imply(lambda state: self.states.move(state, name)) or self._misplace(name)
        self._open(move, tag, is_null_ended)

    def accept_text(self) -> bool:
        """Make ready for character data. False if it stands outside the document element."""
        after = self.states.after_text(self.state)
        if after is None and not self.takes_stray_text:
            after = self._imply(self.states.after_text)
            if after is None and self.outer:
                self._repairs.add("text where none is allowed", f"in {self.state.scope.name}", "kept")
                self.takes_stray_text = True
        self.state = after or self.state
        return bool(self.outer)

    def end(self, name: str) -> None:
        ends = self._count_up_to(lambda state: state.scope.name == name)
        if ends:
            self._end_elements(ends)
        elif name in self._ended_by_guess or (self._dtd.missing and name not in self._dtd.elements):
            raise missing_dtd(self._dtd.missing, f"</{name}> has no open element")
        else:
            self._repairs.add("an end tag of no open element", f"</{name}>", "ignored")

    def end_innermost(self) -> None:
        if self.outer:
            self._end_elements(1)
        else:
            self._repairs.add("an end tag of no open element", "</>", "ignored")

    def end_null(self) -> None:
        self._end_elements(self._count_up_to(lambda state: state.scope.is_null_ended))

    def end_all(self) -> None:
        if self.outer and self._dtd.missing and self.state.element.omit_end:
            self._repairs.add("the input ends inside an element", self.state.scope.name, "closed there")
        while self.outer:
            self._imply_end()

    def use_map(self, name: str) -> None:
        self.state = self.states.with_scope(self.state, self.state.scope._replace(map=name))

    def _open(self, move: ChildStart, tag: StartTag, is_null_ended: bool = False) -> None:
        if len(self.outer) >= limits.MAX_DEPTH:
            raise ReadError(limits.TOO_DEEP)
        self._output.start(tag.markup, move.child.scope.is_included)
        self.outer.append(move.after)
        self.state, self.takes_stray_text = move.child, False
        if tag.is_empty:
            self._close(is_empty=True)
        elif is_null_ended:
            scope = move.child.scope._replace(is_null_ended=True, in_null_ended=True)
            self.state = self.states.with_scope(move.child, scope)

    def _close(self, is_empty: bool = False) -> None:
        scope = self.state.scope
        if not (self.state.can_end or is_empty):
            self._repairs.add("an element that lacks required content", scope.name, "kept")
        self._output.end(OMITTED_END if is_empty else self.state.end_tag, scope.is_included)
        self.state, self.takes_stray_text = self.outer.pop(), False
        self.is_complete = not self.outer
        if not is_empty:
            self.last_ended = scope.name

    def _end_elements(self, count: int) -> None:
        for _ in range(count - 1):
            self._imply_end()
        self._close()

    def _imply_end(self) -> None:
        element = self.state.element
        if self._dtd.missing and not element.declared:
            if not element.omit_end:
                raise missing_dtd(self._dtd.missing, f"<{element.name}> has no end tag")
            self._ended_by_guess.add(element.name)
        elif not element.omit_end:
            self._repairs.add("an end tag is missing", f"</{element.name}>", "supplied")
        self._close()

    def _imply(self, attempt: Callable[[State], Found | None]) -> Found | None:
        """Implies end tags and required start tags until the attempt succeeds, or else none at all."""
        state, depth = self.state, len(self.outer)
        implied_parents: list[State] = []
        steps: list[ChildStart | None] = []  # None is an end tag
        starts = 0
        while starts <= _MOST_IMPLIED_STARTS:
            if state.can_end:
                if not state.element.omit_end or depth + len(implied_parents) <= 1:
                    break
                if not implied_parents:
                    depth -= 1
                state = implied_parents.pop() if implied_parents else self.outer[depth]
                steps.append(None)
            else:
                name = required_name(state.position)
                if name is None or not self._may_imply_start(name, state):
                    break
                move = self.states.forced_move(state, name)
                steps.append(move)
                starts += 1
                if move.child.element.content is DeclaredContent.EMPTY:
                    state = move.after
                else:
                    implied_parents.append(move.after)
                    state = move.child
            if found := attempt(state):
                self._take_steps(steps)
                return found
        self._spend_steps(len(steps))
        return None

    def _may_imply_start(self, name: str, state: State) -> bool:
        """A start tag that may not be omitted is supplied as a repair, but never the document element's."""
        element = self._dtd.element(name)
        return element.declared and (element.omit_start or bool(state.scope.name))

    def _take_steps(self, steps: list[ChildStart | None]) -> None:
        for previous, move in pairwise([None, *steps]):
            if move is None:
                if previous:
                    self._repairs.add("an empty element has no start tag", self.state.scope.name, "supplied")
                self._imply_end()
            else:
                name = move.child.scope.name
                if not move.child.element.omit_start:
                    self._repairs.add("a start tag is missing", f"<{name}>", "supplied")
                self._open(move, self._tags.implied(name))

    def _misplace(self, name: str) -> ChildStart:
        """Find room for an element that is not allowed here: inside the only child that could hold it."""
        root = self._dtd.element(self._dtd.name)
        if not self.outer and root.omit_start and root.content is not DeclaredContent.EMPTY:
            self._take_steps([self.states.forced_move(self.state, root.name)])
        state, depth = self.state, len(self.outer)
        is_declared = self._dtd.element(name).declared
        while is_declared and depth:
            holders = self._holders(state, name)
            if holders:
                self._take_steps([None] * (len(self.outer) - depth) + holders[: len(holders) == 1])
                if move := self.states.move(self.state, name):
                    return move
                break
            if not (state.can_end and state.element.omit_end):
                break
            depth -= 1
            state = self.outer[depth]
        if name in self._dtd.elements and (self.outer or self.state.position):
            where = f"{name} in {self.state.scope.name or 'the place of ' + self._dtd.name}"
            self._repairs.add("an element where the DTD does not allow it", where, "kept")
        return self.states.forced_move(self.state, name)

    def _holders(self, state: State, name: str) -> list[ChildStart | None]:
        if name in state.scope.exclusions:
            return []
        names = next_names(state.position) & self._dtd.elements.keys()
        self._steps_left -= len(names) // 10
        self._spend_steps(1, searches=0)
        holders = (each for each in names if self._could_hold(each, name))
        return [move for each in holders if (move := self.states.move(state, each))]

    def _could_hold(self, parent: str, name: str) -> bool:
        element = self._dtd.elements[parent]
        may_begin = name in element.inclusions or any(name in each.first for each in element.model)
        return may_begin and name not in element.exclusions

    def _count_up_to(self, wanted: Callable[[State], bool]) -> int:
        """How many open elements must end to close the innermost wanted one; 0 if none is wanted."""
        if self.outer and wanted(self.state):
            return 1
        for count, state in enumerate(reversed(self.outer), 2):
            if wanted(state):
                return count
        self._spend_steps(len(self.outer))
        return 0

    def _spend_steps(self, steps: int, searches: int = 1) -> None:
        self._steps_left += _STEPS_PER_SEARCH * searches - steps
        if self._steps_left < 0:
            raise ReadError("there are too many misplaced tags, too deeply nested, to repair")
