"""An example that fills a cell and also an element in that cell: which of the two is the field?"""

from collections.abc import Sequence

from sgmlstore.extraction.layout import Layout
from sgmlstore.extraction.matching import follow
from sgmlstore.extraction.page import CELLS, PARAGRAPHS, classes
from sgmlstore.extraction.rule import Route
from sgmlstore.extraction.walking import contains, pieces, up_to
from sgmlstore.storage.tree import Node


def wider_is_better(layouts: Sequence[Layout], inner: Sequence[Route], wider: Sequence[Route]) -> bool:
    """The cell, if in another record it has text that is not set apart as something else."""
    for layout in layouts:
        parts = follow(layout, inner)
        for record, whole in follow(layout, wider).items():
            if _has_more(whole.holder, parts[record].holder if record in parts else None):
                return True
    return False


def _kind(node: Node) -> tuple[str, ...]:
    return node.parent.name if node.parent else "", node.name, *classes(node)


def _has_more(cell: Node, part: Node | None) -> bool:
    if part is None:
        return cell.name in (*CELLS, "dt") or any(isinstance(item, str) for item in cell.content)
    if part.name in PARAGRAPHS and cell.name not in CELLS:
        return False
    return any(
        contains(holder, part) or _kind(part) in map(_kind, up_to(holder, cell))
        for _, holder in pieces(cell, cell)
        if not contains(part, holder)
    )
