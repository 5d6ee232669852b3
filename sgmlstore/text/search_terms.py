"""The syntax of a search box: its text as terms. No text is an error."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal, TypeAlias

from sgmlstore.text.characters import INVISIBLE, class_of
from sgmlstore.text.words import is_unspaced, word_spans, words

Sign: TypeAlias = Literal["", "+", "-"]

# Each of these stands for one ASCII character, so that offsets into the text stay right.
_AS_ASCII = str.maketrans(
    {**dict.fromkeys("“”„‟«»‹›「」『』｢｣〝〞〟＂", '"'), **dict(zip("＋－−＊～〜", "+--*~~", strict=True))}
)
_TOKEN = re.compile(
    r"""(?:(?<!\S)(?P<sign>[+-]))?
    (?:"(?P<quoted>[^"]*)"(?:~(?P<gap>\d{1,4})(?!\w))? | (?P<bare>[^\s"]+))""",
    re.VERBOSE,
)
_SUFFIX = re.compile(r"(?:(?P<prefix>(?<!\*)\*++)|~(?P<edits>\d?))[,;.?!]*+$")
# What follows the hyphen in `--checksum`, `-D`, `-Fc` and `-std=c11`.
_OPTION = re.compile(r"-.+|[A-Za-z0-9]{1,2}(?!\w).*|[A-Za-z][\w.-]*=.*")
_JOINERS = frozenset("-‐‑'’ʼ_./:")
_MOST_EDITS = 2
_SHORT_WORD = 5


@dataclass(frozen=True, slots=True)
class Term:
    """One word, or several side by side. `words` are folded as the index has them."""

    words: tuple[str, ...]
    sign: Sign = ""
    stemmed: bool = False  # the word stands for all words of its stem
    prefix: bool = False  # the last word stands for all that begin with it
    edits: int = 0  # the word also stands for those that are this many edits away
    # For `"a b"~5`: the parts that may stand in any order, and the most other words among them.
    near: tuple["Term", ...] = ()
    gap: int = 0
    # For an exact search: the words with their accents, as `accented_words` gives them.
    accented: tuple[str, ...] = ()
    is_quoted: bool = False
    is_option: bool = False  # it stood after a hyphen that is no sign
    # Where the words stand in the search's text.
    span: tuple[int, int] = field(default=(0, 0), compare=False)

    @property
    def is_plain_word(self) -> bool:
        """Whether it is a word that was typed without any operator."""
        return self.stemmed and not (self.sign or self.edits or self.is_option)


def parse_search(
    text: str, *, plain: bool = False, exact: bool = False, compounds: bool = False
) -> tuple[Term, ...]:
    """The terms of a search, each once.

    With `plain` no character is an operator, and `exact` keeps accents. With `compounds`, words that
    a hyphen, an apostrophe or the like joins are one phrase.
    """
    if plain:
        runs = re.finditer(r"\S+", text)
        terms = [term for run in runs for term in _loose_words(text, *run.span(), compounds)]
    else:
        tokens = _TOKEN.finditer(text.translate(_AS_ASCII))
        terms = [term for token in tokens for term in _terms_of(token, compounds)]
    return tuple(dict.fromkeys(_accented(term, text) if exact else term for term in terms))


def _accented(term: Term, text: str) -> Term:
    near = tuple(_accented(part, text) for part in term.near)
    return replace(term, near=near, accented=accented_words(text[slice(*term.span)]))


def accented_words(text: str) -> tuple[str, ...]:
    """The words of a text in lower case, with their accents but without invisible characters."""
    written = (text[start:end] for start, end in dict.fromkeys(span[:2] for span in word_spans(text)))
    visible = ("".join(c for c in word if class_of(c) != INVISIBLE) for word in written)
    return tuple(unicodedata.normalize("NFKC", word).lower() for word in visible)


def usual_edits(word: str) -> int:
    """How far a near spelling may be from a word. Two edits would make a short one into any other."""
    return 1 if len(word) <= _SHORT_WORD else _MOST_EDITS


def _terms_of(token: re.Match[str], compounds: bool) -> list[Term]:
    text, sign = token.string, _sign(token["sign"])
    if token["bare"] is None:
        start, end = token.span("quoted")
        phrase = _phrase(text, start, end)
        parts = [_phrase(text, *run.span()) for run in re.compile(r"\S+").finditer(text, start, end)]
        near = tuple(part for part in parts if part.words)
        if token["gap"] and len(near) > 1:
            phrase = replace(phrase, near=near, gap=int(token["gap"]))
        return [replace(phrase, sign=sign, is_quoted=True)] if phrase.words else []
    start, end = token.span("bare")
    suffix = _SUFFIX.search(text, start + 1, end)
    end = suffix.start() if suffix else end
    is_option = sign == "-" and _OPTION.fullmatch(text, start, end) is not None
    whole = _phrase(text, start, end)
    terms = [whole] if sign and len(whole.words) > 1 else list(_loose_words(text, start, end, compounds))
    terms = [replace(term, sign="" if is_option else sign, is_option=is_option) for term in terms]
    if suffix and terms and terms[-1].span[1] == end and not is_unspaced(terms[-1].words[-1]):
        terms[-1] = _with_suffix(terms[-1], suffix)
    return terms


def _sign(written: str | None) -> Sign:
    return "+" if written == "+" else "-" if written else ""


def _with_suffix(term: Term, suffix: re.Match[str]) -> Term:
    if suffix["prefix"]:
        return replace(term, stemmed=False, prefix=True)
    if not term.stemmed:
        return term
    return replace(term, edits=min(int(suffix["edits"] or usual_edits(term.words[0])), _MOST_EDITS))


def _phrase(text: str, start: int, end: int) -> Term:
    return Term(tuple(words(text[start:end])), span=(start, end))


def _loose_words(text: str, start: int, end: int, compounds: bool) -> Iterator[Term]:
    """A term for each word. In scripts without spaces, each pair of neighbouring characters is one."""
    found = [
        Term((word,), stemmed=not is_unspaced(word), span=(start + first, start + last))
        for first, last, word in word_spans(text[start:end])
    ]
    found = _compounds_joined(text, found) if compounds else found
    is_paired = False
    for term, following in zip(found, [*found[1:], None], strict=False):
        if following and is_unspaced(term.words[-1]) and is_unspaced(following.words[0]):
            yield Term(term.words + following.words, span=(term.span[0], following.span[1]))
            is_paired = True
        else:
            if not is_paired:
                yield term
            is_paired = False


def _compounds_joined(text: str, terms: list[Term]) -> list[Term]:
    found = terms[:1]
    for before, term in pairwise(terms):
        if before.stemmed and term.stemmed and text[before.span[1] : term.span[0]] in _JOINERS:
            found[-1] = Term(found[-1].words + term.words, span=(found[-1].span[0], term.span[1]))
        else:
            found.append(term)
    return found
