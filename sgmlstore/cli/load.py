"""`load`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, cast

import click

from sgmlstore.cli.options import with_store
from sgmlstore.cli.output import complain, counted, say
from sgmlstore.errors import LoadError

if TYPE_CHECKING:
    from sgmlstore.storage.loading.report import LoadReport
    from sgmlstore.store import Store

# Of the files that were loaded with notes, or left out, this many of each kind are named without --verbose.
FILES_NAMED = 10


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--name", metavar="NAME", help="Store the document under this name instead of its path.")
@click.option(
    "--syntax", type=click.Choice(["sgml", "xml", "html"]), help="Read it so, instead of detecting."
)
@click.option("--encoding", metavar="NAME", help="Its character encoding, such as utf-8 or euc-jp.")
@click.option(
    "--catalog", metavar="FILE", multiple=True, help="An SGML or XML catalog in which to find DTDs."
)
@click.option(
    "-i",
    "--include",
    metavar="ENTITY",
    multiple=True,
    help="Set a parameter entity to INCLUDE, as in OpenSP.",
)
@click.option(
    "--allow", metavar="FOLDER", multiple=True, help="Let entities and includes read this folder too."
)
@click.option("--xinclude", is_flag=True, help="Follow XInclude.")
@click.option("--strict", is_flag=True, help="Refuse an invalid file instead of repairing it.")
@click.option("-v", "--verbose", is_flag=True, help="Print the notes on every file, however many.")
@with_store
def load(store: Store, paths: tuple[str, ...], verbose: bool, **options: Any) -> None:
    """Store SGML, XML and HTML files.

    A PATH is a file, a folder, a glob, a .gz file, or - for stdin. Unchanged files are skipped and changed
    ones replaced. If some files fail, the others are stored and the exit status is 1.
    """
    from sgmlstore.cli.progress import load_progress

    if "-" in paths and options["name"] is None:
        raise click.UsageError("A document from stdin needs --name.")
    try:
        with load_progress() as progress:
            sources = (sys.stdin.buffer if path == "-" else path for path in paths)
            report = store.load(*sources, progress=progress, **options)
    except LoadError as error:
        report = cast("LoadReport", error.report)
    _tell(report, None if verbose else FILES_NAMED)
    if report.failed:
        click.get_current_context().exit(1)


def _tell(report: LoadReport, most: int | None) -> None:
    remarks = (
        ["\n".join(_placed(note, name) for note in notes) for name, notes in report.notes.items() if notes],
        [
            f"{part}: not stored on its own, as it is part of {whole}"
            for part, whole in report.included.items()
        ],
        [f"{name}: passed over, as it is no document" for name in report.passed_over],
    )
    for of_one_kind in remarks:
        for remark in of_one_kind[:most]:
            say(remark, dim=True)
        if most is not None and len(of_one_kind) > most:
            say(f"... and {len(of_one_kind) - most:,} more; --verbose shows all", dim=True)
    for failure in report.failed:
        complain(failure)
    others = {
        "replaced": report.replaced,
        "unchanged": report.unchanged,
        "included in others": report.included,
        "passed over": report.passed_over,
        "failed": report.failed,
    }
    stored = f"{counted(report.documents, 'document')}, {counted(report.elements, 'element')}"
    files = ", ".join(f"{counted(len(names), 'file')} {fate}" for fate, names in others.items() if names)
    say(f"Stored {stored if report.stored else 'nothing'}" + (f"; {files}." if files else "."))


def _placed(note: str, name: str) -> str:
    return note if note.startswith(name) else f"{name}: {note}"
