"""Limits on compressed files and archives, so that a small file cannot cause an enormous load."""

from sgmlstore.errors import ReadError

# A file may expand to this many bytes, plus so many times its own size.
FREE_EXPANSION = 100_000_000
EXPANSION_RATIO = 100
MAX_NESTING = 4  # archives within one another, the outermost included
MAX_HEADER_BYTES = 1_000_000  # of one member of a tar or WARC file


class ExpandsTooMuch(ReadError):
    """A compressed file or an archive is past the limit on expansion."""


def expansion_limit(stored_size: int) -> int:
    return FREE_EXPANSION + EXPANSION_RATIO * stored_size


def expands_too_much(name: str = "") -> ExpandsTooMuch:
    return ExpandsTooMuch(
        f"it expands to more than {FREE_EXPANSION // 10**6} MB plus {EXPANSION_RATIO} times its size; "
        "if you trust it, unpack it and load the result",
        name,
    )
