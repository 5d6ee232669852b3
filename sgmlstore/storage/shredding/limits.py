"""Limits on what the tables store more than once. That grows as depth times size, so a small file could
fill gigabytes.
"""

from sgmlstore.errors import ReadError

FREE = 10_000_000
TIMES = 20
# PostgreSQL cannot index a longer key.
LONGEST_NAME_BYTES = 2_600

REPEATED_TEXT = (
    "the text of the elements nested inside a template comes to more than "
    f"{FREE:,} characters plus {TIMES} times the template's own"
)
DEEP_PATHS = f"the distinct paths have more than {FREE:,} steps plus {TIMES} for each tag and text"
# PostgreSQL keeps an element's span in four bytes.
LONGEST_SPAN = 2**31 - 1
DOCUMENT_TOO_LARGE = f"a document has more than {LONGEST_SPAN:,} tags and texts, or as many words"


class Allowance:
    def __init__(self, complaint: str, is_limited: bool) -> None:
        self._complaint = complaint
        self._left = FREE if is_limited else float("inf")

    def earn(self, amount: int) -> None:
        self._left += amount * TIMES

    def spend(self, amount: int) -> None:
        self._left -= amount
        if self._left < 0:
            raise ReadError(self._complaint)


def check_name(name: str) -> None:
    """Refuses the name of a file, an element or an attribute, if one of the databases could not hold it."""
    if "\0" in name or name.encode(errors="replace").decode() != name:
        raise ReadError(f"the name {name[:40]!r} holds a NUL or a lone surrogate")
    if len(name.encode()) > LONGEST_NAME_BYTES:
        raise ReadError(f"the name that begins {name[:40]!r} is longer than {LONGEST_NAME_BYTES:,} bytes")
