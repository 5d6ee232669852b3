"""What a search box's text asks for."""

import re
import threading
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any, Literal

from sgmlstore.text.words import is_unspaced, word_spans, words

DEFAULT_LANGUAGE = "english"

# They count for matching, but say too little about a text to count for its rank.
STOP_WORDS = frozenset(
    words(
        "a about after all also an and any are as at be been before being between both but by can could did "
        "do does during each for from had has have he her his how i if in into is it its many may me might "
        "more most much must my no not of on or other our s shall she should so some such t than that the "
        "their them then there these they this those through to under upon was we were what when where "
        "which while who whom whose why will with would you your"
    )
)

_PART = re.compile(r'(?:(?<!\S)([+-]))?(?:["“”]([^"“”]*)["“”]|([^\s"“”]+))')


@dataclass(frozen=True, slots=True)
class Term:
    """One word, which stands for all words of its stem if `stemmed`, or several side by side."""

    words: tuple[str, ...]
    sign: Literal["", "+", "-"] = ""
    stemmed: bool = False


def parse_search(text: str) -> tuple[Term, ...]:
    """The terms of a search: any of the words, `"a phrase"`, `+must` and `-not`. No text is an error."""
    terms: list[Term] = []
    for sign, quoted, bare in _PART.findall(text):
        found = tuple(words(quoted or bare))
        if not found:
            continue
        if quoted or (sign and len(found) > 1):
            terms.append(Term(found, sign))
        else:
            terms += [Term((word,), sign, stemmed=True) for word in found if not is_unspaced(word)]
            terms += [Term(group, sign) for group in _unspaced_groups(found)]
    return tuple(dict.fromkeys(terms))


def ranked_terms(terms: Iterable[Term]) -> list[Term]:
    """The terms that say what a search is about: no `-not`, and stop words only if there is nothing else."""
    wanted = [term for term in terms if term.sign != "-"]
    return [term for term in wanted if not _is_stop_word(term)] or wanted


def _is_stop_word(term: Term) -> bool:
    return term.stemmed and term.words[0] in STOP_WORDS


def without_stop_words(text: str) -> str:
    """A search less the stop words that it does not quote or sign, unless it would then ask for nothing."""
    if all(map(_is_stop_word, ranked_terms(parse_search(text)))):
        return text

    def stripped(part: re.Match[str]) -> str:
        if part[1] or not part[3]:
            return part[0]
        characters = list(part[0])
        for start, end, word in word_spans(part[0]):
            if word in STOP_WORDS:
                characters[start:end] = "." * (end - start)  # a space could turn a hyphen into a sign
        return "".join(characters)

    return _PART.sub(stripped, text)


def _unspaced_groups(found: tuple[str, ...]) -> list[tuple[str, ...]]:
    """Without spaces to go by, pairs of characters stand for words; a lone character stands for itself."""
    pairs: list[tuple[str, ...]] = [pair for pair in pairwise(found) if all(map(is_unspaced, pair))]
    paired = {word for pair in pairs for word in pair}
    return pairs + [(word,) for word in found if is_unspaced(word) and word not in paired]


_stemmers = threading.local()  # a stemmer keeps state between calls


def _stemmer(language: str) -> Any:
    if language not in _stemmers.__dict__:
        import Stemmer

        _stemmers.__dict__[language] = Stemmer.Stemmer(language, 0)
    return _stemmers.__dict__[language]


def languages() -> list[str]:
    """The values of the stemming language."""
    import Stemmer

    return ["none", *Stemmer.algorithms()]


@lru_cache(maxsize=100_000)
def stem(word: str, language: str) -> str:
    """The stem of a folded word. The language `none` leaves words as they are."""
    if language == "none":
        return word
    stemmed = _stemmer(language).stemWord(unicodedata.normalize("NFC", word))
    return "".join(words(stemmed)) or word


def stem_prefix(stemmed: str) -> str:
    """What the words of a stem begin with: stemmers respell the end (`happi`, `possibl`, `die`)."""
    if len(stemmed) == 3 and stemmed.endswith("ie"):
        return stemmed[0]
    return stemmed[: max(len(stemmed) - 1, 2)]
