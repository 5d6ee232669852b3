"""`load`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from sgmlstore.cli.options import with_store
from sgmlstore.cli.output import complain, counted, say
from sgmlstore.errors import LoadError

if TYPE_CHECKING:
    from sgmlstore.storage.loading.report import LoadReport
    from sgmlstore.store import Store

# Without --verbose, this many remarks of each kind are printed.
_REMARKS_SHOWN = 10


def _pairs(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str | None]:
    """NAME=VALUE arguments as a mapping, with None for an empty value."""
    pairs: dict[str, str | None] = {}
    for argument in given:
        key, equals, value = argument.partition("=")
        if not key or not equals:
            raise click.BadParameter(f"{argument!r} is not of the form {option.metavar}.")
        if pairs.setdefault(key, value or None) != (value or None):
            raise click.BadParameter(f"{key!r} is given twice, with different values.")
    return pairs


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--name", metavar="NAME", help="Store the document under this name instead of its path.")
@click.option(
    "--meta",
    metavar="KEY=VALUE",
    multiple=True,
    callback=_pairs,
    help="Attach a value to the documents, for META('KEY'). KEY= removes it.",
)
@click.option("--prune", is_flag=True, help="Delete documents whose files have gone from the loaded folders.")
@click.option(
    "--syntax",
    type=click.Choice(["sgml", "xml", "html"]),
    help="Read it in this syntax, instead of detecting one.",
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
    "--allow", metavar="FOLDER", multiple=True, help="Let entities, includes and links reach this folder too."
)
@click.option(
    "--role",
    "roles",
    metavar="NAME=ROLE",
    multiple=True,
    callback=_pairs,
    help="Say what an element is, such as inline or block.",
)
@click.option("--xinclude", is_flag=True, help="Follow XInclude.")
@click.option(
    "--no-dtd",
    is_flag=True,
    help="Read SGML by its own tags, inferring missing end tags, whatever its DOCTYPE says.",
)
@click.option("--strict", is_flag=True, help="Refuse an invalid file instead of repairing it.")
@click.option("-v", "--verbose", is_flag=True, help="Print the notes on every file, however many.")
@with_store
def load(store: Store, paths: tuple[str, ...], verbose: bool, **options: Any) -> None:
    """Store SGML, XML and HTML files.

    A PATH is a file, a folder, a glob, an archive (zip, tar, WARC, docx, odt, epub), or - for stdin. Files
    may be compressed with gzip, bzip2, xz or zstd. Unchanged files are skipped, changed ones are replaced,
    and renamed ones keep their ids. If some files fail, the others are stored and the exit status is 1.
    """
    from sgmlstore.cli.progress import load_progress

    if "-" in paths and options["name"] is None:
        raise click.UsageError("A document from stdin needs --name.")
    try:
        with load_progress() as progress:
            sources = (sys.stdin.buffer if path == "-" else path for path in paths)
            report = store.load(*sources, progress=progress, **options)
    except LoadError as error:
        report = error.report
    _print_report(report, None if verbose else _REMARKS_SHOWN, options["prune"])
    if report.failed:
        click.get_current_context().exit(1)


def _print_report(report: LoadReport, most: int | None, prune: bool) -> None:
    for remarks in _remarks(report, prune):
        for remark in remarks[:most]:
            say(remark, dim=True)
        if most is not None and len(remarks) > most:
            say(f"... and {len(remarks) - most:,} more; --verbose shows all", dim=True)
    for failure in report.failed:
        complain(failure)
    others = {
        "replaced": report.replaced,
        "unchanged": report.unchanged,
        "renamed": report.renamed,
        "given other metadata": report.meta_changed,
        "included in others": report.included,
        "passed over": report.passed_over,
        "missing": report.missing,
        "pruned": report.pruned,
        "failed": report.failed,
    }
    stored = f"{counted(report.documents, 'document')}, {counted(report.elements, 'element')}"
    files = ", ".join(f"{counted(len(names), 'file')} {fate}" for fate, names in others.items() if names)
    say(f"Stored {stored if report.stored else 'nothing'}" + (f"; {files}." if files else "."))


def _remarks(report: LoadReport, prune: bool) -> Iterator[list[str]]:
    """The remarks of each kind."""
    yield [
        "\n".join(_with_file_name(note, name) for note in notes)
        for name, notes in report.notes.items()
        if notes
    ]
    yield [
        f"{part}: not stored on its own, as it is part of {whole}" for part, whole in report.included.items()
    ]
    users: dict[str, list[str]] = {}
    for name, paths in report.pulled_in.items():
        for path in paths:
            users.setdefault(path, []).append(name)
    yield [
        f"{path}: pulled in by {first}" + (f" and {counted(len(more), 'other file')}" if more else "")
        for path, (first, *more) in users.items()
        if more or path not in report.included
    ]
    # One list for each reason, so that a link which was not followed is not lost among a thousand images.
    by_reason: dict[str, list[str]] = {}
    for name, reason in report.why_passed_over.items():
        by_reason.setdefault(reason, []).append(f"{name}: passed over, as {reason}")
    yield from by_reason.values()
    yield [f"{old}: renamed to {new}" for old, new in report.renamed.items()]
    advice = "nothing is pruned from a folder that has no documents" if prune else "--prune deletes it"
    yield [f"{name}: gone, but still stored; {advice}" for name in report.missing]
    yield [f"{name}: gone, and deleted from the store" for name in report.pruned]


def _with_file_name(note: str, name: str) -> str:
    return note if note.startswith(name) else f"{name}: {note}"
