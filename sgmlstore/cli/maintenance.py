"""`check` and `copy`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from sgmlstore.cli.options import with_store
from sgmlstore.cli.output import counted, say, write
from sgmlstore.errors import StoreError

if TYPE_CHECKING:
    from sgmlstore.store import Store


@click.command()
@with_store
def check(store: Store) -> None:
    """Verify the tables against each other and the index."""
    problems = store.check()
    write(f"{problem}\n" for problem in problems)
    if problems:
        raise StoreError(f"the store is damaged: {counted(len(problems), 'problem')}")
    say("No problems found.")


@click.command()
@click.argument("target")
@click.option("--to-schema", metavar="NAME", help="The PostgreSQL schema for the copy.")
@with_store
def copy(store: Store, target: str, to_schema: str | None) -> None:
    """Copy the whole store into another database.

    TARGET is a file or a URL that holds no documents yet. Names, element ids, rules and settings are kept.
    """
    say(f"Copied {counted(store.copy_to(target, schema=to_schema), 'document')}.")
