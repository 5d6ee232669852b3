"""The CSS classes that say what an element is, and those that identify a site's template."""

import re
from collections.abc import Iterator

from sgmlstore.storage.elements.tree import Node

# Classes such as "odd" and "active" give an element's position or state, and not what it is.
_STATES = "odd|even|alt|alternate|first|last|active|selected|current|highlight(?:ed)?"
_MAY_HAVE_STATE = re.compile(f"{_STATES}|row")
_STATE = re.compile(
    rf"(?:(?:.*[-_])?(?:row|item|tr|li|is|child|post)[-_]?)?(?:{_STATES})"
    r"(?:[-_]?(?:row|item|child|color|\d))*|row[-_]?(?:\d+|color\d*)|.*[-_](?:odd|even)",
    re.IGNORECASE,
)
_MOST_LANDMARKS = 150


def classes(node: Node) -> tuple[str, ...]:
    if not (names := node.attributes.get("class")):
        return ()
    if not _MAY_HAVE_STATE.search(names.lower()):
        return tuple(names.split())
    return tuple(name for name in names.split() if not _STATE.fullmatch(name))


def landmarks(root: Node) -> Iterator[str]:
    """What identifies an HTML page's template, in document order: its classes, style sheets and scripts."""
    seen, stack = {""}, [root]
    while stack and len(seen) < _MOST_LANDMARKS:
        node = stack.pop()
        stack += node.children[::-1]
        if attributes := node.attributes:
            landmark = next((f"{node.name}.{name}" for name in classes(node)), "")
            if node.name == "script" or attributes.get("rel") == "stylesheet":
                address = attributes.get("src") or attributes.get("href", "")
                landmark = address.partition("?")[0].rpartition("/")[2]
            if landmark not in seen:
                seen.add(landmark)
                yield landmark
