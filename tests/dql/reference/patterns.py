"""The predicates that look for a pattern in a text."""

import re

from sgmlstore.text.search_terms import DEFAULT_LANGUAGE, parse_search, stem
from sgmlstore.text.words import words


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
            wanted[-1] += "[^ ]*"
    wanted += [re.escape(word) for word in words(rest)]
    return bool(wanted) and regexp(f" {' '.join(words(text))} ", f" {' '.join(wanted)} ")


def match(text, search):
    present = words(text)
    stems = {stem(word, DEFAULT_LANGUAGE) for word in present}
    met = {"": [], "+": [], "-": []}
    for term in parse_search(search):
        side_by_side = f" {' '.join(term.words)} " in f" {' '.join(present)} "
        met[term.sign].append(
            side_by_side or (term.stemmed and stem(term.words[0], DEFAULT_LANGUAGE) in stems)
        )
    return not any(met["-"]) and (all(met["+"]) if met["+"] else any(met[""]))


PATTERNS = {function.__name__: function for function in (like, ilike, regexp, contains, match)}
