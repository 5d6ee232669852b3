"""Where each command lives. Only the one that runs is imported."""

from importlib import import_module

import click

# In the order of --help.
COMMANDS = {
    "load": "load:load",
    "query": "query:query",
    "repl": "repl:repl",
    "structure": "structure:structure",
    "list": "documents:list_documents",
    "export": "documents:export",
    "delete": "documents:delete",
    "check": "maintenance:check",
    "copy": "maintenance:copy",
    "search": "search:search",
    "concordance": "concordance:concordance",
    "snippet": "search:snippet",
    "search-settings": "search:search_settings",
    "chunks": "chunks:chunks",
    "learn": "extraction:learn",
    "extract": "extraction:extract",
    "rules": "extraction:rules",
    "serve": "serve:serve",
}


def find_command(name: str) -> click.Command:
    module, function = COMMANDS[name].split(":")
    command: click.Command = getattr(import_module(f"sgmlstore.cli.{module}"), function)
    return command
