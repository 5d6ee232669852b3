"""The command line. docs/cli.md is its manual."""

import gc
import sys
from contextlib import suppress
from io import TextIOWrapper


def main() -> None:
    from sgmlstore.cli.group import sgmlstore

    # Output is UTF-8 whatever the locale says: JSON must be, and so must exported XML.
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape", newline="")
    try:
        sgmlstore(prog_name="sgmlstore")
    finally:
        # Output that could not be written has been reported; Python would try it again, and report that too.
        if sys.stdout is not None:
            with suppress(OSError):
                sys.stdout.close()
        # Collecting what the process is about to give up would take a sixth of a short command's time.
        gc.freeze()
