"""Where a text may be cut: between sentences, and within one between phrases."""

import re
import unicodedata
from itertools import pairwise

from sgmlstore.ranking.languages import ENGLISH_STOP_WORDS
from sgmlstore.text.sentences import sentence_ends

# A longer text without a full stop, such as a listing, is treated as several sentences.
LONGEST_SENTENCE = 600
# A longer phrase is cut between its words. A word of twice this length is cut anywhere.
_LONGEST_PHRASE = 28

# How a sentence of prose ends, as opposed to a heading, a cell or a line of code.
FULL_STOPS = (
    *"。！？",
    *(f"{stop} " for stop in '.!?)]"”。।؟'),
    *(f"{stop}\n" for stop in (*".!?:。！？।؟", ".)", '."', ".”")),
)

_KANA = "\u3041-\u309f"
_CLOSING = "、。，．！？；：」』）,.)"
# A word with its space; in Japanese, what stands up to the end of a particle or an inflection.
_TOKEN = re.compile(
    rf"[^ \n{_KANA}、，。]{{0,{2 * _LONGEST_PHRASE}}}"
    rf"(?:[{_KANA}]{{1,{_LONGEST_PHRASE}}}[{_CLOSING}]{{0,3}}|[、，。]{{1,3}})?[ \n]?"
)
_CLAUSE_END = frozenset(",;:)–—、，；：。")
_CLAUSE_START = frozenset(
    {"although", "and", "because", "but", "if", "or", "so", "when", "where", "which", "while", "who"}
)


def sentence_starts(text: str) -> list[int]:
    """The offset of each sentence, then the text's length. A line end closes a sentence."""
    starts = [0, *sentence_ends(text)]
    if starts[-1] != len(text):
        starts.append(len(text))
    cuts = [
        cut_at_word(text, start, limit)
        for start, end in pairwise(starts)
        if end - start > LONGEST_SENTENCE
        for limit in range(start + LONGEST_SENTENCE // 2, end - _LONGEST_PHRASE, LONGEST_SENTENCE // 2)
    ]
    return sorted(starts + cuts) if cuts else starts


def cut_at_word(text: str, start: int, limit: int) -> int:
    """An offset at or shortly before `limit` that splits no word, or failing that no character."""
    earliest = max(start, limit - _LONGEST_PHRASE)
    if space := max(text.rfind(" ", earliest, limit), text.rfind("\n", earliest, limit)) + 1:
        return space
    while limit > earliest and unicodedata.category(text[limit]).startswith("M"):
        limit -= 1
    return limit


def phrase_starts(text: str, start: int, end: int) -> list[tuple[int, bool]]:
    """The offset of each phrase of a sentence, and whether a clause begins there.

    A phrase is a few words that belong together: it begins after punctuation, or with the function
    words that lead up to its other words. So a cut between phrases leaves names and numbers whole.
    """
    found = [(start, True)]
    at = begun = start
    last, after_content = "", False
    for token in _TOKEN.findall(text, start, end):
        word = token.rstrip()
        if word and at > start:
            if last in _CLAUSE_END or word[0] == "(" or (after_content and word in _CLAUSE_START):
                found.append((begun := at, True))
            elif after_content and (
                word in ENGLISH_STOP_WORDS or at + len(word) - begun > _LONGEST_PHRASE or "ぁ" <= last <= "ゟ"
            ):
                found.append((begun := at, False))
        if word:
            last, after_content = word[-1], word.lower() not in ENGLISH_STOP_WORDS
        at += len(token)
    return found
