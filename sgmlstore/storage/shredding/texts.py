"""White space and words, for many texts at once. Texts travel as code points, with a NUL after each."""

from collections.abc import Sequence

import numpy as np

from sgmlstore.storage.pages import unescape
from sgmlstore.storage.shredding.columns import Array, lengths, objects, offsets
from sgmlstore.storage.shredding.pieces import RAW_TEXT, Pieces
from sgmlstore.text.characters import WHITE_SPACE
from sgmlstore.text.words import FOLDING, LONGEST_WORD, shortened, without_flags

_SPACE = ord(" ")
_IS_WHITE = np.zeros(ord(max(WHITE_SPACE)) + 2, bool)
_IS_WHITE[list(map(ord, WHITE_SPACE))] = True


def code_points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le"), np.dtype("<u4"))


def _string(codes: Array) -> str:
    return str(codes.data, "utf-32-le")


def _split(joined: str) -> Array:
    return objects(joined.split("\0"))[:-1]


class Runs:
    """Some pieces of character data, each with its white space collapsed and none left at its end."""

    def __init__(self, pieces: Pieces, chosen: Array) -> None:
        self.places = np.flatnonzero(chosen)
        codes = code_points(_unescaped(pieces, chosen))
        is_white = _IS_WHITE.take(codes, mode="clip")
        is_end = codes == 0
        self.ends_with_space = is_white[np.flatnonzero(is_end) - 1]
        is_kept = ~is_white
        is_kept[:-1] |= is_kept[1:] & ~is_end[1:]
        self.codes = codes[is_kept]
        np.putmask(self.codes, is_white[is_kept], _SPACE)
        bounds = np.append(0, np.flatnonzero(self.codes == 0) + 1)
        self.lengths = np.diff(bounds) - 1
        self.is_blank = self.lengths == 0
        self.starts_with_space = self.codes[bounds[:-1]] == _SPACE
        self.first = self.codes[bounds[:-1] + self.starts_with_space]
        self.last = self.codes[bounds[1:] - 2]

    def strings(self) -> Array:
        return _split(_string(self.codes))


def _unescaped(pieces: Pieces, chosen: Array) -> str:
    data, is_raw = pieces.bytes_of(chosen), pieces.kinds[chosen] == RAW_TEXT
    if not is_raw.any():
        return unescape(str(data.data, "utf-8"))
    texts = _split(str(data.data, "utf-8"))
    texts[is_raw] = [text.replace("&", "&amp;") for text in texts[is_raw]]
    return unescape("\0".join([*texts, ""]))


def word_strings_of(texts: Sequence[str]) -> Array:
    return word_strings(code_points("\0".join([*texts, ""])))[0]


def word_strings(codes: Array) -> tuple[Array, Array]:
    """The `word_string` of each text, and the number of its words."""
    folded = without_flags(_string(_folded(codes))).replace("\0", " \0")
    data = np.frombuffer(folded.encode(), np.uint8)
    is_kept = data != _SPACE
    is_kept[1:] |= data[:-1] > _SPACE
    data = data[is_kept]
    gaps = np.flatnonzero(data <= _SPACE)
    ends = np.flatnonzero(data[gaps] == 0)
    strings = _split(str(data.data, "utf-8"))
    long_words = np.flatnonzero(np.diff(gaps, prepend=-1) > LONGEST_WORD + 1)
    for text in set(np.searchsorted(ends, long_words).tolist()):
        strings[text] = "".join(f"{shortened(word)} " for word in strings[text].split())
    return strings, np.diff(ends, prepend=-1) - 1


def _folded(codes: Array) -> Array:
    """What `str.translate` gives with FOLDING, several times as fast, and with each NUL kept."""
    indexes = codes.astype(np.intp)
    is_present = np.zeros(int(codes.max(initial=0)) + 1, bool)
    is_present[indexes] = True
    present = np.flatnonzero(is_present)
    replacements = [FOLDING[code] if code else "\0" for code in present.tolist()]
    pool = code_points("".join(replacements) + " ")
    sizes, starts = np.zeros(len(is_present), np.uint8), np.zeros(len(is_present), np.int32)
    sizes[present] = lengths(replacements)
    starts[present] = offsets(sizes[present])[:-1]
    folded: Array = pool[starts].take(indexes)
    if (sizes[present] == 1).all():
        return folded
    copies = sizes.take(indexes)
    uneven = np.flatnonzero(copies != 1)
    folded = np.repeat(folded, copies)
    # Each of those now stands as copies of its first character. The others are written over them.
    size = copies[uneven].astype(np.intp)
    target, source = uneven + offsets(size - 1)[:-1], starts[indexes[uneven]]
    for step in range(1, int(size.max())):
        is_longer = size > step
        size, target, source = size[is_longer], target[is_longer], source[is_longer]
        folded[target + step] = pool[source + step]
    return folded
