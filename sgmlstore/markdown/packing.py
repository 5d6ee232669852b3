"""Grouping parts of a text into pieces of limited length, in a way that an edit does not ripple through."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar
from zlib import crc32

from sgmlstore.markdown.inline import number_notes

T = TypeVar("T")


def pack(
    parts: Iterable[T], room: int, size: Callable[[T], int], text: Callable[[T], str]
) -> Iterator[list[T]]:
    """Runs of parts whose sizes add up to at most `room`. A part that is larger stands alone.

    Filling each piece to the brim would move every later cut after an insertion. So a piece ends, once it
    is a third full, before the part whose text has the greatest hash: the cuts soon fall where they did.
    """
    waiting: list[T] = []
    sizes: list[int] = []
    total = 0
    for part in parts:
        waiting.append(part)
        sizes.append(size(part))
        total += sizes[-1]
        while total > room and len(waiting) > 1:
            cut, greatest, before = len(waiting) - 1, -1, 0
            for place in range(1, len(waiting)):
                before += sizes[place - 1]
                if 3 * before >= room and (hashed := _hash(text(waiting[place]))) >= greatest:
                    cut, greatest = place, hashed
            yield waiting[:cut]
            total -= sum(sizes[:cut])
            del waiting[:cut], sizes[:cut]
    if waiting:
        yield waiting


def _hash(text: str) -> int:
    return crc32(number_notes(text).encode(errors="replace"))
