"""The command line. docs/cli.md is its manual."""

import sys


def main() -> None:
    from sgmlstore.cli.group import sgmlstore

    # Output is UTF-8 whatever the locale says: JSON must be, and so must exported XML.
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape", newline="")  # type: ignore[union-attr]
    sgmlstore(prog_name="sgmlstore")
