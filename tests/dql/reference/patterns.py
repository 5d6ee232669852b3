"""The predicates that look for a pattern in a text."""

import re
from itertools import combinations

from sgmlstore.ranking.languages import DEFAULT_LANGUAGE, stem, stop_words
from sgmlstore.text.search_terms import parse_search
from sgmlstore.text.words import word_spans, words
from tests.dql.reference.text import TAG


def like(text, pattern, escape=None):
    ends = {0}  # where in the text the pattern so far can end
    characters = iter(pattern)
    for character in characters:
        if character == escape:
            character = next(characters)
        elif character == "%":
            ends = set(range(min(ends), len(text) + 1)) if ends else ends
            continue
        elif character == "_":
            character = ""
        ends = {end + 1 for end in ends if end < len(text) and text.startswith(character, end)}
    return len(text) in ends


def ilike(text, pattern, escape=None):
    return like(text.lower(), pattern.lower(), escape and escape.lower())


def regexp(text, pattern):
    return re.search(pattern, text) is not None


def contains(text, phrase):
    *starred, rest = phrase.split("*")
    wanted = []
    for piece in starred:
        wanted += [re.escape(word) for word in words(piece)]
        if words(piece) and len(words(piece + "a")) == len(words(piece)):
            wanted[-1] += ".*"
    return _has_phrase(_occurrences(text), wanted + [re.escape(word) for word in words(rest)])


def match(text, search):
    occurrences = _occurrences(text)
    stems = {stem(word, DEFAULT_LANGUAGE) for _, _, word in occurrences}
    met = {"": [], "+": [], "-": []}
    for term in _without_stop_words(search):
        met[term.sign].append(
            _has_phrase(occurrences, [re.escape(word) for word in term.words])
            or (term.stemmed and stem(term.words[0], DEFAULT_LANGUAGE) in stems)
        )
    return not any(met["-"]) and (all(met["+"]) if met["+"] else any(met[""]))


def _without_stop_words(search):
    """The terms, less unsigned and unquoted stop words, unless nothing else is wanted."""
    terms, listed = parse_search(search), stop_words(DEFAULT_LANGUAGE)
    kept = [t for t in terms if not (t.is_plain_word and search[slice(*t.span)].lower() in listed)]
    return kept if any(term.sign != "-" for term in kept) else terms


def _occurrences(text_with_tags):
    """Each word as (start, end, word), where a word starts at the number at which the one before ends.

    A word that tags run through is there whole, and so is each run of its parts.
    """
    text = text_with_tags.replace(TAG, "")
    tags = {found.start() - before for before, found in enumerate(re.finditer(TAG, text_with_tags))}
    occurrences, position = [], 0
    for start, end, word in word_spans(text):
        cuts = [start, *sorted(tag for tag in tags if start < tag < end), end]
        last = len(cuts) - 1
        occurrences.append((position, position + last, word))
        for left, right in combinations(range(len(cuts)), 2) if last > 1 else ():
            for part in words(text[cuts[left] : cuts[right]]):
                occurrences.append((position + left, position + right, part))
        position += last
    return occurrences


def _has_phrase(occurrences, patterns):
    ends = {start for start, _, _ in occurrences} if patterns else set()
    for pattern in patterns:
        ends = {end for start, end, word in occurrences if start in ends and re.fullmatch(pattern, word)}
    return bool(ends)


TEXT_PATTERNS = {function.__name__: function for function in (like, ilike, regexp)}
WORD_PATTERNS = {function.__name__: function for function in (contains, match)}
