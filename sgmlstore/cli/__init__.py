"""The command line. docs/cli.md is its manual."""

import gc
import os
import sys
from contextlib import suppress
from io import TextIOWrapper


def main() -> None:
    from sgmlstore.cli.group import sgmlstore

    _stand_in_for_closed_streams()
    # Output is UTF-8 whatever the locale says: JSON must be, and so must exported XML.
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape", newline="")
    try:
        sgmlstore(prog_name="sgmlstore")
    finally:
        # Output that could not be written has been reported; Python would try it again, and report that too.
        with suppress(OSError):
            sys.stdout.close()
        # Collecting what the process is about to give up would take a sixth of a short command's time.
        gc.freeze()


def _stand_in_for_closed_streams() -> None:
    """Python gives None for a closed stream. Input is then empty, data fails, and messages are dropped."""
    for name, access, mode in (
        ("stdin", os.O_RDONLY, "r"),
        ("stdout", os.O_RDONLY, "w"),
        ("stderr", os.O_WRONLY, "w"),
    ):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode))
