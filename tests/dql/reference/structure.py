"""The facts that the structure table holds about one kind of document."""

from collections import Counter, defaultdict
from functools import cache
from itertools import pairwise


class Structure:
    """Names given as strings are stored names. A `Name` is one that a query wrote."""

    def __init__(self, elements):
        self.elements = elements
        self.top_name = elements[0].name
        self.path_counts = Counter(node.name_path for node in elements)
        self.names = {path[-1] for path in self.path_counts}
        self._held = defaultdict(set)
        for path in self.path_counts:
            for outer in path[:-1]:
                self._held[outer].add(path[-1])
        children = [node for node in elements if node.parent]
        self._with_text = {(node.parent.name, node.name) for node in children if node.has_own_text}
        times = Counter((node.parent, node.name) for node in children)
        self._repeating = {(parent.name, name) for (parent, name), count in times.items() if count > 1}
        self.field_routes = cache(self._field_routes)

    def stored_names(self, name):
        return frozenset(filter(name.matches, self.names))

    def holds_directly(self, outer, inner, record):
        """Whether some `outer` has a descendant `inner` with no element named `record` between them."""
        return any(
            path[-1] == inner and path[start] == outer and record not in path[start:-1]
            for path in self.path_counts
            for start in range(len(path) - 1)
        )

    def can_hold(self, outer, name):
        return any(map(name.matches, self._held[outer]))

    def repeats(self, parent, child):
        return (parent, child) in self._repeating

    def never_repeats(self, path):
        return not any(self.repeats(*pair) for pair in pairwise(path))

    def is_label(self, parent, child):
        return (parent, child) in self._with_text and not self.repeats(parent, child)

    def stands_for_parent(self, path, axis):
        """Whether an element at this path, found along this axis, stands for its parent."""
        return self.is_label(*path[-2:]) or (axis == "child" and path[-2:] in self._with_text)

    def meeting_length(self, path, axis, name, top_length):
        """How much of `path` leads to the lowest element on it that is or can hold `name`."""
        length = len(path)
        if length > top_length and self.stands_for_parent(path, axis):
            length -= 1
        while length > top_length and not (
            name.matches(path[length - 1]) or self.can_hold(path[length - 1], name)
        ):
            length -= 1
        return length

    def routes_from(self, name):
        """Each run of names that starts at an element of this name and ends at one of its descendants."""
        return {
            path[start:]
            for path in self.path_counts
            for start in range(len(path) - 1)
            if name.matches(path[start])
        }

    def _is_running_text(self, name):
        parents = [node.parent for node in self.elements if node.name == name]
        repeated = sum(count - 1 for parent, count in Counter(parents).items() if parent)
        return 4 * repeated > len(parents)

    def _field_routes(self, owner, name):
        """The shortest routes by which `name` is a field of `owner`. Each begins with `owner`."""
        counts = Counter()
        for path, count in self.path_counts.items():
            for start in range(len(path)):
                if path[start] == owner:
                    counts[path[start:]] += count
        routes = [
            route
            for route, count in counts.items()
            if name.matches(route[-1])
            and route[-2:] in self._with_text
            and self.never_repeats(route)
            and 2 * count > counts[owner,]
            and (len(route) == 2 or not self._is_running_text(route[-1]))
        ]
        return {route for route in routes if len(route) == min(map(len, routes))}
