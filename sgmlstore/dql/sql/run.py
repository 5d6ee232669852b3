"""One run of a query, and plans that are kept from run to run."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeAlias, TypeVar

from sgmlstore.dql.parameters import Arguments, Scalar, evaluate
from sgmlstore.dql.syntax import Node
from sgmlstore.storage.session import Session

T = TypeVar("T")


class Run:
    """The arguments and the snapshot that a query runs with."""

    __slots__ = ("arguments", "known", "session")

    def __init__(self, session: Session, arguments: Arguments) -> None:
        self.session, self.arguments = session, arguments
        # What has been worked out for this run, for all the parts of its plan to share.
        self.known: dict[Hashable, Any] = {}

    def value(self, constant: Node) -> Scalar:
        return evaluate(constant, self.arguments)

    def once(self, work: Callable[..., T], *given: Hashable) -> T:
        """`work(run, *given)`, done once in this run however often it is asked for."""
        key = (work, given)
        if key not in self.known:
            self.known[key] = work(self, *given)
        result: T = self.known[key]
        return result

    def once_for(self, predicate: Node, read: Callable[[Run], T]) -> T:
        """What a predicate asks for in this run, read once whichever plan or part of one needs it."""
        key = id(predicate)  # hashing a node walks all of it
        if key not in self.known:
            self.known[key] = read(self)
        result: T = self.known[key]
        return result


Question: TypeAlias = Callable[[Run], Any]


@dataclass(slots=True)
class _Fork:
    question: Question
    by_answer: dict[Hashable, Any] = field(default_factory=dict)


class Plans(Generic[T]):
    """The plans made so far for one query.

    Which plan is best, or right, depends on the arguments: is this one a number, is that word rare?
    Making a plan records the questions it asked. It is used again by any run that answers them alike.
    """

    def __init__(self) -> None:
        self._root: dict[Hashable, Any] = {}

    def find(self, run: Run) -> T | None:
        found: T | _Fork | None = self._root.get(None)
        while isinstance(found, _Fork):
            found = found.by_answer.get(found.question(run))
        return found

    def add(self, answers: Sequence[tuple[Question, Hashable]], plan: T) -> None:
        branches = self._root
        key: Hashable = None
        for question, answer in answers:
            branches, key = branches.setdefault(key, _Fork(question)).by_answer, answer
        branches[key] = plan
