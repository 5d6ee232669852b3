"""What was wrong with a file and how it was repaired, gathered into a few lines for the user."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from sgmlstore.errors import ReadError

Location: TypeAlias = tuple[str, int]  # a file and a line

# A fault with its subject and its remedy.
NUL = ("a character that no text may hold", "NUL", "replaced by U+FFFD")

_SUBJECTS_SHOWN = 8


@dataclass(slots=True)
class _Tally:
    location: str
    subjects: list[str]
    count: int = 0


class Repairs:
    """Keeps one line for each kind of fault, with the place of the first. When strict, a fault is an error.

    `locate` tells where the reader is, for faults that are added without a place.
    """

    def __init__(self, strict: bool, locate: Callable[[], Location] = lambda: ("", 0)) -> None:
        self.count = 0
        self._strict = strict
        self._locate = locate
        self._tallies: dict[tuple[str, str], _Tally] = {}
        self._remarks: dict[str, str] = {}

    def add(self, fault: str, subject: str, remedy: str, at: Location | None = None) -> None:
        subject = subject if len(subject) <= 200 else subject[:200] + "..."
        if self._strict:
            raise ReadError(f"{fault}: {subject}", *(at or self._locate()))
        self.count += 1
        if (fault, remedy) not in self._tallies:
            self._tallies[fault, remedy] = _Tally("{}:{}".format(*(at or self._locate())), [])
        tally = self._tallies[fault, remedy]
        tally.count += 1
        if len(tally.subjects) <= _SUBJECTS_SHOWN and subject not in tally.subjects:
            tally.subjects.append(subject if len(tally.subjects) < _SUBJECTS_SHOWN else "...")

    def add_unknown_entity(self, name: str, at: Location | None = None) -> None:
        self.add("an unknown entity", f"&{name};", "kept as text", at)

    def remark(self, message: str, location: str) -> None:
        """Reports, once, something that is not a fault of the file."""
        self._remarks.setdefault(message, f"{location}: {message}")

    def summary(self) -> list[str]:
        faults = [
            f"{tally.location}: {fault}, {remedy}: {', '.join(tally.subjects)}"
            + (f" ({tally.count:,} times)" if tally.count > 1 else "")
            for (fault, remedy), tally in self._tallies.items()
        ]
        return [*faults, *self._remarks.values()]
