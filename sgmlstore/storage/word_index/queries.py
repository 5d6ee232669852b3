"""What to ask the word index, for phrases and for substrings.

A hit is the id of a text row. It belongs to the elements that have that id strictly inside them.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from sgmlstore.storage.word_index.lexicon import words_containing, words_with_prefix
from sgmlstore.storage.word_index.terms import JOIN_START, JOINT, LONG_WORD, SEAM
from sgmlstore.text.words import CUT, LONGEST_WORD, is_unspaced, word_spans, words

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session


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
_SYNTAXES = {
    "sqlite": ('"', " *", {"any": " OR ", "all": " AND ", "phrase": " + "}),
    # PostgreSQL's index has no positions, so there a phrase finds the rows that have all its words.
    "postgresql": ("'", ":*", {"any": " | ", "all": " & ", "phrase": " & "}),
}


def any_of(parts: Iterable[WordQuery]) -> WordQuery:
    found = tuple(dict.fromkeys(parts))
    return Group("any", found) if len(found) > 1 else found[0] if found else NOTHING


def written(query: WordQuery, backend: str) -> str:
    """A query in the syntax of FTS5 or of tsquery. No word holds a quotation mark."""
    quote, prefix, operators = _SYNTAXES[backend]
    if isinstance(query, Word):
        return quote + query.word + quote + prefix * query.is_prefix
    return f"({operators[query.kind].join(written(part, backend) for part in query.parts)})"


def _side_by_side(phrase: Phrase) -> WordQuery:
    return phrase[0] if len(phrase) == 1 else Group("phrase", phrase)


def _marked(mark: str, word: Word) -> Word:
    return Word(mark + word.word, word.is_prefix)


def _crossings(phrase: Phrase) -> list[WordQuery]:
    """Finds the text rows in which a phrase may start, to go on in a later row."""
    if len(phrase) == 1:
        return []
    head = phrase[: _ENOUGH_WORDS + 1]
    found = [_side_by_side((*head[:cut], _marked(SEAM, head[cut]))) for cut in range(1, len(head))]
    first, *later = (_marked(JOIN_START, word) for word in head)
    found += first, Group("all", (head[0], any_of(later)))
    return found if head == phrase else [*found, _side_by_side(head)]


class Needle(NamedTuple):
    """Any of some phrases. A phrase may be a single word."""

    phrases: tuple[Phrase, ...]

    @property
    def longest(self) -> int:
        return max(map(len, self.phrases), default=0)

    @property
    def most_rows(self) -> int:
        """How many text rows with words a match can run over: tags may part every two letters."""
        lengths = (
            sum(len(word) for word, _ in phrase) + LONGEST_WORD * sum(word.is_prefix for word in phrase[:-1])
            for phrase in self.phrases
        )
        return max(lengths, default=0)

    @property
    def within_a_row(self) -> WordQuery:
        """Finds every single word, and the phrases that lie in one text row."""
        return any_of(map(_side_by_side, self.phrases))

    @property
    def across_rows(self) -> WordQuery:
        """Finds the rows where the other phrases may start. `pattern` tells whether they do."""
        return any_of(query for phrase in self.phrases for query in _crossings(phrase))

    @property
    def plain(self) -> str:
        """A substring that stands for `pattern` in a word string without JOINT; empty if there is none."""
        if len(self.phrases) != 1:
            return ""
        found, are_prefixes = zip(*self.phrases[0], strict=True)
        return "" if any(are_prefixes[:-1]) else f" {' '.join(found)}{'' if are_prefixes[-1] else ' '}"

    @property
    def pattern(self) -> str:
        """A regular expression for a word string with a space in front. Words hold no special character."""
        patterns = (f"(?:{JOINT} )?".join(map(_word_pattern, phrase)) for phrase in self.phrases)
        return f" (?:{'|'.join(patterns) or NOTHING.word})"


def _word_pattern(word: Word) -> str:
    return f"(?: {JOINT} )?".join(word.word) + f"(?:[^ ]| {JOINT} )*" * word.is_prefix + " "


def contains_needle(text: str) -> Needle:
    """The phrase that CONTAINS looks for. A word before `*` is a prefix."""
    phrase: list[Word] = []
    *starred, rest = text.split("*")
    for part in starred:
        for _, end, word in word_spans(part):
            is_prefix = end == len(part) and not is_unspaced(word)
            phrase.append(Word(word[:LONGEST_WORD], True) if is_prefix else Word(word))
    phrase += map(Word, words(rest))
    return Needle((tuple(phrase),) if phrase else ())


def substring_query(session: Session, pieces: Sequence[str]) -> WordQuery | None:
    """Finds a row in every element whose text is these pieces with anything between them, as in a LIKE.

    It finds others too. None means that the pieces have too little to go by.
    """
    last = len(pieces) - 1
    found = [_Piece(piece, place == 0, place == last) for place, piece in enumerate(pieces) if piece]
    for piece in sorted(found, key=lambda each: -each.weight)[:2]:
        if (query := piece.query(session)) is not None:
            return query
    return None


def _weight(found: Sequence[str]) -> int:
    return sum(_SHORTEST_PART if is_unspaced(word) else len(word) for word in found)


class _Piece:
    """Plain text in a pattern. Its first word may be the end of a longer one, its last the start."""

    def __init__(self, text: str, starts_text: bool, ends_text: bool) -> None:
        found = words(text)
        # An element's text may begin with a combining mark, which the index has in front of the first word.
        may_go_back = not starts_text or not words(text[0])
        self._open_start = may_go_back and words("0" + text)[0] != "0"
        self._open_end = not ends_text and (
            words(text + "0")[-1] != "0" or (bool(found) and is_unspaced(found[-1]))
        )
        if self._open_start and found and is_unspaced(found[0]):
            self._open_start = False
        if self._open_start and found and CUT in found[0]:
            found, self._open_start = found[1:], False
        if len(found) > _ENOUGH_WORDS:
            found, self._open_end = found[:_ENOUGH_WORDS], False
        if shortened := [place for place, word in enumerate(found) if CUT in word]:
            found, self._open_end = found[: shortened[0] + 1], True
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
        if not phrase:
            return first
        # The rest begins in the first word's row or in the next, unless the first word is in a join row.
        ways += _marked(SEAM, phrase[0]), _marked(JOIN_START, phrase[0]), Word(SEAM)
        return Group("all", (first, any_of(ways)))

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
