"""An example that fills a cell and also an element in that cell: which of the two is the field?"""

from collections.abc import Sequence

from sgmlstore.extraction.layout import Layout
from sgmlstore.extraction.matching import follow
from sgmlstore.extraction.page import CELLS, PARAGRAPHS, classes
from sgmlstore.extraction.rule import Route
from sgmlstore.extraction.spelling import has_words


def wider_is_better(layouts: Sequence[Layout], inner: Sequence[Route], wider: Sequence[Route]) -> bool:
    """The cell, if in other records it has text that is not set apart as something else."""
    more = 0
    for layout in layouts:
        narrow = follow(layout, inner)
        for record, whole in follow(layout, wider).items():
            part = narrow.get(record)
            if part is None:
                more += whole.holder.name in CELLS or any(
                    isinstance(it, str) and has_words(it) for it in whole.holder.content
                )
            elif part.text != whole.text and (
                whole.holder.name in CELLS or part.holder.name not in PARAGRAPHS
            ):
                kind = part.holder.name, classes(part.holder)
                more += any(
                    isinstance(item, str) or (item is not part.holder and (item.name, classes(item)) == kind)
                    for item in whole.holder.content
                )
    return more > 0
