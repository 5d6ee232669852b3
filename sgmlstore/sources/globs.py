"""Matching stored names against a glob, as a shell would match the files."""

import os
import re
from fnmatch import fnmatchcase

_WILDCARD = re.compile(r"[*?[]")


def is_glob(text: str) -> bool:
    return _WILDCARD.search(text) is not None


def split_glob(pattern: str) -> tuple[str, str]:
    """The folder before the first wildcard, with its separator or empty, and the rest of the pattern."""
    pattern = pattern.replace(os.altsep or os.sep, os.sep) if "://" not in pattern else pattern
    fixed = _WILDCARD.split(pattern, maxsplit=1)[0]
    end = max(fixed.rfind(os.sep), fixed.rfind("/")) + 1
    return pattern[:end], pattern[end:]


def matches_glob(pattern: str, name: str) -> bool:
    """Whether a relative name, or a folder or archive that holds it, matches. `**` is any number of steps."""
    steps = _steps(name)
    positions = {0}  # the numbers of steps that the pattern so far can stand for
    for wanted in filter(None, _steps(pattern)):
        if wanted == "**":
            positions = set(range(min(positions), len(steps) + 1))
        else:
            positions = {at + 1 for at in positions if at < len(steps) and fnmatchcase(steps[at], wanted)}
        if not positions:
            return False
    return True


def _steps(path: str) -> list[str]:
    return path.replace(os.sep, "/").split("/")
