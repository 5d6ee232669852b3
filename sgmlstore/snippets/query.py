"""What a snippet looks for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from math import exp, inf

from sgmlstore.errors import Error
from sgmlstore.snippets.entities import kind_asked_for
from sgmlstore.snippets.finding import Finder, Span
from sgmlstore.text.search_terms import STOP_WORDS, Term, parse_search, ranked_terms
from sgmlstore.text.words import is_unspaced, words

# Later terms are not looked for, so that a pasted page as a query costs no more than a long question.
MOST_TERMS = 100
_HEAVIEST = 100

_QUESTION_WORD = re.compile(
    r"\b(?:what|which|who|whom|whose|when|where|why|how)\b|[何誰]|いつ|ど[このれちん]|なぜ"
)
# The answer to this kind is instructions, which no phrase holds.
_HOW_TO = re.compile(r"how (?:to|(?:do|can|should) (?:i|we|you))\b")
_AUXILIARY = re.compile(r" (?:is|are|was|were|do|does|did|has|have|can)\b")
_HAN = re.compile("[\u3400-\u9fff]")
_HIRAGANA = re.compile("[ぁ-ゖ]")
_LOANWORD = re.compile("[ァ-ヺー]+")
# Beside a word's 1: a pair of characters and a single kanji are parts of a word, and a pair with
# hiragana is mostly grammar.
_PAIR, _SINGLE_KANJI, _KANA_PAIR = 0.5, 0.5, 0.12
# Japanese puts what is asked about beside the question word. Terms there gain this much, which fades
# over so many characters.
_NEAR_QUESTION, _FADING = 1.0, 8
_FEW_TERMS = 5


@dataclass(frozen=True)
class Weights:
    """How much each kind of evidence counts."""

    query: float = 1.0
    related: float = 0.5
    entity: float = 1.0

    def __post_init__(self) -> None:
        for name, weight in vars(self).items():
            if not (isinstance(weight, int | float) and 0 <= weight <= _HEAVIEST):
                raise Error(f"the {name} weight must be a number from 0 to {_HEAVIEST}, not {weight!r}")


@dataclass(frozen=True, slots=True)
class Style:
    """How to trade coverage for fluency. Prices are in units of the best sentence's worth."""

    seeks_answer: bool
    shortlist: int  # how many sentences get a closer look
    choice: float  # how many budgets' worth of them are considered
    sureness: float  # below 1, a lead in score counts for less
    novelty: float  # the log-odds for having the terms that the best sentence lacks
    repetition: float  # what a sentence keeps of its odds for each one that is better
    matches: float  # what showing a sentence's matches adds to its worth
    clause_cut: float
    phrase_cut: float
    jump: float  # the price of a further stretch of the text


# A question has one answer, and a cut may pay to reach it. Keywords want their words in fluent context.
_FOR_QUESTIONS = Style(
    seeks_answer=True,
    shortlist=6,
    choice=3,
    sureness=0.75,
    novelty=1,
    repetition=1,
    matches=0.12,
    clause_cut=0.015,
    phrase_cut=0.05,
    jump=0.1,
)
_FOR_KEYWORDS = Style(
    seeks_answer=False,
    shortlist=4,
    choice=1.2,
    sureness=1,
    novelty=8,
    repetition=0.8,
    matches=1,
    clause_cut=0.2,
    phrase_cut=0.4,
    jump=0.6,
)


@dataclass(frozen=True, slots=True)
class Clue:
    """A term to look for. One that is not `shown` is weak evidence and is not highlighted."""

    term: Term
    weight: float
    shown: bool = True

    def find(self, finder: Finder, language: str) -> list[Span]:
        if self.term.stemmed:
            return finder.stems(self.term.words[0], language)
        return finder.phrases(self.term.words)


class Query:
    """A search's text, taken apart once for all its snippets."""

    def __init__(self, text: str, language: str, weights: Weights, related: Iterable[Term] = ()) -> None:
        self.language, self.weights = language, weights
        terms = ranked_terms(parse_search(text))[:MOST_TERMS]
        suggested = [Clue(term, weights.related) for term in related if term not in terms]
        self.clues = [clue for clue in _query_clues(terms, weights.query) + suggested if clue.weight]
        asking = _QUESTION_WORD.search(text.lower())
        is_question = (asking or text.endswith(("?", "？"))) and not _HOW_TO.match(text.lower())
        self.style = _FOR_QUESTIONS if is_question else _FOR_KEYWORDS
        self.asks_for = kind_asked_for(text)
        # An answer tends to stand beside the terms that stand beside the question word.
        self.term_before = self.term_after = None
        if asking:
            if is_unspaced(asking[0]):
                self.clues = _stressed(self.clues, asking)
            self.term_before = self._first_clue(reversed(parse_search(asking.string[: asking.start()])))
            after = asking.string[asking.end() :]
            if not _AUXILIARY.match(after):
                self.term_after = self._first_clue(parse_search(after)[:3])
        spoken = [word for word in words(text)[:MOST_TERMS] if not is_unspaced(word)]
        # The query's own wording, with spaces around it as it would stand in a folded sentence.
        self.exact_words = [f" {word} " for word in dict.fromkeys(spoken) if word not in STOP_WORDS]
        self.stop_words = [f" {word} " for word in dict.fromkeys(spoken) if word in STOP_WORDS]
        self.pairs = [f" {first} {second}" for first, second in dict.fromkeys(pairwise(spoken))]
        self._loanwords = set(_LOANWORD.findall(text))

    def is_accident(self, matched: str) -> bool:
        """Whether a match is only a scrap of a word in katakana, as スト is of リクエスト."""
        holders = [word for word in self._loanwords if matched in word]
        return bool(holders) and all(2 * len(matched) <= len(word) for word in holders)

    def _first_clue(self, terms: Iterable[Term]) -> int | None:
        numbers = {clue.term: number for number, clue in enumerate(self.clues) if clue.shown}
        return next((numbers[term] for term in terms if term in numbers), None)


def _query_clues(terms: list[Term], weight: float) -> list[Clue]:
    pairs = [term.words for term in terms if len(term.words) == 2 and all(map(is_unspaced, term.words))]
    # Among a few keywords, or with nothing better beside them, pairs with hiragana are words themselves.
    grammar = {pair for pair in pairs if _HIRAGANA.search("".join(pair))}
    if len(grammar) == len(terms) or len(terms) <= _FEW_TERMS:
        grammar.clear()
    kanji = dict.fromkeys(word for pair in pairs for word in pair if _HAN.match(word))
    return [
        *(
            Clue(term, weight * (_PAIR if term.words in pairs else 1))
            for term in terms
            if term.words not in grammar
        ),
        *(Clue(term, weight * _KANA_PAIR, shown=False) for term in terms if term.words in grammar),
        *(Clue(Term((word,)), weight * _SINGLE_KANJI, shown=False) for word in kanji),
    ]


def _stressed(clues: list[Clue], asking: re.Match[str]) -> list[Clue]:
    """The clues, with more weight the nearer they stand to the question word."""
    distances: dict[str, int] = {}
    for side in words(asking.string[: asking.start()])[::-1], words(asking.string[asking.start() :]):
        for distance, word in enumerate(side):
            distances[word] = min(distance, distances.get(word, distance))

    def stress(clue: Clue) -> float:
        distance = max(distances.get(word, inf) for word in clue.term.words)
        return 1 + _NEAR_QUESTION * exp(-distance / _FADING)

    return [replace(clue, weight=clue.weight * stress(clue)) for clue in clues]
