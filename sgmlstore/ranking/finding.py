"""Where a pattern stands in a text, by the tokenizer's rules but without tokenizing the text.

The text is folded to a string of the same length, which `str.find` can search. Only words with a
character that does not fold to exactly one (marks, ligatures, soft hyphens) go through the tokenizer.
"""

import re
import sys
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice
from typing import TypeAlias

import numpy as np

from sgmlstore.ranking.languages import composed
from sgmlstore.ranking.patterns import Pattern, WordPattern
from sgmlstore.text.characters import MARK, class_of
from sgmlstore.text.search_terms import accented_words
from sgmlstore.text.words import LONGEST_WORD, UNSPACED, word_spans, words

Span: TypeAlias = tuple[int, int]

_IRREGULAR = "\ufffe"  # a noncharacter, which stands for whatever does not fold to one character
# What each code point folds to, or 0 until it is first met.
_FOLDING = np.zeros(sys.maxunicode + 1, "<u4")
_ASCII_FOLDING = bytes(code if chr(code).isalnum() else 0x20 for code in range(256)).lower()
_LETTER = f"[^ {UNSPACED.pattern[1:]}"
_WORD = re.compile(f"(?<!{_LETTER}){_LETTER}+|{UNSPACED.pattern}")
_TWO_LETTERS = re.compile(f"{_LETTER}{{2}}")
_IRREGULAR_TO_SPACE = re.compile(f"{_IRREGULAR}[^ ]*")
_NOT_SPACE = re.compile("[^ ]")


def merged(spans: Iterable[Span], *, if_touching: bool = True) -> list[Span]:
    """Sorts spans and joins those that overlap, as the matches of a phrase and of one of its words do."""
    found: list[Span] = []
    for start, end in sorted(spans):
        if found and start < found[-1][1] + if_touching:
            found[-1] = found[-1][0], max(end, found[-1][1])
        else:
            found.append((start, end))
    return found


def _folded(character: str) -> str:
    alone = words(character)
    if words(f"0{character}0") == ["0", "0"]:
        return " "
    folded = composed(alone[0]) if len(alone) == 1 and class_of(character) != MARK else ""
    return folded if len(folded) == 1 else _IRREGULAR


def _fold(text: str) -> str:
    """Both ways are many times as quick as `str.translate`."""
    if text.isascii():
        return text.encode().translate(_ASCII_FOLDING).decode()
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), _FOLDING.dtype)
    if "\0" in (folded := str(_FOLDING.take(codes).data, "utf-32-le")):
        for character in set(text):
            _FOLDING[ord(character)] = _FOLDING[ord(character)] or ord(_folded(character))
        return _fold(text)
    return folded


class Finder:
    """A text that is ready to be searched. `folded` is as long as it, with spaces between its words.

    `tags` are the offsets, in order, at which a tag stood. A word that one runs through is also found by
    its parts, as it is in the index.
    """

    def __init__(self, text: str, tags: Sequence[int] = ()) -> None:
        self.text = text
        self.folded = _fold(text)
        # The words that a scan of `folded` cannot find. Each start offset has their ends and the words.
        self._listed: dict[int, list[tuple[int, str]]] = defaultdict(list)
        if _IRREGULAR in self.folded:
            self._list_irregular_runs()
        self._list_parts([at for at in tags if at and _TWO_LETTERS.match(self.folded, at - 1)])

    def find(self, pattern: Pattern) -> list[Span]:
        """The start and end of each match, in order."""
        if pattern.near:
            return self._near(pattern)
        spans = self._words_like(pattern.words[0])
        for word in pattern.words[1:]:
            spans = [(start, end) for start, reached in spans for end in self._ends_of_next(word, reached)]
        if pattern.accented:
            written = {self.text[start:end] for start, end in spans}
            right = set(filter(partial(_has_accents, pattern), written))
            spans = [(start, end) for start, end in spans if self.text[start:end] in right]
        return list(dict.fromkeys(spans)) if self._listed else spans

    def _words_like(self, pattern: WordPattern) -> list[Span]:
        folded, beginnings = self.folded, pattern.beginnings
        found: list[tuple[int, int, str]] = []
        for beginning in beginnings:
            if not beginning:
                found += [(*word.span(), _indexed(word[0])) for word in _WORD.finditer(folded)]
                continue
            at = folded.find(beginning)
            while at >= 0:
                if word := _WORD.match(folded, at):
                    found.append((at, word.end(), _indexed(word[0])))
                at = folded.find(beginning, at + 1)
        for start, listed in self._listed.items():
            for end, other in listed:
                if other.startswith(beginnings):
                    found.append((start, end, other))
        if not found:
            return []
        fitting = set(
            pattern.select([word for word in {word for _, _, word in found} if word[0] != _IRREGULAR])
        )
        return sorted({(start, end) for start, end, word in found if word in fitting})

    def _ends_of_next(self, pattern: WordPattern, offset: int) -> list[int]:
        """The end of the next word, if it matches. A word that tags run through has several possible ends."""
        while letter := _NOT_SPACE.search(self.folded, offset):
            found = list(self._listed.get(letter.start(), ()))
            if letter[0] != _IRREGULAR and (word := _WORD.match(self.folded, letter.start())):
                found.append((word.end(), _indexed(word[0])))
            if found:
                return [end for end, word in found if word == pattern.word or pattern.select([word])]
            offset = letter.end()
        return []

    def _near(self, pattern: Pattern) -> list[Span]:
        """The shortest spans that hold all the parts, where those are close enough. None overlaps another."""
        parts = list(dict.fromkeys(pattern.near))
        places = sorted(
            (end, start, part) for part, each in enumerate(parts) for start, end in self.find(each)
        )
        most = len(pattern.words) + pattern.gap
        starts: list[list[int]] = [[] for _ in parts]
        needed = [pattern.near.count(part) for part in parts]
        spans = []
        for end, start, part in places:
            starts[part].append(start)
            if all(len(seen) >= count for seen, count in zip(starts, needed, strict=True)):
                first = min(seen[-count] for seen, count in zip(starts, needed, strict=True))
                if not any(islice(word_spans(self.text[first:end]), most, None)):
                    spans.append((first, end))
                    starts = [[] for _ in parts]
        return spans

    def _list_irregular_runs(self) -> None:
        """Tokenizes such runs of letters into `_listed`. Placeholders make the scan skip them."""
        folded, end = self.folded, 0
        pieces: list[str] = []
        tokenized: dict[str, list[tuple[int, int, str]]] = {}
        for rest in _IRREGULAR_TO_SPACE.finditer(folded):
            start = folded.rfind(" ", 0, rest.start()) + 1
            pieces += folded[end:start], _IRREGULAR * (rest.end() - start)
            if (run := self.text[start : (end := rest.end())]) not in tokenized:
                tokenized[run] = [(first, last, composed(word)) for first, last, word in word_spans(run)]
            for first, last, word in tokenized[run]:
                self._listed[start + first].append((start + last, word))
        self.folded = "".join(pieces) + folded[end:]

    def _list_parts(self, tags: list[int]) -> None:
        """List each part of the words that these tags run through, and each run of parts."""
        folded, reached = self.folded, 0
        for tag in tags:
            if tag < reached:
                continue
            start, space = folded.rfind(" ", 0, tag) + 1, folded.find(" ", tag)
            reached = len(folded) if space < 0 else space
            for first, last, _ in word_spans(self.text[start:reached]):
                inner = tags[bisect_right(tags, start + first) : bisect_left(tags, start + last)]
                cuts = [start + first, *inner, start + last] if inner else []
                for number, cut in enumerate(cuts):
                    for end in cuts[number + 1 : max(number + 2, bisect_right(cuts, cut + LONGEST_WORD))]:
                        self._listed[cut] += [(end, composed(word)) for word in words(self.text[cut:end])]


def _indexed(word: str) -> str:
    return word if len(word) <= LONGEST_WORD else composed("".join(words(word)) or word)


def _has_accents(pattern: Pattern, written: str) -> bool:
    # Joined, because a phrase may go from one part of a word to the next.
    found, wanted = "".join(accented_words(written)), "".join(pattern.accented)
    return found.startswith(wanted) if pattern.words[-1].is_prefix else found == wanted
