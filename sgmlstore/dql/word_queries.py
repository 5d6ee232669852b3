"""What to ask the word index, for phrases and for pieces of text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, TypeAlias

from sgmlstore.dql.patterns import Like
from sgmlstore.storage.session import Session
from sgmlstore.storage.tables import LONG_WORD, SEAM
from sgmlstore.storage.vocabulary import words_containing, words_with_prefix
from sgmlstore.text.words import CUT, LONGEST_WORD, is_unspaced, word_spans, words


class Word(NamedTuple):
    word: str
    is_prefix: bool = False


class Group(NamedTuple):
    kind: Literal["any", "all", "phrase"]
    parts: tuple[WordQuery, ...]


WordQuery: TypeAlias = Word | Group
Phrase: TypeAlias = tuple[Word, ...]

NOTHING = Word(SEAM * 3)
# This many words of a phrase narrow it down enough; the rest are checked in the text.
_ENOUGH_WORDS = 8
_SHORTEST_PART = 3
_MOST_EXPANSIONS = 500


def any_of(parts: Iterable[WordQuery]) -> WordQuery:
    found = tuple(dict.fromkeys(parts))
    return Group("any", found) if len(found) > 1 else found[0] if found else NOTHING


def _side_by_side(phrase: Phrase) -> WordQuery:
    return phrase[0] if len(phrase) == 1 else Group("phrase", phrase)


def _after_seam(word: Word) -> Word:
    return Word(SEAM + word.word, word.is_prefix)


def _crossings(phrase: Phrase) -> list[WordQuery]:
    """Finds the text rows in which a phrase may start, to go on in a later row."""
    head = phrase[: _ENOUGH_WORDS + 1]
    found = [_side_by_side((*head[:cut], _after_seam(head[cut]))) for cut in range(1, len(head))]
    return found if head == phrase else [*found, _side_by_side(head)]


class Needle(NamedTuple):
    """Any of some phrases."""

    phrases: tuple[Phrase, ...]

    @property
    def longest(self) -> int:
        return max(map(len, self.phrases), default=0)

    @property
    def within_a_row(self) -> WordQuery:
        phrases = self.phrases
        return _side_by_side(phrases[0]) if len(phrases) == 1 else any_of(map(_side_by_side, phrases))

    @property
    def across_rows(self) -> WordQuery:
        return any_of(query for phrase in self.phrases for query in _crossings(phrase))

    @property
    def plain(self) -> str:
        """The pattern as plain text, which is much quicker to look for; empty if it is more than that."""
        if len(self.phrases) != 1:
            return ""
        spelt, are_prefixes = zip(*self.phrases[0], strict=True)
        return "" if any(are_prefixes[:-1]) else f" {' '.join(spelt)}{'' if are_prefixes[-1] else ' '}"

    @property
    def pattern(self) -> str:
        """A regular expression for a word string with a space in front. Words hold no special character."""
        spelt = ("".join(f"{w.word}{'[^ ]*' * w.is_prefix} " for w in phrase) for phrase in self.phrases)
        return f" (?:{'|'.join(spelt) or NOTHING.word})"


def contains_needle(text: str) -> Needle:
    phrase: list[Word] = []
    *starred, rest = text.split("*")
    for part in starred:
        for _, end, word in word_spans(part):
            is_prefix = end == len(part) and not is_unspaced(word)
            phrase.append(Word(word[:LONGEST_WORD], True) if is_prefix else Word(word))
    phrase += map(Word, words(rest))
    return Needle((tuple(phrase),) if phrase else ())


def like_query(session: Session, like: Like) -> WordQuery | None:
    """Finds at least the text rows in which a match starts. None if the pattern has too little to go by."""
    last = len(like.pieces) - 1
    pieces = [_Piece(piece, place == 0, place == last) for place, piece in enumerate(like.pieces) if piece]
    for piece in sorted(pieces, key=lambda each: -each.weight)[:2]:
        if (query := piece.query(session)) is not None:
            return query
    return None


def _weight(found: Sequence[str]) -> int:
    return sum(_SHORTEST_PART if is_unspaced(word) else len(word) for word in found)


class _Piece:
    """Plain text in a pattern. Its first word may be the end of a longer one, its last the start."""

    def __init__(self, text: str, starts_text: bool, ends_text: bool) -> None:
        found = words(text)
        self._open_start = not starts_text and words("0" + text)[0] != "0"
        self._open_end = not ends_text and (
            words(text + "0")[-1] != "0" or (bool(found) and is_unspaced(found[-1]))
        )
        if self._open_start and found and is_unspaced(found[0]):
            self._open_start = False
        if self._open_start and found and CUT in found[0]:
            found, self._open_start = found[1:], False
        if len(found) > _ENOUGH_WORDS:
            found, self._open_end = found[:_ENOUGH_WORDS], False
        self._words = found
        self.weight = _weight(found)

    def query(self, session: Session) -> WordQuery | None:
        found = self._words
        endings = self._first_words(session) if self._open_start and found else None
        rest = found[1:] if self._open_start else found
        if endings is None and (not rest or (self._open_end and _weight(rest) < _SHORTEST_PART)):
            return None
        phrase = tuple(map(Word, rest))
        if self._open_end and rest:
            phrase = (*phrase[:-1], _starting(session, rest[-1][:LONGEST_WORD]))
        ways = [_side_by_side(phrase), *_crossings(phrase)] if phrase else []
        if endings is None:
            return any_of(ways)
        first = any_of([*map(Word, endings), Word(LONG_WORD)])
        return Group("all", (first, any_of([_after_seam(phrase[0]), *ways]))) if phrase else first

    def _first_words(self, session: Session) -> list[str] | None:
        part = self._words[0]
        if len(part) < _SHORTEST_PART:
            return None
        found = words_containing(session, part, _MOST_EXPANSIONS + 1)
        if len(found) > _MOST_EXPANSIONS:
            return None
        return found if self._open_end and len(self._words) == 1 else [w for w in found if w.endswith(part)]


def _starting(session: Session, start: str) -> Word:
    # The index finds a whole word much faster than a prefix, and often only one word has the prefix.
    found = words_with_prefix(session, start, 2)
    return Word(start, True) if len(found) > 1 else Word(found[0] if found else start)
