"""Stemmers and stop words."""

import re
import threading
import unicodedata
from collections.abc import Sequence
from functools import cache

import Stemmer

from sgmlstore.text.words import CUT, words

DEFAULT_LANGUAGE = "english"

# The libraries' English lists have 1,300 words, with "system", "index" and "test" among them.
ENGLISH_STOP_WORDS = frozenset(
    """
    a about after all also an and any are as at be been before being between both but by can could did do
    does during each for from had has have he her his how i if in into is it its many may me might more most
    much must my no not of on or other our s shall she should so some such t than that the their them then
    there these they this those through to under upon was we were what when where which while who whom whose
    why will with would you your
    """.split()  # noqa: SIM905
)
_ISO_CODES = dict(
    pair.split(":")
    for pair in """
    arabic:ar armenian:hy basque:eu catalan:ca czech:cs danish:da dutch:nl dutch_porter:nl esperanto:eo
    estonian:et finnish:fi french:fr german:de greek:el hindi:hi hungarian:hu indonesian:id irish:ga
    italian:it lithuanian:lt norwegian:no persian:fa polish:pl portuguese:pt romanian:ro russian:ru
    serbian:hr sesotho:st spanish:es swedish:sv turkish:tr
    """.split()  # noqa: SIM905
)
_LONGEST_STOP_WORD = 6

# The stemmers that work only on a word's end, and the end of a stem that may differ from the word, as in
# "happi". The others also take off prefixes, as for Indonesian, or change vowels, as for Dutch.
_CHANGED_ENDS = dict.fromkeys(
    """
    catalan czech danish greek hindi hungarian italian lithuanian norwegian persian polish porter portuguese
    romanian russian spanish swedish turkish
    """.split(),  # noqa: SIM905
    ".$",
) | {"english": "(?:[ei]|(?<=b)l|(?<=sk)y)$", "finnish": "..$", "french": "..$", "german": "$", "none": "$"}
# What a letter of a stem may have been before the stemmer normalised the spelling.
_OTHER_SPELLINGS = {
    "german": {"a": "ae", "o": "oe", "u": "ue"},
    "persian": {"ا": "أ", "ی": "ئ"},
    "russian": {"е": "ё"},
}

_stemmers = threading.local()  # a stemmer keeps state between calls


def languages() -> list[str]:
    """The names that the language setting accepts."""
    return ["none", *Stemmer.algorithms()]


def composed(word: str) -> str:
    """The index keeps marks apart from their letters, but stemmers and edit distances want them joined."""
    return unicodedata.normalize("NFC", word)


def decomposed(word: str) -> str:
    """A composed word as the index has it."""
    return word if word.isascii() or CUT in word else "".join(words(word)) or word


def stems(found: Sequence[str], language: str) -> list[str]:
    """The stems of composed words. The language `none` leaves them as they are."""
    if language == "none":
        return list(found)
    if language not in _stemmers.__dict__:
        _stemmers.__dict__[language] = Stemmer.Stemmer(language, 0)
    stemmed: list[str] = _stemmers.__dict__[language].stemWords(found)
    # A stemmer can strip a whole word as if it were an ending.
    return stemmed if all(stemmed) else [each or word for each, word in zip(stemmed, found, strict=True)]


def stem(word: str, language: str) -> str:
    return stems([composed(word)], language)[0]


def stem_beginnings(stemmed: str, language: str) -> tuple[str, ...]:
    """Every word of a stem begins with one of these. It is "" where the stemmer can change any part."""
    if language not in _CHANGED_ENDS:
        return ("",)
    kept = stemmed[:2] + re.sub(_CHANGED_ENDS[language], "", stemmed)[2:]
    if language == "english" and len(stemmed) == 3 and stemmed.endswith("ie"):  # "dying" has the stem "die"
        return kept, stemmed[0] + "y"
    others = _OTHER_SPELLINGS.get(language, {})
    respelt = (kept[:at] + others[letter] for at, letter in enumerate(kept) if letter in others)
    return kept, *(each for each in respelt if not each.startswith(kept))


@cache
def stop_words(language: str) -> frozenset[str]:
    """In lower case, with their accents, so that "schön" is not taken for "schon".

    Each library's lists have nouns that people search for, such as "Gott" and "trabajo". Few of those are
    both short and in both libraries.
    """
    if language in ("english", "porter", "none"):
        return ENGLISH_STOP_WORDS
    import stopwordsiso
    from stop_words import safe_get_stop_words

    code = _ISO_CODES.get(language, language)
    listed = set(stopwordsiso.stopwords(code))
    listed &= set(safe_get_stop_words(code)) or listed
    return frozenset(word for word in listed if len(word) <= _LONGEST_STOP_WORD)
