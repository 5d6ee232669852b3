"""Which elements of a page belong to which of its records."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

from sgmlstore.extraction.pages.names import HEADINGS
from sgmlstore.extraction.pages.page import PageTree
from sgmlstore.extraction.pages.tables import span
from sgmlstore.extraction.pages.tree import above, ancestry, by_id, contains, siblings
from sgmlstore.extraction.rules.rule import RelativePosition
from sgmlstore.storage.elements.tree import Node

# An element that may hold a record's value, with the record's element or the sibling that contains it.
Option = tuple[Node, Node | None]


def _ends_run(record: Node, sibling: Node) -> bool:
    """Whether a sibling ends a record's run, which is the following siblings that belong to the record.

    A heading's run ends with its section, and a term's at the next term.
    """
    if sibling.name in HEADINGS:
        return record.name in HEADINGS and sibling.name <= record.name
    return sibling.name == record.name == "dt"


class Layout:
    """A page with the elements that are its records, in document order."""

    def __init__(self, page: PageTree, records: list[Node]) -> None:
        self.page = page
        self.records = records

    @cached_property
    def _runs(self) -> dict[Node, Node]:
        """For each sibling in a record's run, that record."""
        records, runs = set(self.records), {}
        for record in self.records:
            for sibling in siblings(record, 1):
                if sibling in records or _ends_run(record, sibling):
                    break
                runs[sibling] = record
        return runs

    def options_by_record(
        self, nodes: Iterable[Node], where: RelativePosition, most: int
    ) -> dict[Node, list[Option]]:
        """For each record, the first `most` of these nodes that lie in that position from it, best first."""
        side = where.side
        if side in ("before", "after"):
            return self._nearest(nodes, where, most)
        runs = {} if side == "inside" else self._runs
        options: dict[Node, list[Option]] = {record: [] for record in self.records}
        for node, branch in _innermost(nodes, sorted([*self.records, *runs], key=by_id)):
            owner = branch if side == "inside" else runs.get(branch)
            if owner is not None and len(options[owner]) < most:
                options[owner].append((node, branch))
        if side == "inside" and self.records[:1] and self.records[0].name == "tr":
            _share_tall_cells(options)
        if side == "shared":
            for record in reversed(self.records):
                following = next(siblings(record, 1), None)
                if following in options:
                    options[record] = options[following]
        return options

    def _nearest(self, nodes: Iterable[Node], where: RelativePosition, most: int) -> dict[Node, list[Option]]:
        before, reach = where.side == "before", where.reach
        by_scope: dict[Node | None, list[Node]] = defaultdict(list)
        for node in nodes:
            by_scope[above(node, reach)].append(node)

        def nearest(record: Node) -> Iterator[Option]:
            for scope in ancestry(above(record, 1 + where.outer)):
                if found := by_scope.get(scope):
                    split = bisect_right(found, record.id - 1 if before else record.last_id, key=by_id)
                    for place in range(split - 1, -1, -1) if before else range(split, len(found)):
                        if before and self._is_outranked(found[place], reach, record):
                            break
                        yield found[place], None

        return {record: list(islice(nearest(record), most)) for record in self.records}

    def _is_outranked(self, node: Node, reach: int, record: Node) -> bool:
        """Whether a node is in a heading whose section ended, at a higher heading, before the record."""
        path = list(islice(ancestry(node), reach + 1))
        for height, heading in enumerate(path[:-1]):
            for name in HEADINGS[: HEADINGS.index(heading.name)] if heading.name in HEADINGS else ():
                higher = self.page.named([name])
                last = bisect_right(higher, record.id, key=by_id) - 1
                if (
                    last >= 0
                    and higher[last].id > node.id
                    and above(higher[last], reach - height) is path[-1]
                ):
                    return True
        return False


def _share_tall_cells(options: dict[Node, list[Option]]) -> None:
    """Gives the options in a cell with `rowspan` to the rows below that it covers."""
    for row, own in options.items():
        for node, branch in own if any("rowspan" in cell.attributes for cell in row.children) else ():
            cell = next((it for it in ancestry(node) if it.parent is row), None)
            for below in islice(siblings(row, 1), span(cell, "rowspan") - 1) if cell else ():
                options.get(below, []).append((node, branch))


def _innermost(nodes: Iterable[Node], regions: list[Node]) -> Iterator[tuple[Node, Node]]:
    """Each node with the innermost of the `regions` that contains it. Both must be in document order."""
    entered: list[Node] = []
    place = 0
    for node in nodes:
        while place < len(regions) and regions[place].id <= node.id:
            entered.append(regions[place])
            place += 1
        while entered and not contains(entered[-1], node):
            entered.pop()
        if entered:
            yield node, entered[-1]
