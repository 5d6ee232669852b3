"""Exchanging the rows and columns of tables, for those that have a record in each column."""

from collections.abc import Iterable
from itertools import pairwise, product

from sgmlstore.extraction.pages.page import PageNode, PageTree
from sgmlstore.extraction.pages.tables import columns_of, span
from sgmlstore.extraction.pages.tree import ancestry, contains
from sgmlstore.extraction.pages.virtual_nodes import VirtualNode, regrouped
from sgmlstore.storage.elements.tree import Node

_EXCHANGED = {"colspan": "rowspan", "rowspan": "colspan"}


def go_down_a_column(values: Iterable[PageNode]) -> bool:
    """Whether the values that stand in table cells are in different rows of one column."""
    places = [
        (cell.parent, page.columns.number(cell))
        for page, node in values
        if (cell := next((it for it in ancestry(node) if it.name in ("td", "th")), None))
    ]
    return len({row for row, _ in places}) > 1 and len({column for _, column in places}) == 1


def transposed(page: PageTree) -> PageTree:
    """The page with its tables transposed. A table that holds another is for layout, and is left alone."""
    tables = page.named(["table"])
    outer = {table for table, following in pairwise(tables) if contains(table, following)}
    return regrouped(page, {table: _transposed(table) for table in tables if table not in outer})


def _transposed(table: Node) -> list[Node | str]:
    rows = [it for part in table.children for it in (part, *part.children) if it.name == "tr"]
    columns = columns_of(rows)
    # By column and row: the cell that starts there, or [] where a cell from elsewhere spans the place.
    grid: dict[tuple[int, int], list[Node]] = {}
    for number, row in enumerate(rows):
        for cell in row.children:
            for across, down in product(range(span(cell, "colspan")), range(span(cell, "rowspan"))):
                grid.setdefault((columns[cell] + across, number + down), [])
            grid[columns[cell], number].append(cell)
            cell.attributes = {_EXCHANGED.get(name, name): value for name, value in cell.attributes.items()}
    # A short row's gaps are filled, or the cells after them would shift.
    turned: list[Node | str] = [
        VirtualNode(
            "tr",
            [cell for row in range(len(rows)) for cell in grid.get((column, row), [VirtualNode("td", [])])],
        )
        for column in sorted({column for column, _ in grid})
    ]
    return [*(child for child in table.children if child.name == "caption"), VirtualNode("tbody", turned)]
