"""Which elements of a page belong to which of its records."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

from sgmlstore.extraction.pages.grid import span
from sgmlstore.extraction.pages.page import HEADINGS, Page
from sgmlstore.extraction.pages.tree import above, ancestry, by_id, contains, siblings
from sgmlstore.extraction.rules.rule import Position
from sgmlstore.storage.elements.tree import Node

# An element that may hold a record's value, and the record's element or sibling that it lies in.
Claim = tuple[Node, Node | None]


def _ends_run(record: Node, sibling: Node) -> bool:
    """A record's run is the siblings after it. A heading's ends with its section, a term's at the next."""
    if sibling.name in HEADINGS:
        return record.name in HEADINGS and sibling.name <= record.name
    return sibling.name == record.name == "dt"


class Layout:
    """A page with the elements that are its records, in document order."""

    def __init__(self, page: Page, records: list[Node]) -> None:
        self.page = page
        self.records = records

    @cached_property
    def _runs(self) -> dict[Node, Node]:
        """The record of each sibling that follows one."""
        records, runs = set(self.records), {}
        for record in self.records:
            for sibling in siblings(record, 1):
                if sibling in records or _ends_run(record, sibling):
                    break
                runs[sibling] = record
        return runs

    def claims(self, nodes: Iterable[Node], where: Position, most: int) -> dict[Node, list[Claim]]:
        """For each record, the first `most` of these nodes that lie in that position from it, best first."""
        side = where.side
        if side in ("before", "after"):
            return self._nearest(nodes, where, most)
        runs = {} if side == "inside" else self._runs
        claims: dict[Node, list[Claim]] = {record: [] for record in self.records}
        for node, branch in _innermost(nodes, sorted([*self.records, *runs], key=by_id)):
            owner = branch if side == "inside" else runs.get(branch)
            if owner is not None and len(claims[owner]) < most:
                claims[owner].append((node, branch))
        if side == "inside" and self.records[:1] and self.records[0].name == "tr":
            _share_tall_cells(claims)
        if side == "shared":
            for record in reversed(self.records):
                following = next(siblings(record, 1), None)
                if following in claims:
                    claims[record] = claims[following]
        return claims

    def _nearest(self, nodes: Iterable[Node], where: Position, most: int) -> dict[Node, list[Claim]]:
        before, reach = where.side == "before", where.reach
        by_scope: dict[Node | None, list[Node]] = defaultdict(list)
        for node in nodes:
            by_scope[above(node, reach)].append(node)

        def nearest(record: Node) -> Iterator[Claim]:
            for scope in ancestry(above(record, 1 + where.outer)):
                if found := by_scope.get(scope):
                    split = bisect_right(found, record.id - 1 if before else record.last_id, key=by_id)
                    for place in range(split - 1, -1, -1) if before else range(split, len(found)):
                        if before and self._is_outranked(found[place], reach, record):
                            break
                        yield found[place], None

        return {record: list(islice(nearest(record), most)) for record in self.records}

    def _is_outranked(self, node: Node, reach: int, record: Node) -> bool:
        """Whether a node is a heading whose section a higher one has ended before the record."""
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


def _share_tall_cells(claims: dict[Node, list[Claim]]) -> None:
    """What stands in a cell that spans several rows is in each of them."""
    for row, own in claims.items():
        for node, branch in own if any("rowspan" in cell.attributes for cell in row.children) else ():
            cell = next((it for it in ancestry(node) if it.parent is row), None)
            for below in islice(siblings(row, 1), span(cell, "rowspan") - 1) if cell else ():
                claims.get(below, []).append((node, branch))


def _innermost(nodes: Iterable[Node], regions: list[Node]) -> Iterator[tuple[Node, Node]]:
    """Each node with the innermost region that it lies in. Both come in document order."""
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
