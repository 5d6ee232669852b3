"""`structure`."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import click

from sgmlstore.cli.options import format_option, with_store
from sgmlstore.cli.output import print_rows, say, write
from sgmlstore.errors import NotFound
from sgmlstore.terminal import one_line

if TYPE_CHECKING:
    from sgmlstore.storage.structure import PathNode, Structure
    from sgmlstore.store import Store


@dataclass(frozen=True, slots=True)
class _Branch:
    """One line of the tree. It sums up all the paths that have the same names below the tree's top."""

    nodes: list[PathNode]
    path: str
    depth: int
    lead: str  # the tree's lines in front of its name
    lead_below: str  # the part of them that continues in front of its children

    @property
    def count(self) -> int:
        return sum(node.count for node in self.nodes)

    @property
    def attributes(self) -> str:
        names = (attribute.name for node in self.nodes for attribute in node.attributes)
        return " ".join(f"@{name}" for name in dict.fromkeys(names))


@click.command()
@click.argument("name", required=False)
@click.option("-d", "--depth", metavar="N", type=click.IntRange(1), help="Show no more than N levels.")
@format_option
@with_store
def structure(store: Store, name: str | None, depth: int | None, format: str | None) -> None:
    """Show the tree of names, with counts and attributes.

    With NAME, show what those elements hold, wherever they stand. With --format, print a row for each path.
    """
    stored = store.structure()
    tops = stored.roots if name is None else _elements_named(stored, name)
    branches = _walk(tops, depth)
    if format is None:
        write(_line(branch) for branch in branches)
    else:
        rows = ((branch.path, branch.count, branch.attributes) for branch in branches)
        print_rows(format, ("path", "count", "attributes"), rows)
    parents: Counter[str] = Counter()
    for node in tops:
        if node.parent is not None:
            parents[node.parent.name] += node.count
    if parents:
        say(
            "Inside: " + ", ".join(f"{parent} ({count:,})" for parent, count in parents.most_common()),
            dim=True,
        )


def _elements_named(stored: Structure, name: str) -> list[PathNode]:
    from sgmlstore.dql.syntax.lexemes import name_of
    from sgmlstore.dql.syntax.names import matching, unknown_element

    names = matching(name_of(name), stored)
    if not names:
        raise NotFound(unknown_element(name_of(name), stored).cause)
    return [node for each in sorted(names) for node in stored.elements[each]]


def _by_name(nodes: Iterable[PathNode]) -> list[list[PathNode]]:
    groups = defaultdict(list)
    for node in nodes:
        groups[node.name].append(node)
    return list(groups.values())


def _walk(tops: list[PathNode], deepest: int | None) -> Iterator[_Branch]:
    """The branches in printing order. It does not recurse, as documents can pass Python's recursion limit."""
    waiting = [_Branch(nodes, nodes[0].name, 1, "", "") for nodes in reversed(_by_name(tops))]
    while waiting:
        branch = waiting.pop()
        yield branch
        if branch.depth == deepest:
            continue
        groups = _by_name(child for node in branch.nodes for child in node.children)
        for nodes in reversed(groups):
            own, below = ("└─ ", "   ") if nodes is groups[-1] else ("├─ ", "│  ")
            path = f"{branch.path}/{nodes[0].name}"
            waiting.append(
                _Branch(nodes, path, branch.depth + 1, branch.lead_below + own, branch.lead_below + below)
            )


def _line(branch: _Branch) -> str:
    return (
        one_line(f"{branch.lead}{branch.nodes[0].name} ({branch.count:,})  {branch.attributes}").rstrip()
        + "\n"
    )
