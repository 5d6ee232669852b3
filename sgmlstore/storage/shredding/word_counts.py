"""Counts the words of many text rows, in less than half the time that `Counter(text.split())` takes."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sgmlstore.storage.word_index.terms import JOINT, SEAM

# Most words have at most eight bytes. Each of those is read as one integer, and the integers are sorted.
_KEY = np.dtype("<u8")
_MASKS = np.array([(1 << 8 * size) - 1 for size in range(_KEY.itemsize + 1)], _KEY)
_SEAM_BYTES, _JOINT_BYTES = (int.from_bytes(mark.encode(), "little") for mark in (SEAM, JOINT))


class WordCounts(NamedTuple):
    """Two lists pass between processes much faster than a dictionary."""

    words: list[str]
    counts: list[int]

    def pairs(self) -> Iterator[tuple[str, int]]:
        return zip(self.words, self.counts, strict=True)


def count_words(terms: bytes) -> WordCounts:
    """What the packed terms of some rows add to the vocabulary: their parts, and their joined words."""
    joined = terms.replace(b"\0", b"")
    data = np.frombuffer(joined, np.uint8)
    ends = np.flatnonzero(data == ord(" "))
    sizes = np.diff(ends, prepend=-1) - 1
    keys = np.ndarray(len(joined), _KEY, joined + bytes(_KEY.itemsize), strides=(1,))[ends - sizes]
    first_two = keys & _MASKS[2]
    is_word = (first_two != _SEAM_BYTES) & (first_two != _JOINT_BYTES) & (sizes > 0)
    is_short = is_word & (sizes <= _KEY.itemsize)

    long = Counter(str(data[np.repeat(is_word & ~is_short, sizes + 1)].data, "utf-8").split())
    distinct, times = np.unique(keys[is_short] & _MASKS[sizes[is_short]], return_counts=True)
    short = b" ".join(distinct.astype(_KEY).view("S8").tolist()).decode().split()
    return WordCounts([*long, *short], [*long.values(), *times.tolist()])
