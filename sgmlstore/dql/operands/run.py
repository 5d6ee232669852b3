"""One run of a query, and the choice among the plans that earlier runs have made."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeAlias, TypeVar

from sgmlstore.dql.operands.parameters import Arguments, Scalar, as_number, as_text, evaluate
from sgmlstore.dql.syntax.nodes import Mistake, Node
from sgmlstore.storage.session import Session

T = TypeVar("T")
NO_LIMIT = 2**62


class Run:
    """The arguments and the snapshot that a query runs with."""

    __slots__ = ("_known", "arguments", "depends_on_matches", "session", "wants_elements")

    def __init__(self, session: Session, arguments: Arguments) -> None:
        self.session, self.arguments = session, arguments
        # Set once an SQL parameter holds the ids that a MATCH found. Such parameters are not cached,
        # because results never are.
        self.depends_on_matches = False
        self.wants_elements = True
        self._known: dict[Hashable, Any] = {}

    def prefer_text(self) -> None:
        """From now on, rows may have texts in place of Element objects."""
        self.wants_elements = False

    def value(self, constant: Node) -> Scalar:
        return evaluate(constant, self.arguments)

    def text(self, constant: Node) -> str:
        return as_text(self.value(constant)) or ""

    def count(self, constant: Node | None, default: int) -> int:
        """The value of a LIMIT, an OFFSET or a length."""
        value = None if constant is None else self.value(constant)
        if value is None:
            return default
        number = as_number(value)
        if number is None or number < 0 or number != int(number):
            raise Mistake(f"this must be a whole number, 0 or more, not {value!r}", constant)
        return min(int(number), NO_LIMIT)

    def once(self, work: Callable[..., T], *given: Hashable) -> T:
        """`work(run, *given)`, done once in this run however often it is asked for."""
        key = (work, given)
        if (found := self._known.get(key, key)) is key:
            found = self._known[key] = work(self, *given)
        return found  # type: ignore[no-any-return]


Question: TypeAlias = Callable[[Run], Any]


class Decisions:
    """Records what planning asked about the arguments, such as whether one is a number or a rare word."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.answers: list[tuple[Question, Hashable]] = []

    def __call__(self, question: Callable[[Run], T]) -> T:
        answer = question(self.run)
        self.answers.append((question, answer))
        return answer


@dataclass(slots=True)
class _Fork:
    question: Question
    by_answer: dict[Hashable, Any] = field(default_factory=dict)


class Plans(Generic[T]):
    """The plans made so far for one query. A plan serves any run that answers its questions alike."""

    def __init__(self) -> None:
        self._root: dict[Hashable, Any] = {}

    def get(self, run: Run, make: Callable[[Decisions], T]) -> T:
        found: T | _Fork | None = self._root.get(None)
        while isinstance(found, _Fork):
            found = found.by_answer.get(found.question(run))
        if found is None:
            decide = Decisions(run)
            found = make(decide)
            self._add(decide.answers, found)
        return found

    def _add(self, answers: Sequence[tuple[Question, Hashable]], plan: T) -> None:
        branches = self._root
        key: Hashable = None
        for question, answer in answers:
            branches, key = branches.setdefault(key, _Fork(question)).by_answer, answer
        branches[key] = plan
