"""Each table cell's column and column header, given that cells can span several rows or columns."""

from collections import defaultdict
from collections.abc import Callable
from itertools import islice

from sgmlstore.extraction.pages.tree import siblings
from sgmlstore.storage.elements.tree import Node
from sgmlstore.text.roles import Role

_WIDEST = 100


def span(cell: Node, attribute: str) -> int:
    value = cell.attributes.get(attribute, "").strip()
    return max(1, min(int(value), _WIDEST)) if value.isascii() and value.isdigit() and len(value) < 6 else 1


def columns_of(rows: list[Node]) -> dict[Node, int]:
    """The column that each cell starts in, from 1."""
    columns: dict[Node, int] = {}
    free_from: dict[int, int] = defaultdict(int)  # by column, the first row that no cell above covers
    for number, row in enumerate(rows):
        column = 1
        for cell in row.children:
            while free_from and free_from[column] > number:
                column += 1
            columns[cell] = column
            width = span(cell, "colspan") if "colspan" in cell.attributes else 1
            if "rowspan" in cell.attributes:
                free_from.update(dict.fromkeys(range(column, column + width), number + span(cell, "rowspan")))
            column += width
    return columns


class TableColumns:
    """The columns of one page's tables, each table worked out when it is first asked about."""

    def __init__(self, role: Callable[[Node], Role | None]) -> None:
        self._role = role
        self._columns: dict[Node, int] = {}
        self._headers: dict[Node, dict[int, str]] = {}
        self._header_cells: set[Node] = set()

    def number(self, cell: Node) -> int:
        """A cell's column, from 1. It is 0 outside a table."""
        part = cell.parent and cell.parent.parent
        if part and cell not in self._columns:
            self._columns |= columns_of(part.children)
        return self._columns.get(cell, 0)

    def header(self, cell: Node) -> str:
        """The header of a table cell's column."""
        part = cell.parent and cell.parent.parent
        if part is None:
            return ""
        if part not in self._headers:
            heads = (it for it in islice(siblings(part, -1), 3) if self._role(it) is Role.TABLE_HEAD)
            head = next((it for it in heads if it.children), None)
            cells = (head or part).children[0].children
            cells = cells if head or all(self._role(it) is Role.HEADER_CELL for it in cells) else []
            single = (it for it in cells if "colspan" not in it.attributes)
            self._headers[part] = {self.number(it): it.text for it in single}
            self._header_cells.update(cells)
        return "" if cell in self._header_cells else self._headers[part].get(self.number(cell), "")
