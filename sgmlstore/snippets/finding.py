"""Where terms stand in a text, by the tokenizer's rules but without tokenizing the text.

The text is folded to a string of the same length, which `str.find` can search. Only words with a
character that does not fold to exactly one (marks, ligatures, soft hyphens) go through the tokenizer.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from typing import TypeAlias

from sgmlstore.text.search_terms import stem, stem_prefix
from sgmlstore.text.words import CUT, LONGEST_WORD, UNSPACED, word_spans, words

Span: TypeAlias = tuple[int, int]

_IRREGULAR = "\ufffe"  # a noncharacter, which stands for whatever does not fold to one character
_BEYOND_ASCII = re.compile("[^\x00-\x7f].{0,40}")
_ASCII_FOLDING = bytes(code if code > 0x7F or chr(code).isalnum() else 0x20 for code in range(256)).lower()
_LETTER = f"[^ {UNSPACED.pattern[1:]}"
_WORD = re.compile(f"(?<!{_LETTER}){_LETTER}+|{UNSPACED.pattern}")
_IRREGULAR_STRETCH = re.compile(f"(?<![^ ])[^ {_IRREGULAR}]*+{_IRREGULAR}[^ ]*")
_NOT_SPACE = re.compile("[^ ]")


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order, and as one where they meet, as pairs of Japanese characters or a phrase and a word do."""
    found: list[Span] = []
    for start, end in sorted(spans):
        if found and start <= found[-1][1]:
            found[-1] = found[-1][0], max(end, found[-1][1])
        else:
            found.append((start, end))
    return found


def _composed(word: str) -> str:
    return unicodedata.normalize("NFC", word)


def _spelling(word: str) -> str:
    return word if len(word) <= LONGEST_WORD else _composed(words(word)[0])


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        alone = words(character)
        if words(f"0{character}0") == ["0", "0"]:
            folded = " "
        elif len(alone) == 1 and unicodedata.category(character)[0] != "M":
            folded = _composed(alone[0])
        else:
            folded = ""
        self[code] = folded if len(folded) == 1 else _IRREGULAR
        return self[code]


_FOLDING = _Folding()


@lru_cache(maxsize=100_000)
def _stem_of(composed: str, language: str) -> str:
    return stem(composed if CUT in composed else "".join(words(composed)), language)


class Finder:
    """A text that is ready to be searched. `folded` is as long as it, with spaces between its words."""

    def __init__(self, text: str) -> None:
        regular = text if text.isascii() else _BEYOND_ASCII.sub(lambda m: m[0].translate(_FOLDING), text)
        self.folded = regular.encode().translate(_ASCII_FOLDING).decode()
        # The end and the spelling of each word that only the tokenizer can fold, by its start.
        self._irregular: dict[int, tuple[int, str]] = {}
        if _IRREGULAR in self.folded:
            self.folded = _IRREGULAR_STRETCH.sub(partial(self._tokenize, text), self.folded)

    def stems(self, word: str, language: str) -> list[Span]:
        """The words that have the stem of this one."""
        wanted = stem(word, language)
        prefix = _composed(stem_prefix(wanted))
        found = self._beginning_with(prefix)
        if not _composed(word).startswith(prefix):  # some stemmers respell the middle of a word
            found = sorted({*found, *self._beginning_with(_composed(word))})
        return [(start, end) for start, end, other in found if _stem_of(other, language) == wanted]

    def phrases(self, phrase: Sequence[str]) -> list[Span]:
        """The places where these words stand side by side."""
        first, *rest = map(_composed, phrase)
        spans = []
        for start, end, word in self._beginning_with(first):
            if word != first:
                continue
            for wanted in rest:
                end, word = self._word_after(end)
                if word != wanted:
                    break
            else:
                spans.append((start, end))
        return spans

    def _tokenize(self, text: str, stretch: re.Match[str]) -> str:
        """Note the words of a stretch, and give what hides it from the scan."""
        start, end = stretch.span()
        for first, last, word in word_spans(text[start:end]):
            self._irregular.setdefault(start + first, (start + last, _composed(word)))
        return _IRREGULAR * (end - start)

    def _beginning_with(self, prefix: str) -> list[tuple[int, int, str]]:
        prefix = prefix[:LONGEST_WORD]
        folded, irregular = self.folded, self._irregular
        found = []
        at = folded.find(prefix)
        while at >= 0:
            if word := _WORD.match(folded, at):
                found.append((at, word.end(), _spelling(word[0])))
            at = folded.find(prefix, at + 1)
        if irregular:
            found += [(at, end, word) for at, (end, word) in irregular.items() if word.startswith(prefix)]
            found.sort()
        return found

    def _word_after(self, offset: int) -> tuple[int, str]:
        while letter := _NOT_SPACE.search(self.folded, offset):
            if letter.start() in self._irregular:
                return self._irregular[letter.start()]
            if letter[0] != _IRREGULAR and (word := _WORD.match(self.folded, letter.start())):
                return word.end(), _spelling(word[0])
            offset = letter.end()
        return offset, ""
