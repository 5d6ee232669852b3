"""What a snippet looks for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from math import exp, inf

from sgmlstore.ranking.finding import Span
from sgmlstore.ranking.languages import ENGLISH_STOP_WORDS, decomposed
from sgmlstore.ranking.patterns import Pattern, pattern_of
from sgmlstore.ranking.query import SearchQuery
from sgmlstore.snippets.scoring.entities import kind_asked_for
from sgmlstore.text.search_terms import Term, parse_search
from sgmlstore.text.words import is_unspaced, words

# Later terms are not looked for, so that a pasted page as a query costs no more than a long question.
MOST_TERMS = 100

_QUESTION_WORD = re.compile(
    r"\b(?:what|which|who|whom|whose|when|where|why|how)\b|[何誰]|いつ|ど[このれちん]|なぜ"
)
# A how-to question is answered by instructions, not by a phrase, so it is treated as keywords.
_HOW_TO = re.compile(r"how (?:to|(?:do|can|should) (?:i|we|you))\b")
_AUXILIARY = re.compile(r" (?:is|are|was|were|do|does|did|has|have|can)\b")
_HAN = re.compile("[\u3400-\u9fff]")
_HIRAGANA = re.compile("[ぁ-ゖ]")
_LOANWORD = re.compile("[ァ-ヺー]+")
# Weights in Japanese, where a whole word has 1. A pair of characters and a single kanji are only parts of
# a word, and a pair with hiragana is mostly grammar.
_PAIR, _SINGLE_KANJI, _KANA_PAIR = 0.5, 0.5, 0.12
# Japanese puts what is asked about beside the question word. Terms there gain this much, which fades
# over so many characters.
_NEAR_QUESTION, _FADING = 1.0, 8
_FEW_TERMS = 5


@dataclass(frozen=True, slots=True)
class Style:
    """How to trade coverage for fluency. Prices are in units of the best sentence's worth."""

    seeks_answer: bool
    shortlist: int  # how many sentences get a closer look
    choice: float  # how many budgets' worth of them are considered
    sureness: float  # scales differences in score; below 1, the runners-up get better odds
    novelty: float  # the log-odds for having the terms that the best sentence lacks
    repetition: float  # a sentence's odds are multiplied by this for each better sentence
    matches: float  # what showing a sentence's matches adds to its worth
    clause_cut: float
    phrase_cut: float
    jump: float  # the price of a further span of the text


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
class Keyword:
    """A term to look for. One that is not `shown` is weak evidence and is not highlighted."""

    pattern: Pattern
    weight: float
    shown: bool = True


class SnippetQuery:
    """A search, analysed once for all its snippets."""

    def __init__(self, search: SearchQuery) -> None:
        text, self.weights, self._language = search.text, search.weights, search.language
        own = _keywords(search, search.wanted[:MOST_TERMS])
        typed = {keyword.pattern for keyword in own}
        synonyms = (search.patterns[synonym.term] for synonym in search.synonyms)
        related = [Keyword(pattern, self.weights.related) for pattern in synonyms if pattern not in typed]
        self.keywords = [keyword for keyword in own + related if keyword.weight]
        asking = _QUESTION_WORD.search(text.lower())
        is_question = (asking or text.endswith(("?", "？"))) and not _HOW_TO.match(text.lower())
        self.style = _FOR_QUESTIONS if is_question else _FOR_KEYWORDS
        self.asks_for = kind_asked_for(text)
        # An answer tends to stand beside the terms that stand beside the question word.
        self.term_before = self.term_after = None
        if asking:
            if is_unspaced(asking[0]):
                self.keywords = _stressed(self.keywords, asking)
            self.term_before = self._first_keyword(reversed(parse_search(asking.string[: asking.start()])))
            after = asking.string[asking.end() :]
            if not _AUXILIARY.match(after):
                self.term_after = self._first_keyword(parse_search(after)[:3])
        spoken = [word for word in words(text)[:MOST_TERMS] if not is_unspaced(word)]
        # The query's own wording, with spaces around it as it would stand in a folded sentence.
        self.exact_words = [f" {word} " for word in dict.fromkeys(spoken) if word not in ENGLISH_STOP_WORDS]
        self.stop_words = [f" {word} " for word in dict.fromkeys(spoken) if word in ENGLISH_STOP_WORDS]
        self.pairs = [f" {first} {second}" for first, second in dict.fromkeys(pairwise(spoken))]
        self._loanwords = set(_LOANWORD.findall(text))

    def without_accidents(self, text: str, spans: list[Span]) -> list[Span]:
        """The matches that are more than a scrap of a word in katakana, as スト is of リクエスト."""

        def is_accident(matched: str) -> bool:
            holders = [word for word in self._loanwords if matched in word]
            return bool(holders) and all(2 * len(matched) <= len(word) for word in holders)

        return [span for span in spans if not is_accident(text[slice(*span)])] if self._loanwords else spans

    def _first_keyword(self, terms: Iterable[Term]) -> int | None:
        numbers = {keyword.pattern: number for number, keyword in enumerate(self.keywords) if keyword.shown}
        patterns = (pattern_of(term, self._language) for term in terms)
        return next((numbers[pattern] for pattern in patterns if pattern in numbers), None)


def _keywords(search: SearchQuery, terms: list[Term]) -> list[Keyword]:
    weight = search.weights.query
    pairs = [term.words for term in terms if len(term.words) == 2 and all(map(is_unspaced, term.words))]
    # Japanese questions put titles in 「」. Such a phrase counts by its pairs, as the text around it does.
    quoted = [pair for term in terms for pair in pairwise(term.words) if all(map(is_unspaced, pair))]
    unshown = [pair for pair in dict.fromkeys(quoted[:MOST_TERMS]) if pair not in pairs]
    # Among a few keywords, or with nothing better beside them, pairs with hiragana are words themselves.
    grammar = {pair for pair in pairs + unshown if _HIRAGANA.search("".join(pair))}
    if len(terms) <= _FEW_TERMS or all(term.words in grammar for term in terms):
        grammar.clear()
    kanji = dict.fromkeys((word,) for pair in pairs + unshown for word in pair if _HAN.match(word))

    def share(words: tuple[str, ...]) -> float:
        return _KANA_PAIR if words in grammar else _PAIR if any(map(is_unspaced, words[1:])) else 1

    return [
        *(
            Keyword(search.patterns[term], weight * share(term.words), term.words not in grammar)
            for term in terms
        ),
        *(Keyword(pattern_of(Term(pair), "none"), weight * share(pair), shown=False) for pair in unshown),
        *(Keyword(pattern_of(Term(word), "none"), weight * _SINGLE_KANJI, shown=False) for word in kanji),
    ]


def _stressed(keywords: list[Keyword], asking: re.Match[str]) -> list[Keyword]:
    """The keywords, with more weight the nearer they stand to the question word."""
    distances: dict[str, int] = {}
    for side in words(asking.string[: asking.start()])[::-1], words(asking.string[asking.start() :]):
        for distance, word in enumerate(side):
            distances[word] = min(distance, distances.get(word, distance))

    def stress(keyword: Keyword) -> float:
        distance = max(distances.get(decomposed(word.word), inf) for word in keyword.pattern.words)
        return 1 + _NEAR_QUESTION * exp(-distance / _FADING)

    return [replace(keyword, weight=keyword.weight * stress(keyword)) for keyword in keywords]
