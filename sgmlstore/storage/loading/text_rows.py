"""Character data to text rows: the spaces between them, their words, and their terms in the word index."""

from collections import Counter
from collections.abc import Iterable
from itertools import repeat
from operator import itemgetter

import numpy as np

from sgmlstore.storage.constants import LONG_WORD, SEAM
from sgmlstore.storage.loading.columns import Array, Columns, lengths, objects
from sgmlstore.text.runs import continues, is_letter_or_digit, open_word
from sgmlstore.text.words import CUT, word_string, words

_CACHED_CHARACTERS = 2_000_000
_SPACE, _LETTER, _OTHER = " a."


class WordCache(dict[str, str]):
    """The word string of each white-space chunk. No word reaches past white space, and most chunks recur."""

    def __init__(self) -> None:
        self._characters = 0

    def __missing__(self, chunk: str) -> str:
        self._characters += len(chunk)
        found = self[chunk] = word_string(chunk)
        return found

    def collapse_and_spell(self, texts: list[str]) -> tuple[list[str], list[str]]:
        """For texts that are not blank: each with its white space collapsed, and each one's word string."""
        if not texts:
            return [], []
        if self._characters > _CACHED_CHARACTERS:
            self.clear()
            self._characters = 0
        self["\0"] = "\0"
        chunks = " \0 ".join(texts).split()
        return " ".join(chunks).split(" \0 "), "".join(map(self.__getitem__, chunks)).split("\0")


def index_terms(word_strings: list[str], documents: list[int]) -> list[str]:
    """What the word index holds for each of these consecutive text rows; "" for a row without words."""
    terms = []
    seam, seam_document = "", None
    for own, document in zip(reversed(word_strings), reversed(documents), strict=True):
        if own:
            row = f"{own}{SEAM}{seam} " if document == seam_document else own
            terms.append(f"{row}{LONG_WORD} " if CUT in own else row)
            seam, seam_document = own.partition(" ")[0], document
        else:
            terms.append("")
    return terms[::-1]


def count_words(word_strings: Iterable[str]) -> Counter[str]:
    return Counter("".join(word_strings).split())


class TextRows:
    """Takes a document's runs of character data as they come, and gives rows once their words are known."""

    def __init__(self, cache: WordCache) -> None:
        self._cache = cache
        self._waiting = Columns()
        self._settled = 0  # how many of the waiting rows have their final words
        self._last_class = ord(_SPACE)
        self._open_word = ""

    def add(self, runs: Columns) -> Columns:
        """The rows, with the words that they have alone, of runs that are not blank.

        Runs have an `id`, a `document` and their `data`, and say what lies between them and the run before:
        `is_first` in its document, `after_space`, or `after_edge`, which parts letters and digits only.
        """
        data = runs["data"].tolist()
        first, last = _classes(map(itemgetter(0), data)), _classes(map(itemgetter(-1), data))
        before = np.concatenate(([self._last_class], last))
        self._last_class, before = before[-1], before[:-1]
        would_fuse = (before == ord(_LETTER)) & (first == ord(_LETTER))
        is_parted = runs["after_space"] | (before == ord(_SPACE)) | (first == ord(_SPACE))
        is_parted |= runs["after_edge"] & would_fuse
        texts, word_strings = self._cache.collapse_and_spell(data)
        rows = Columns(
            id=runs["id"],
            document=runs["document"],
            text=objects(texts),
            words=objects(word_strings),
            word_count=np.fromiter(map(str.count, word_strings, repeat(" ")), np.int64, len(texts)),
            has_space=is_parted & ~runs["is_first"],
            is_joined=np.zeros(len(texts), bool),  # a word runs into it from the row before
            is_split=np.zeros(len(texts), bool),  # its words are not those that it has alone
        )
        self._join_words(rows, texts, np.flatnonzero(~is_parted & ~runs["is_first"]).tolist())
        rows["text"][rows["has_space"]] = " " + rows["text"][rows["has_space"]]
        rows["length"] = lengths(texts) + rows["has_space"]
        self._waiting = self._waiting.followed_by(rows)
        return rows

    def take_finished(self, open_document: int) -> Columns:
        """The rows that nothing to come in this document can change."""
        rows = self._waiting
        stop = rows.size
        is_open = bool(stop) and rows["document"][-1] == open_document
        if is_open:
            stop = int(np.flatnonzero(~rows["is_joined"])[-1])
        self._mend_split_words(rows, stop)
        is_finished = np.arange(rows.size) < stop
        terms = objects(index_terms(rows["words"][:stop].tolist(), rows["document"][:stop].tolist()))
        if is_open:
            # The last row with words has to name the next word.
            is_finished[np.flatnonzero(rows["word_count"][:stop])[-1:]] = False
        self._waiting = rows.take(~is_finished)
        self._settled = stop - int(np.count_nonzero(is_finished))
        finished = Columns({name: rows[name][is_finished] for name in ("id", "document", "text", "words")})
        finished["terms"] = terms[is_finished[:stop]]
        finished["split_words"] = np.where(rows["is_split"][is_finished], finished["words"], np.array(None))
        return finished

    def _join_words(self, rows: Columns, texts: list[str], touching: list[int]) -> None:
        carried: dict[int, str] = {}

        def open_before(row: int) -> str:
            return open_word(texts[row - 1], carried.get(row - 1, "")) if row else self._open_word

        for row in touching:
            stand_in = open_before(row)
            if continues(stand_in, texts[row][0]):
                carried[row] = stand_in
                rows["is_joined"][row] = True
                rows["word_count"][row] = len(words(stand_in + texts[row])) - 1
        self._open_word = open_before(len(texts))

    def _mend_split_words(self, rows: Columns, stop: int) -> None:
        """Gives each word that runs through several rows, whole, to the row where it starts."""
        is_joined = np.append(rows["is_joined"][self._settled : stop], False)
        bounds = np.flatnonzero(is_joined[1:] != is_joined[:-1]).reshape(-1, 2) + self._settled
        for first, last in bounds.tolist():
            whole, start = words("".join(rows["text"][first : last + 1])), 0
            for row, count in enumerate(rows["word_count"][first : last + 1].tolist(), first):
                mended = "".join(f"{word} " for word in whole[start : start + count])
                rows["is_split"][row] = mended != rows["words"][row]
                rows["words"][row] = mended
                start += count


class _Classes(dict[int, str]):
    def __missing__(self, code: int) -> str:
        self[code] = _SPACE if chr(code).isspace() else _LETTER if is_letter_or_digit(chr(code)) else _OTHER
        return self[code]


_CLASSES = _Classes()


def _classes(characters: Iterable[str]) -> Array:
    return np.frombuffer("".join(characters).translate(_CLASSES).encode(), np.uint8)
