"""The tree that tags make: each element's end, parent, path and position among its siblings."""

import numpy as np

from sgmlstore.errors import ReadError
from sgmlstore.readers.limits import MAX_DEPTH, TOO_DEEP
from sgmlstore.storage.shredding.columns import Array, Columns, Numbering, run_starts, stable_order
from sgmlstore.storage.shredding.pieces import Pieces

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
        keys = (parents << _SHIFT) | names
        distinct, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
        order = np.argsort(firsts)
        paths = np.empty(len(distinct), np.int64)
        paths[order] = [
            self.steps[key >> _SHIFT, key & OPEN, is_attribute] for key in distinct[order].tolist()
        ]
        for parent, _, _ in self.steps.keys_in_order[len(self.depths) :]:
            self.depths.append(1 if parent == NO_PATH else self.depths[parent] + 1)
        return paths[which]


class Nesting:
    """The elements that start in some pieces, after those held over from earlier ones, in document order.

    Held over are the open elements and, under each of those, the last child of each name. `starts` and
    `ends` are the places of the tags; `new` and `ended` are their elements' rows in `elements`.
    """

    def __init__(self, pieces: Pieces, names: Array, first_id: int, held: Columns, paths: Paths) -> None:
        self.pieces, self.first_id = pieces, first_id
        self.steps = pieces.depth_steps
        self.starts, self.ends = np.flatnonzero(self.steps > 0), np.flatnonzero(self.steps < 0)
        self.new = slice(held.size, None)
        # How many elements are open after each piece.
        self.depths = np.cumsum(self.steps, dtype=np.int64)
        if held.size:
            self.depths += np.count_nonzero(held["end"] == OPEN)
        if self.depths.max(initial=0) > MAX_DEPTH:
            raise ReadError(TOO_DEEP)
        size = len(self.starts)
        self.elements = elements = held.followed_by(
            Columns(
                id=self.starts + first_id,
                end=np.full(size, OPEN),
                depth=self.depths[self.starts],
                name=names,
                **{name: np.zeros(size, np.int64) for name in ("path", "nest", "position")},
                **{name: np.zeros(size, bool) for name in ("has_text", "has_children", "has_next")},
            )
        )
        self._by_depth = np.argsort(elements["depth"].astype(np.uint16), kind="stable")
        self._keys = (elements["depth"] << _SHIFT | elements["id"])[self._by_depth]

        # The parent of a top element is itself.
        self.parents = self._around(np.maximum(elements["depth"] - 1, 1), elements["id"])
        self.ended = self._around(self.depths[self.ends] + 1, self.ends + first_id)
        self.is_top = elements["depth"] == 1
        elements["end"][self.ended] = self.ends + first_id
        elements["has_children"][self.parents[~self.is_top]] = True
        # A first child is the element that starts next after its parent.
        elements.setdefault("is_first", np.zeros(elements.size, bool))[self.new] = (
            self.parents == np.arange(elements.size) - 1
        )[self.new]
        elements["up"] = elements["id"] - elements["id"][self.parents]
        if size:
            self._find_paths(paths)
            self._find_nests()
            self._find_positions()

    def owners(self, places: Array) -> Array:
        """The element whose own text each of these pieces is."""
        return self._around(self.depths[places], places + self.first_id)

    def counted_before(self, places: Array) -> Array:
        """For each place, and for the end, how many of these places come before it."""
        marks = np.zeros(self.pieces.size + 1, np.intp)
        marks[places + 1] = 1
        return np.cumsum(marks)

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
        order = stable_order(elements["name"])
        name, ids = elements["name"][order] << _SHIFT, elements["id"][order]
        reach = np.maximum.accumulate(name | elements["end"][order])
        is_outermost = np.concatenate(([True], (name | ids)[1:] > reach[:-1]))
        nest = np.empty_like(ids)
        nest[order] = ids - ids[is_outermost][np.cumsum(is_outermost) - 1]
        elements["nest"][self.new] = nest[self.new]

    def _find_positions(self) -> None:
        elements = self.elements
        # Siblings of one name have one path, and no other element at that path stands between them.
        order = stable_order(elements["path"])
        family = np.where(self.is_top, ~self.parents, self.parents) << _SHIFT | elements["name"]
        is_first = run_starts(family[order])
        elements["has_next"][order[:-1]] |= ~is_first[1:]
        # Counting goes on from the last held sibling, which knows its position, or else from 1.
        known = elements["position"][order]
        places = np.arange(len(order))
        base = np.maximum.accumulate(np.where(is_first | (known > 0), places, 0))
        elements["position"][order] = np.maximum(known[base], 1) + places - base
