"""`list`, `export` and `delete`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from sgmlstore.cli.options import format_option, with_store
from sgmlstore.cli.output import counted, print_rows, say, write

if TYPE_CHECKING:
    from sgmlstore.store import Store

DOCUMENT_COLUMNS = ("name", "syntax", "elements")


def document_rows(store: Store) -> list[tuple[str, str, int]]:
    return [(document.name, document.syntax, document.elements) for document in store.documents()]


@click.command("list")
@format_option
@with_store
def list_documents(store: Store, format: str | None) -> None:
    """List the stored documents, in load order."""
    print_rows(format, DOCUMENT_COLUMNS, document_rows(store))


@click.command()
@click.argument("document")
@click.option("--xml", is_flag=True, help="Write well-formed XML, whatever the document's own syntax.")
@with_store
def export(store: Store, document: str, xml: bool) -> None:
    """Print a document, rebuilt from the tables.

    DOCUMENT is its name, or any path to the file that it came from.
    """
    write(store.export_chunks(document, xml=xml))


@click.command()
@click.argument("documents", metavar="DOCUMENT...", nargs=-1, required=True)
@with_store
def delete(store: Store, documents: tuple[str, ...]) -> None:
    """Delete documents from the store.

    If one of them is not stored, none is deleted. Files are never touched.
    """
    say(f"Deleted {counted(len(store.delete(*documents)), 'document')}.")
