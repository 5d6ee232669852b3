"""`list`, `export` and `delete`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from sgmlstore.cli.options import output_options, with_store
from sgmlstore.cli.output import counted, print_rows, say, write

if TYPE_CHECKING:
    from sgmlstore.store import Store

_COLUMNS = ("name", "syntax", "elements")


@click.command("list")
@output_options
@with_store
def list_documents(store: Store, format: str | None) -> None:
    """List the stored documents, in load order.

    Each metadata key adds a column.
    """
    documents = store.documents()
    keys = sorted({key for document in documents for key in document.meta})
    columns = [*_COLUMNS, *(f"meta.{key}" if key in _COLUMNS else key for key in keys)]
    rows = [(each.name, each.syntax, each.elements, *map(each.meta.get, keys)) for each in documents]
    print_rows(format, columns, rows)


@click.command()
@click.argument("documents", metavar="DOCUMENT...", nargs=-1)
@click.option("--xml", is_flag=True, help="Write well-formed XML, whatever the document's own syntax.")
@click.option("--to", metavar="FOLDER", help="Write the documents, or all, as files under this folder.")
@click.option("--overwrite", is_flag=True, help="With --to, replace files that exist.")
@with_store
def export(store: Store, documents: tuple[str, ...], xml: bool, to: str | None, overwrite: bool) -> None:
    """Print a document, or write many to a folder.

    DOCUMENT is its name, or any path to the file that it came from. With --to it can also be a folder, an
    archive or a glob.
    """
    if to is not None:
        files = store.export_to(to, *documents, xml=xml, overwrite=overwrite)
        say(
            f"Wrote {counted(len(files), 'document')} to {counted(len(set(files.values())), 'file')} in {to}."
        )
    elif len(documents) == 1 and not overwrite:
        write(store.export_chunks(documents[0], xml=xml))
    else:
        raise click.UsageError("Name one DOCUMENT to print, or give --to FOLDER to write files.")


@click.command()
@click.argument("documents", metavar="DOCUMENT...", nargs=-1, required=True)
@with_store
def delete(store: Store, documents: tuple[str, ...]) -> None:
    """Delete documents from the store.

    DOCUMENT is a name, a file, a folder, an archive or a glob. If one of them stands for no stored
    document, nothing is deleted. Files are never touched.
    """
    say(f"Deleted {counted(len(store.delete(*documents)), 'document')}.")
