"""`serve`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from sgmlstore.cli.options import timeout_option, with_store
from sgmlstore.cli.output import say

if TYPE_CHECKING:
    from sgmlstore.store import Store


@click.command()
@click.option(
    "--port",
    metavar="N",
    type=click.IntRange(0, 65535),
    default=8879,
    show_default=True,
    help="The port on 127.0.0.1; 0 takes any free one.",
)
@timeout_option("Stop a query, a search or the work on a rule that takes longer.", default=30)
@with_store
def serve(store: Store, port: int, timeout: float) -> None:
    """Serve the workbench to a browser on this machine.

    It shows the structure, runs queries and searches, and learns extraction rules from clicks.
    The printed address holds a token, without which nobody can read the store through the port.
    """
    from sgmlstore.web import server

    def announce(address: str) -> None:
        say(f"The workbench is at {address} (Ctrl-C stops it)")

    server.serve(store, port, timeout, _secret(), announce)


def _secret() -> bytes:
    from sgmlstore.web.access import kept_secret, new_secret

    file = Path(click.get_app_dir("sgmlstore"), "workbench-secret")
    try:
        return kept_secret(file)
    except OSError as error:
        say(f"Cannot keep {file} ({error.strerror}), so bookmarks will not outlive this server.")
        return new_secret()
