"""Rules that the page is working on.

They stay on the server because a rule names documents, and the store takes such a name for a path too.
"""

from secrets import token_urlsafe
from threading import Lock

from sgmlstore.errors import NotFound
from sgmlstore.extraction.api import Rule

_DRAFTS_KEPT = 200


class Drafts:
    def __init__(self) -> None:
        self._rules: dict[str, Rule] = {}  # the least recently used first
        self._lock = Lock()

    def add(self, rule: Rule) -> str:
        key = token_urlsafe(12)
        with self._lock:
            self._rules[key] = rule
            if len(self._rules) > _DRAFTS_KEPT:
                del self._rules[next(iter(self._rules))]
        return key

    def get(self, key: str) -> Rule:
        with self._lock:
            if key not in self._rules:
                raise NotFound("the server no longer has this rule; click another value, or open it again")
            rule = self._rules[key] = self._rules.pop(key)
        return rule
