"""`learn`, `extract` and `rules`."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar

import click

from sgmlstore.cli.options import format_option, name_and_value, with_store
from sgmlstore.cli.output import counted, print_rows, say, write

if TYPE_CHECKING:
    from sgmlstore.extraction.api import Rule
    from sgmlstore.store import Store

_Function = TypeVar("_Function", bound=Callable[..., Any])
Pairs = Sequence[tuple[str, str]]


def _example_options(function: _Function) -> _Function:
    example = click.option(
        "-e",
        "--example",
        "examples",
        metavar="FIELD=TEXT",
        type=name_and_value,
        multiple=True,
        help="A value as it stands on the page; FIELD:=ID or FIELD:=ID@ATTRIBUTE for an element. "
        "A repeated field starts the next record.",
    )
    wrong = click.option(
        "-w",
        "--wrong",
        metavar="FIELD=TEXT",
        type=name_and_value,
        multiple=True,
        help="A value of a record that should not come out, given in the same way.",
    )
    return example(wrong(function))


def _records(pairs: Pairs) -> list[dict[str, object]]:
    from sgmlstore.extraction.api import Pick

    records: list[dict[str, object]] = []
    for field, text in pairs:
        value: object = text
        if field.endswith(":"):
            if not (element := re.fullmatch(r"([0-9]{1,19})(?:@(.+))?", text)):
                raise click.UsageError(f"{field}= takes an element id, or ID@ATTRIBUTE, not {text!r}.")
            field, value = field[:-1], Pick(int(element[1]), element[2])
        if not records or field in records[-1]:
            records.append({})
        records[-1][field] = value
    return records


def _report(store: Store, rule: Rule) -> None:
    write([f"{rule}\n"])
    document = rule.examples[-1].document
    found = counted(len(store.extract(rule, document)), "record")
    say(f"Saved {rule.name!r}. It finds {found} in {document}.")


@click.command()
@click.argument("rule")
@click.argument("document")
@_example_options
@with_store
def learn(store: Store, rule: str, document: str, examples: Pairs, wrong: Pairs) -> None:
    """Learn an extraction rule from examples, and save it.

    Give one record for one a page, or two for a list:

    \b
      sgmlstore learn parts curry.html -e name=Beef -e 'amount=200 g' -e name=Roux -e 'amount=1 pack'
    """
    if not examples:
        raise click.UsageError("Give at least one example: -e FIELD=TEXT.")
    _report(store, store.learn(document, _records(examples), name=rule, wrong=_records(wrong)))


@click.command()
@click.argument("rule")
@click.argument("documents", metavar="[DOCUMENT]...", nargs=-1)
@format_option
@click.option("--with-document", is_flag=True, help="Begin each record with its document's name.")
@click.option(
    "--into", metavar="TABLE", help="Write the records to a new SQL table instead of printing them."
)
@click.option("--replace", is_flag=True, help="With --into: replace the table if it exists.")
@click.option("--append", is_flag=True, help="With --into: add to the table if it exists.")
@with_store
def extract(
    store: Store,
    rule: str,
    documents: tuple[str, ...],
    format: str | None,
    with_document: bool,
    into: str | None,
    replace: bool,
    append: bool,
) -> None:
    """Print the records that a rule finds in these documents, or in all."""
    if replace + append > (into is not None):
        raise click.UsageError("--replace and --append go with --into, and not with each other.")
    records = store.extract(rule, *documents)
    if into is not None:
        count = store.rules.write_table(
            records, into, if_exists="replace" if replace else "append" if append else "fail"
        )
        say(f"Wrote {counted(count, 'record')} to {into}.")
    elif with_document:
        columns = [records.document_column, *records.fields]
        print_rows(format, columns, ((record.document, *record.values()) for record in records))
    else:
        print_rows(format, records.fields, (tuple(record.values()) for record in records))


@click.group()
def rules() -> None:
    """List, show, refine, export, import and delete extraction rules."""


@rules.command("list")
@format_option
@with_store
def list_rules(store: Store, format: str | None) -> None:
    """List the saved rules with their fields."""
    rows = [(name, ", ".join(store.rules.get(name).fields)) for name in store.rules.list()]
    print_rows(format, ("rule", "fields"), rows)


@rules.command()
@click.argument("rule")
@with_store
def show(store: Store, rule: str) -> None:
    """Print what a rule does."""
    write([f"{store.rules.get(rule)}\n"])


@rules.command()
@click.argument("rule")
@click.argument("document", required=False)
@_example_options
@with_store
def refine(store: Store, rule: str, document: str | None, examples: Pairs, wrong: Pairs) -> None:
    """Add examples or wrong records to a rule.

    They are from DOCUMENT, or else from the document of the rule's first example.
    """
    if not (examples or wrong):
        raise click.UsageError("Give another example with -e, or a wrong record with -w.")
    _report(store, store.rules.refine(rule, document, _records(examples), _records(wrong)))


@rules.command()
@click.argument("rule")
@with_store
def export(store: Store, rule: str) -> None:
    """Print a rule as JSON."""
    write([f"{store.rules.export(rule)}\n"])


@rules.command("import")
@click.argument("file", type=click.File("rb"))
@click.option("--name", help="Save it under this name instead of its own.")
@click.option("--replace", is_flag=True, help="Replace a rule of that name.")
@with_store
def import_rule(store: Store, file: BinaryIO, name: str | None, replace: bool) -> None:
    """Save an exported rule, from a file or from stdin (-)."""
    say(f"Saved {store.rules.import_(file.read(), name, replace=replace).name!r}.")


@rules.command()
@click.argument("names", metavar="RULE...", nargs=-1, required=True)
@with_store
def delete(store: Store, names: tuple[str, ...]) -> None:
    """Delete rules. If one is not saved, none is deleted."""
    store.rules.delete(*names)
    say(f"Deleted {counted(len(set(names)), 'rule')}.")
