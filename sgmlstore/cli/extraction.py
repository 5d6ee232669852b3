"""`learn`, `extract` and `rules`."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar

import click

from sgmlstore.cli.options import (
    format_option,
    if_exists,
    into_options,
    name_and_value,
    output_options,
    store_options,
    with_store,
)
from sgmlstore.cli.output import counted, print_rows, say, write

if TYPE_CHECKING:
    from sgmlstore.extraction.api import Rule
    from sgmlstore.store import Store

_Function = TypeVar("_Function", bound=Callable[..., Any])
_NUMBER = click.IntRange(min=1)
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


def _report(store: Store, rule: Rule, previous: Rule | None = None) -> None:
    write([f"{rule}\n"])
    report = store.rules.report(rule, previous)
    pages = counted(report.pages, "page")
    like = "the example's page" if report.pages == 1 else f"{pages} like the example's"
    say(f"Saved {rule.name!r}. It finds {counted(report.records, 'record')} on {like}.")
    if report.removed:
        say(f"That removed {counted(report.removed, 'record')} from {pages}.")
    for name, filled in report.filled.items():
        in_records = f", in {filled.records} of {counted(report.records, 'record')}" * bool(rule.records)
        say(f"  {name} is filled on {filled.pages} of {pages}{in_records}")
    if report.suspect:
        values = ", ".join(f"{name}={text[:60]!r}" for name, text in report.suspect.items() if text)
        say(f"Check this record of {report.suspect.document}, as {report.reason}: {values}")


@click.command()
@click.argument("rule")
@click.argument("document")
@_example_options
@with_store
def learn(store: Store, rule: str, document: str, examples: Pairs, wrong: Pairs) -> None:
    """Learn an extraction rule from examples, and save it.

    Give one example record to get one record from each page, or two from one page to get a list:

    \b
      sgmlstore learn parts curry.html -e name=Beef -e 'amount=200 g' -e name=Roux -e 'amount=1 pack'
    """
    if not examples:
        raise click.UsageError("Give at least one example: -e FIELD=TEXT.")
    _report(store, store.learn(document, _records(examples), name=rule, wrong=_records(wrong)))


@click.command()
@click.argument("rule")
@click.argument("documents", metavar="[DOCUMENT]...", nargs=-1)
@output_options
@click.option("--with-document", is_flag=True, help="Begin each record with its document's name.")
@into_options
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
    mode = if_exists(into, replace, append)
    records = store.extract(rule, *documents)
    if into is not None:
        count = store.rules.write_table(records, into, if_exists=mode)
        say(f"Wrote {counted(count, 'record')} to {into}.")
    elif with_document:
        columns = [records.document_column, *records.fields]
        print_rows(format, columns, ((record.document, *record.values()) for record in records))
    else:
        print_rows(format, records.fields, (tuple(record.values()) for record in records))


@click.group()
@store_options
def rules(**_: object) -> None:
    """List, show, change, export, import and delete extraction rules."""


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
    """Print what a rule does, and its numbered examples and wrong records."""
    saved = store.rules.get(rule)
    write([f"{saved}\n"])
    for kind, records in (("example", saved.examples), ("wrong", saved.wrong)):
        for number, record in enumerate(records, 1):
            say(f"{kind} {number}: {record}")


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
    previous = store.rules.get(rule) if wrong else None
    _report(store, store.rules.refine(rule, document, _records(examples), _records(wrong)), previous)


@rules.command()
@click.argument("rule")
@click.option("-e", "--example", "examples", metavar="N", type=_NUMBER, multiple=True, help="An example.")
@click.option("-w", "--wrong", metavar="N", type=_NUMBER, multiple=True, help="A wrong record.")
@with_store
def retract(store: Store, rule: str, examples: tuple[int, ...], wrong: tuple[int, ...]) -> None:
    """Take back examples or wrong records, by the numbers that `rules show` gives them."""
    if not (examples or wrong):
        raise click.UsageError("Give the number of an example with -e, or of a wrong record with -w.")
    _report(store, store.rules.retract(rule, [n - 1 for n in examples], [n - 1 for n in wrong]))


@rules.command("set")
@click.argument("rule")
@click.argument("value", metavar="FIELD=TEXT", type=name_and_value)
@click.option("-e", "--example", metavar="N", type=_NUMBER, default=1, help="The example's number (1).")
@with_store
def set_value(store: Store, rule: str, value: tuple[str, str], example: int) -> None:
    """Change a value of an example, or give it a new field. FIELD= says that it lacks the field."""
    ((field, given),) = _records([value])[0].items()
    _report(store, store.rules.set_value(rule, example - 1, field, given or None))


@rules.command("rename-field")
@click.argument("rule")
@click.argument("field")
@click.argument("name")
@with_store
def rename_field(store: Store, rule: str, field: str, name: str) -> None:
    """Give a field another name."""
    write([f"{store.rules.rename_field(rule, field, name)}\n"])


@rules.command("remove-field")
@click.argument("rule")
@click.argument("field")
@with_store
def remove_field(store: Store, rule: str, field: str) -> None:
    """Remove a field from a rule and from its examples."""
    write([f"{store.rules.remove_field(rule, field)}\n"])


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
