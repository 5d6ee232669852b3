"""Which words a term stands for. The same patterns pick words from the index and from a text."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress

from sgmlstore.ranking.languages import composed, stem, stem_beginnings, stems
from sgmlstore.text.search_terms import Term
from sgmlstore.text.words import LONGEST_WORD


@dataclass(frozen=True)
class WordPattern:
    """A word in NFC, and which variants match it. Inflections of one word give equal patterns."""

    word: str = field(compare=False)
    language: str | None = None  # if given, all words with the same stem match
    is_prefix: bool = False
    edits: int = 0
    _identity: tuple[str, ...] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        is_stem = self.language and not self.edits
        object.__setattr__(self, "_identity", (self.stem, *self._own_beginnings) if is_stem else (self.word,))

    @property
    def is_literal(self) -> bool:
        return not (self.language or self.is_prefix or self.edits)

    @cached_property
    def beginnings(self) -> tuple[str, ...]:
        """Every word that fits begins with one of these."""
        return ("",) if self.edits else self._own_beginnings

    def select(self, words: Sequence[str]) -> list[str]:
        """Those of some composed words that fit."""
        beginnings = self._own_beginnings
        found = [word for word in words if word.startswith(beginnings)]
        if self.language:
            found = list(compress(found, map(self.stem.__eq__, stems(found, self.language))))
        elif not self.is_prefix:
            found = [word for word in found if word == self.word]
        return list({*found, *near_spellings(self.word, words, self.edits)}) if self.edits else found

    @cached_property
    def stem(self) -> str:
        return stem(self.word, self.language or "none")

    @cached_property
    def _own_beginnings(self) -> tuple[str, ...]:
        word = self.word[:LONGEST_WORD]
        if not self.language:
            return (word,)
        found = tuple(each[:LONGEST_WORD] for each in stem_beginnings(self.stem, self.language))
        # A stemmer's list of exceptions can give a word any stem.
        return found if word.startswith(found) else (*found, word)


@dataclass(frozen=True)
class Pattern:
    """Words side by side. With `near`, those patterns in any order, and at most `gap` other words."""

    words: tuple[WordPattern, ...]
    near: tuple[Pattern, ...] = ()
    gap: int = 0
    accented: tuple[str, ...] = ()  # if given, the text must have these very accents

    @property
    def is_one_word(self) -> bool:
        """Whether the index finds its matches without any text being read."""
        return len(self.words) == 1 and not self.accented


def pattern_of(term: Term, language: str) -> Pattern:
    *first, last = map(composed, term.words)
    ending = WordPattern(last, language if term.stemmed else None, term.prefix, term.edits)
    near = tuple(pattern_of(part, language) for part in term.near)
    return Pattern((*map(WordPattern, first), ending), near, term.gap, term.accented)


def near_spellings(word: str, words: Sequence[str], edits: int) -> dict[str, int]:
    """The words within so many edits, each with its distance. Swapping two neighbours is one edit."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    found = process.extract(word, words, scorer=OSA.distance, score_cutoff=edits, limit=None)
    return {other: int(distance) for other, distance, _ in found}
