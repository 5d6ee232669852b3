"""The tree that a stretch's tags make: each element's end, parent, path and place among its siblings."""

from operator import itemgetter

import numpy as np

from sgmlstore.storage.loading.columns import Array, Columns, Numbering, run_starts
from sgmlstore.storage.loading.stretch import Stretch

# Two numbers are packed into one sort key at this bit. No id of one source comes near it.
_SHIFT = 38
OPEN = (1 << _SHIFT) - 1  # the end of an element that has not ended yet
NO_PATH = -1


class Paths:
    """Names and paths, numbered as they first appear. A path is (parent, name, is_attribute)."""

    def __init__(self) -> None:
        self.names = Numbering()
        self.steps = Numbering()
        self.depths: list[int] = []

    def below(self, parents: Array, names: Array, *, is_attribute: bool) -> Array:
        """The path that each name makes under each parent path."""
        distinct, firsts, which = np.unique(
            (parents << _SHIFT) | names, return_index=True, return_inverse=True
        )
        order = np.argsort(firsts)
        paths = np.empty(len(distinct), np.int64)
        paths[order] = [
            self.steps[key >> _SHIFT, key & OPEN, is_attribute] for key in distinct[order].tolist()
        ]
        for parent, _, _ in self.steps.keys_in_order[len(self.depths) :]:
            self.depths.append(1 if parent == NO_PATH else self.depths[parent] + 1)
        return paths[which]


class Outline:
    """The elements that start in a stretch, after those held over from earlier ones, in document order.

    Held over are the open elements and, under each of those, the last child of each name.
    """

    def __init__(self, stretch: Stretch, first_id: int, held: Columns, paths: Paths) -> None:
        self.stretch, self.first_id = stretch, first_id
        self.start_events = stretch.events[stretch.starts].tolist()
        self.new = slice(held.size, None)
        depths = np.cumsum(stretch.depth_steps, dtype=np.int64)
        if held.size:
            depths += np.count_nonzero(held["end"] == OPEN)
        size = len(stretch.starts)
        self.elements = elements = held.followed_by(
            Columns(
                id=stretch.starts + first_id,
                end=np.full(size, OPEN),
                depth=depths[stretch.starts],
                name=paths.names.numbers(map(itemgetter(0), self.start_events)),
                **{name: np.zeros(size, np.int64) for name in ("path", "nest", "position")},
                **{name: np.zeros(size, bool) for name in ("has_text", "has_children", "has_next")},
            )
        )
        self._by_depth = np.argsort(elements["depth"].astype(np.uint16), kind="stable")
        self._keys = (elements["depth"] << _SHIFT | elements["id"])[self._by_depth]

        # These three are rows of `elements`. The parent of a top element is itself.
        self.parents = self._around(np.maximum(elements["depth"] - 1, 1), elements["id"])
        self.ended = self._around(depths[stretch.ends] + 1, stretch.ends + first_id)
        self.owners = self._around(depths[stretch.texts], stretch.texts + first_id)

        self.is_top = elements["depth"] == 1
        elements["end"][self.ended] = stretch.ends + first_id
        elements["has_text"][self.owners[~stretch.is_blank]] = True
        elements["has_children"][self.parents[~self.is_top]] = True
        elements["up"] = elements["id"] - elements["id"][self.parents]
        if size:
            self._find_paths(paths)
            self._find_nests()
            self._find_positions()

    def unfinished(self) -> Array:
        """Which elements are open, or may yet get a sibling of their name."""
        is_open = self.elements["end"] == OPEN
        unfinished: Array = is_open | (is_open[self.parents] & ~self.elements["has_next"])
        return unfinished

    def _around(self, depths: Array, ids: Array) -> Array:
        """The element at each depth that holds each id: the last one to start at that depth."""
        rows: Array = self._by_depth[np.searchsorted(self._keys, depths << _SHIFT | ids, "right") - 1]
        return rows

    def _find_paths(self, paths: Paths) -> None:
        path, depth = self.elements["path"], self.elements["depth"]
        new = self._by_depth[self._by_depth >= self.new.start]
        for level in np.split(new, np.flatnonzero(run_starts(depth[new]))[1:]):
            above = np.where(self.is_top[level], NO_PATH, path[self.parents[level]])
            path[level] = paths.below(above, self.elements["name"][level], is_attribute=False)

    def _find_nests(self) -> None:
        elements = self.elements
        order = np.argsort(elements["name"], kind="stable")
        name, ids = elements["name"][order] << _SHIFT, elements["id"][order]
        reach = np.maximum.accumulate(name | elements["end"][order])
        is_outermost = np.concatenate(([True], (name | ids)[1:] > reach[:-1]))
        nest = np.empty_like(ids)
        nest[order] = ids - ids[is_outermost][np.cumsum(is_outermost) - 1]
        elements["nest"][self.new] = nest[self.new]

    def _find_positions(self) -> None:
        elements = self.elements
        family = np.where(self.is_top, ~self.parents, self.parents) << _SHIFT | elements["name"]
        order = np.argsort(family, kind="stable")
        is_first = run_starts(family[order])
        elements["has_next"][order[:-1]] |= ~is_first[1:]
        # Counting goes on from the last held sibling, which knows its position, or else from 1.
        known = elements["position"][order]
        places = np.arange(len(order))
        base = np.maximum.accumulate(np.where(is_first | (known > 0), places, 0))
        elements["position"][order] = np.maximum(known[base], 1) + places - base
