"""`concordance`."""

from __future__ import annotations

from collections.abc import Iterator
from os.path import commonprefix
from typing import TYPE_CHECKING, Any

import click

from sgmlstore.cli.options import output_options, parameters, with_store
from sgmlstore.cli.output import counted, print_rows, say, write
from sgmlstore.cli.search import search_options
from sgmlstore.terminal import cell_width, one_line

if TYPE_CHECKING:
    from sgmlstore.search import ConcordanceLine
    from sgmlstore.store import Store

_COLUMNS = ("left", "match", "right", "document", "path", "id")


@click.command()
@click.option("--in", "within", metavar="NAME", help="Look in these elements only: sp, or 'sp EXCEPT stage'.")
@search_options
@click.option(
    "--width", type=click.IntRange(min=0), default=40, show_default=True, help="The characters on each side."
)
@click.option("--limit", type=click.IntRange(min=0), help="The most lines.")
@output_options
@with_store
def concordance(
    store: Store,
    words: tuple[str, ...],
    params: tuple[tuple[str, str], ...],
    format: str | None,
    **options: Any,
) -> None:
    """Print each occurrence of some words, with the text around it.

    The WORDS are read as `search` reads them, so a phrase needs double quotes:

    \b
      sgmlstore concordance --in 'sp EXCEPT stage' '"ewige Liebe"'
    """
    lines = store.concordance(" ".join(words), params=parameters(params), **options)
    if format:
        rows = (
            (each.left, each.match, each.right, each.document, each.path, each.element.id) for each in lines
        )
        print_rows(format, _COLUMNS, rows)
    else:
        write(_aligned(lines))
        say(f"{counted(len(lines), 'occurrence')}.", dim=True)


def _aligned(lines: list[ConcordanceLine]) -> Iterator[str]:
    """Lines padded so that the matches form a column. Folders that all the documents share are left out."""
    sides = [(one_line(line.left), one_line(line.match + line.right)) for line in lines]
    left_width, right_width = (max((cell_width(each[side]) for each in sides), default=0) for side in (0, 1))
    shared = commonprefix([line.document for line in lines]).rfind("/") + 1  # noqa: RUF071
    for line, (left, right) in zip(lines, sides, strict=True):
        before, after = " " * (left_width - cell_width(left)), " " * (right_width - cell_width(right))
        yield f"{before}{left}{right}{after}  {one_line(line.document[shared:])}  {one_line(line.path)}\n"
