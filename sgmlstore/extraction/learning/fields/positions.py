"""Working out where a field's values stand in relation to their records, from their common ancestors."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile

from sgmlstore.extraction.learning.values.captures import Capture
from sgmlstore.extraction.pages.names import HEADINGS
from sgmlstore.extraction.pages.text import is_prose
from sgmlstore.extraction.pages.tree import between, common_ancestor, contains, up_to
from sgmlstore.extraction.rules.rule import RelativePosition, Side
from sgmlstore.storage.elements.tree import Node


@dataclass(frozen=True, kw_only=True)
class ExamplePosition(RelativePosition):
    tops: Sequence[Node] = ()  # of each example: its record's element, or the sibling that holds the value
    since: str = ""  # the name of the record's element, where values stand beside it


def position_of(records: Sequence[Node], capture: Capture) -> ExamplePosition:
    if records[0].parent is None:
        return ExamplePosition()  # the record is the whole page
    nodes, texts = [it.node for it in capture.targets], capture.texts
    pairs = list(zip(records, nodes, strict=True))
    if all(contains(record, node) for record, node in pairs):
        return ExamplePosition(tops=records)
    paths = [up_to(node, common_ancestor(node, record)) for record, node in pairs]
    reach = len(paths[0]) - 1
    if nodes[0].id < records[0].id:
        # In nested definition lists the heading is the outer term, and not the previous term of the same
        # list.
        branch, record = paths[0][-2:][0], records[0]
        outer = branch.name == record.name == "dt" and branch.parent is not record.parent
        return ExamplePosition(side="before", reach=reach, outer=outer)
    if all(len(path) > 1 and path[-1] is record.parent for path, record in zip(paths, records, strict=True)):
        branches = [path[-2] for path in paths]
        if side := _side_in_run(records, branches, texts):
            return ExamplePosition(side=side, tops=branches, since=records[0].name)
    return ExamplePosition(side="after", reach=reach)


def _side_in_run(records: Sequence[Node], branches: Sequence[Node], texts: Sequence[str]) -> Side | None:
    """The side of a value in a later sibling of its record. None if it follows the whole list instead."""
    name = records[0].name
    if name == branches[0].name or name in HEADINGS:
        return "beside"
    gaps = [[it.name for it in between(*pair)] for pair in zip(records, branches, strict=True)]
    if any(name in dropwhile(name.__eq__, gap) for gap in gaps):
        return None
    in_a_row = any(name in gap for gap in gaps)
    is_single = all(
        sum(it.name == each.name for it in each.parent.children) == 1 for each in branches if each.parent
    )
    if name == "dt":
        # Consecutive terms share a definition in prose, but not a short value such as an amount or a date.
        return "shared" if in_a_row or is_single or any(map(is_prose, texts)) else "beside"
    return None if is_single and in_a_row else "shared" if in_a_row or is_single else "beside"
