"""What was wrong with a document, gathered into a few lines."""

from collections.abc import Callable
from dataclasses import dataclass

from sgmlstore.errors import ReadError

# A fault with its subject and its remedy.
NUL = ("a character that no text may hold", "NUL", "replaced by U+FFFD")

_SUBJECTS_SHOWN = 8


@dataclass(slots=True)
class _Tally:
    place: str
    subjects: list[str]
    count: int = 0


class Repairs:
    """One line for each kind of fault, with the place of the first. When strict, the first is an error."""

    def __init__(self, strict: bool, locate: Callable[[], tuple[str, int]]) -> None:
        self.count = 0
        self._strict = strict
        self._locate = locate
        self._tallies: dict[tuple[str, str], _Tally] = {}

    def add(self, fault: str, subject: str, remedy: str) -> None:
        subject = subject if len(subject) <= 200 else subject[:200] + "..."
        if self._strict:
            raise ReadError(f"{fault}: {subject}", *self._locate())
        self.count += 1
        if (fault, remedy) not in self._tallies:
            self._tallies[fault, remedy] = _Tally("{}:{}".format(*self._locate()), [])
        tally = self._tallies[fault, remedy]
        tally.count += 1
        if len(tally.subjects) <= _SUBJECTS_SHOWN and subject not in tally.subjects:
            tally.subjects.append(subject if len(tally.subjects) < _SUBJECTS_SHOWN else "...")

    def summary(self) -> list[str]:
        return [
            f"{tally.place}: {fault}, {remedy}: {', '.join(tally.subjects)}"
            + (f" ({tally.count:,} times)" if tally.count > 1 else "")
            for (fault, remedy), tally in self._tallies.items()
        ]
