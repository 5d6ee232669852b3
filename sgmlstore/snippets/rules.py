"""Path rules: where the title and the content stand in documents whose names fit a pattern."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache

from sgmlstore.errors import Error

_NAME = r"""[^\s/\[\]@='"*]+"""
_STEP = re.compile(
    rf"""(?P<axis>/{{0,2}})(?P<name>{_NAME}|\*)
    (?:\[\s*(?:(?P<position>[0-9]{{1,9}})
        |@(?P<attribute>{_NAME})(?:\s*=\s*(?P<quote>['"])(?P<value>(?:(?!(?P=quote)).)*)(?P=quote))?
    )\s*\])?""",
    re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Step:
    is_child: bool
    name: str
    position: int | None
    attribute: str | None
    value: str | None

    def fits(self, name: str, position: int) -> bool:
        """As in DQL, case is ignored, and a name without a prefix matches with any."""
        names = "*", name.lower(), name.rpartition(":")[2].lower()
        return self.name.lower() in names and self.position in (None, position)


@lru_cache(maxsize=1000)
def parse_path(path: str) -> tuple[Step, ...]:
    """The steps of a path such as `/html/body//div[@id='main']/p[2]`."""
    steps: list[Step] = []
    at = 0
    while at < len(path) or not steps:
        step = _STEP.match(path, at)
        if not step or (steps and not step["axis"]):
            raise Error(
                f"cannot read the path {path!r} at character {at + 1}; "
                "a path has names or *, joined by / or //, each with at most one of [2], [@a] and [@a='b']"
            )
        position = int(step["position"]) if step["position"] else None
        steps.append(Step(step["axis"] == "/", step["name"], position, step["attribute"], step["value"]))
        at = step.end()
    return tuple(steps)


@dataclass(frozen=True, slots=True)
class PathRule:
    """A path that finds nothing in a document leaves the default in force there."""

    pattern: str
    title: str | None = None
    content: tuple[str, ...] = ()
    stop: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        paths = (*self.content, *self.stop, *([] if self.title is None else [self.title]))
        for given in self.pattern, *paths:
            if not isinstance(given, str):
                raise Error(f"a rule's pattern and paths must be strings, not {type(given).__name__}")
        for path in paths:
            parse_path(path)


def rule_for(rules: Iterable[PathRule], document: str) -> PathRule:
    """The rule with the longest pattern that fits the document's name, or the last part of its name."""
    names = document, document.rpartition("/")[2]
    fitting = [rule for rule in rules if any(fnmatchcase(name, rule.pattern) for name in names)]
    return max(fitting, key=lambda rule: len(rule.pattern), default=_DEFAULT)


_DEFAULT = PathRule("*")
