"""`chunks`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from sgmlstore.cli.options import missing_option, output_options, param_option, parameters, with_store
from sgmlstore.cli.output import print_rows

if TYPE_CHECKING:
    from sgmlstore.store import Store

_COLUMNS = {"key": "text", "document": "text", "headings": "list", "text": "text", "elements": "list"}


@click.command()
@click.argument("documents", metavar="[DOCUMENT]...", nargs=-1)
@click.option(
    "--length", metavar="N", default=1500, show_default=True, help="The most characters in a chunk."
)
@click.option(
    "--where", metavar="CONDITION", help="Only documents whose top element meets this DQL condition."
)
@param_option
@missing_option
@output_options
@with_store
def chunks(
    store: Store,
    documents: tuple[str, ...],
    length: int,
    where: str | None,
    params: tuple[tuple[str, str], ...],
    format: str | None,
) -> None:
    """Cut documents into pieces of Markdown.

    Without a DOCUMENT, all are cut. The chunks are printed as JSON Lines, unless --format says otherwise.
    """
    found = store.chunks(*documents, length=length, where=where, params=parameters(params))
    rows = ([getattr(chunk, name) for name in _COLUMNS] for chunk in found)
    print_rows(format or "jsonl", list(_COLUMNS), rows, list(_COLUMNS.values()))
