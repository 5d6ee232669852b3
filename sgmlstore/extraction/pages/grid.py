"""Where the cells of an HTML table stand, given that some span several rows or columns."""

from collections import defaultdict

from sgmlstore.storage.elements.tree import Node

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
