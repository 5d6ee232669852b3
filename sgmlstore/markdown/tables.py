"""A table's elements as a grid of cells."""

from collections.abc import Callable, Iterator

from sgmlstore.markdown import inline
from sgmlstore.markdown.blocks import Table
from sgmlstore.markdown.nodes import RoleNode
from sgmlstore.text.roles import Role

_CELLS = (Role.CELL, Role.HEADER_CELL)
# Spans reach no further than this, so that a wrong number cannot fill the memory with empty cells.
_MOST_COLUMNS = 100


def parts_of(table: RoleNode) -> tuple[list[tuple[RoleNode, bool]], list[RoleNode | str]]:
    """A table's rows, each with whether it is in the head, and its other content, such as a caption."""
    rows: list[tuple[RoleNode, bool]] = []
    others: list[RoleNode | str] = []

    def visit(node: RoleNode, in_head: bool) -> None:
        for item in node.content:
            if isinstance(item, str):
                others.append(item)
            elif item.tag.role is Role.ROW:
                rows.append((item, in_head))
            elif item.tag.role is not Role.TABLE and any(
                each.tag.role is Role.ROW for each in item.children()
            ):
                visit(item, item.tag.role is Role.TABLE_HEAD)
            else:
                others.append(item)

    visit(table, False)
    return rows, others


def holds_data(rows: list[RoleNode]) -> bool:
    """False for a table that lays out a page: it has a single column, or headings or tables in its cells."""
    if any(row.has_text for row in rows) or all(len(row.children()) < 2 for row in rows):
        return False
    cells = (cell for row in rows for cell in row.children() if cell.has_block)
    inside = (each.tag for cell in cells for each in cell.descendants())
    return not any(tag.is_block and tag.role in (Role.TABLE, Role.HEADING, Role.SECTION) for tag in inside)


def table_block(
    table: RoleNode, rows: list[tuple[RoleNode, bool]], content: Callable[[RoleNode], str]
) -> Table | None:
    """Markdown's tables have one header row and no spans, so heads are merged and spans leave empty cells."""
    grid = list(_grid(table, [row for row, _ in rows], content))
    heads = next(
        (number for number, (row, in_head) in enumerate(rows) if not (in_head or row.is_header_row())), 1
    )
    header = [
        " ".join(cells[column] for cells in grid[:heads] if cells[column:] and cells[column])
        for column in range(max(map(len, grid)))
    ]
    return Table(table.id, header, [cells for cells in grid[heads:] if any(cells)]) if header else None


def _grid(table: RoleNode, rows: list[RoleNode], content: Callable[[RoleNode], str]) -> Iterator[list[str]]:
    """The cells' texts, row by row. It reads the spans of HTML, CALS (DocBook), TEI and OpenDocument."""
    specifications = [each.tag.attributes for each in table.children() if each.tag.name == "colspec"]
    columns = {
        each.get("colname", "").lower(): _number(each.get("colnum"), number) - 1
        for number, each in enumerate(specifications, 1)
    }
    covered_until: dict[int, int] = {}  # for a column, the last row that a cell from above reaches into
    for number, row in enumerate(rows):
        cells: list[str] = []
        for cell in row.children():
            get = cell.tag.attributes.get
            if cell.tag.role not in _CELLS and not cell.content:
                continue
            first = columns.get((get("namest") or get("colname") or "\0").lower(), 0)
            while len(cells) < min(first, _MOST_COLUMNS) or covered_until.get(len(cells), -1) >= number:
                cells.append("")
            width = _number(get("colspan") or get("cols") or get("number-columns-spanned"), 1)
            width = max(width, columns.get(get("nameend", "\0").lower(), 0) - len(cells) + 1)
            width = max(1, min(width, _MOST_COLUMNS - len(cells)))
            height = _number(get("rowspan") or get("rows"), 1) + _number(get("morerows"), 0)
            if height > 1 and len(cells) < _MOST_COLUMNS:
                covered_until.update(
                    dict.fromkeys(range(len(cells), len(cells) + width), number + height - 1)
                )
            cells += inline.one_line(content(cell)), *[""] * (width - 1)
        while cells and not cells[-1]:
            cells.pop()
        yield cells


def _number(written: str | None, default: int) -> int:
    is_number = written and written.isdecimal() and len(written) < 10
    return int(written or 0) or default if is_number else default
