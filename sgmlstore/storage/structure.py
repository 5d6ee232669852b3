"""The structure table in memory: the tree of paths, and the facts that DQL draws from it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from sqlalchemy import Select, select

from sgmlstore.storage.constants import COUNTS
from sgmlstore.storage.tables import Tables

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session, SessionSource


@dataclass(slots=True, eq=False, repr=False)
class PathNode:
    """One distinct path: all the elements, or attributes, that are reached by the same names."""

    id: int
    parent: PathNode | None
    name_id: int
    name: str
    depth: int
    count: int
    with_text: int
    repeated: int
    hidden: int
    long: int
    numbers: int
    non_numbers: int
    word_count: int
    caseless: int
    first: int
    children: list[PathNode] = field(default_factory=list)
    attributes: list[PathNode] = field(default_factory=list)

    @property
    def path(self) -> str:
        return "".join(f"/{node.name}" for node in reversed(list(self.upwards())))

    @property
    def is_always_there(self) -> bool:
        """Whether every element at the parent path has one."""
        return self.parent is not None and self.count - self.repeated == self.parent.count

    def upwards(self) -> Iterator[PathNode]:
        """This path, then the paths that enclose it."""
        node: PathNode | None = self
        while node is not None:
            yield node
            node = node.parent

    def __repr__(self) -> str:
        return f"<{self.path}: {self.count}>"


class Structure:
    """The paths of the documents stored now."""

    def __init__(self, rows: Iterable[tuple[Any, ...]]) -> None:
        self.roots: list[PathNode] = []
        self.nodes: dict[int, PathNode] = {}
        self.elements: dict[str, list[PathNode]] = {}
        self.attributes: dict[str, list[PathNode]] = {}
        for path_id, parent_id, is_attribute, *facts in rows:
            parent = self.nodes.get(parent_id)
            node = self.nodes[path_id] = PathNode(path_id, parent, *facts)
            (self.attributes if is_attribute else self.elements).setdefault(node.name, []).append(node)
            if parent is None:
                self.roots.append(node)
            else:
                (parent.attributes if is_attribute else parent.children).append(node)
        self._holders: dict[frozenset[str], frozenset[str]] = {}
        self._nesting: dict[str, float] = {}

    def holders(self, names: frozenset[str]) -> frozenset[str]:
        """The names that can hold one of these: some stored element of theirs has such a descendant."""
        if names not in self._holders:
            above = enclosing(node for name in names for node in self.elements[name])
            self._holders[names] = frozenset(node.name for node in above)
        return self._holders[names]

    @cached_property
    def names_by_folded(self) -> dict[str, list[str]]:
        """The stored names by their case-folded forms, with their prefixes and without."""
        found: dict[str, list[str]] = {}
        for name in {*self.elements, *self.attributes}:
            whole = name.casefold()
            # A namespace declaration is not an attribute named after its prefix.
            local = whole if whole.startswith("xmlns:") else whole.rpartition(":")[2]
            for key in {whole, local}:
                found.setdefault(key, []).append(name)
        return found

    def nesting(self, name: str) -> float:
        """How many elements of a name lie within an outermost one, on average, where that is the most."""
        if name not in self._nesting:
            inner: Counter[PathNode] = Counter()
            for node in self.elements[name]:
                if (outermost := [above for above in node.upwards() if above.name == name][-1]) is not node:
                    inner[outermost] += node.count
            self._nesting[name] = max((count / node.count for node, count in inner.items()), default=0)
        return self._nesting[name]


def enclosing(nodes: Iterable[PathNode]) -> set[PathNode]:
    """Every path that lies strictly above one of these."""
    found: set[PathNode] = set()
    for node in nodes:
        above = node.parent
        while above is not None and above not in found:
            found.add(above)
            above = above.parent
    return found


def _all_paths(tables: Tables) -> Select[Any]:
    path, name = tables.structure.c, tables.name.c
    counts = (path[count] for count in COUNTS)
    return (
        select(path.id, path.parent, path.is_attribute, path.name, name.name, path.depth, *counts)
        .join_from(tables.structure, tables.name, name.id == path.name)
        # A path without elements is one that a load has announced and not yet committed.
        .where(path["count"] > 0)
        .order_by(path.id)
    )


def read_structure(session: Session) -> Structure:
    """The structure with its present counts."""
    return Structure(session.fetch(session.database.statement(_all_paths)))


_latest: WeakKeyDictionary[SessionSource, tuple[int, Structure]] = WeakKeyDictionary()


def structure_of(session: Session) -> Structure:
    """The structure, read again only when its shape changes.

    So counts may be old, but not whether they are zero, nor whether a path is always there.
    """
    shape, structure = _latest.get(session.database, (None, None))
    if structure is None or shape != session.shape:
        structure = read_structure(session)
        _latest[session.database] = session.shape, structure
    return structure
