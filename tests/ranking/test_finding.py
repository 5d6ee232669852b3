"""The quick scan must find what the tokenizer would."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sgmlstore.ranking.finding import Finder
from sgmlstore.ranking.languages import stem
from sgmlstore.ranking.patterns import WordPattern, pattern_of
from sgmlstore.text.search_terms import Term, parse_search
from sgmlstore.text.words import word_spans

PIECES = [
    *"abéÉßﬁＡİάя印刷がかｶﾞก้कि한1😀—,.",
    *(" ", "\n", "\u0301", "\u00ad", "\u3099", "\u200d", "\ufffe", "\x01", "ing", "s"),
]
texts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


def spans_of(text, term, tags=()):
    return Finder(text, tags).find(pattern_of(term, "english"))


def found(text, search, **options):
    """A bar in the text stands for a tag."""
    tags = [at - number for number, at in enumerate(at for at, each in enumerate(text) if each == "|")]
    text, [term] = text.replace("|", ""), parse_search(search, **options)
    return [text[start:end] for start, end in spans_of(text, term, tags)]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(texts)
def test_phrases_are_found_where_the_tokenizer_sees_them(text):
    spans = list(word_spans(text))
    words = [word for _, _, word in spans]
    for size in 1, 2, 3:
        starts = range(len(words) - size + 1)
        for phrase in {tuple(words[at : at + size]) for at in starts}:
            places = [at for at in starts if tuple(words[at : at + size]) == phrase]
            assert spans_of(text, Term(phrase)) == [(spans[at][0], spans[at + size - 1][1]) for at in places]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(texts)
def test_stems_are_found_where_the_tokenizer_sees_them(text):
    spans = list(word_spans(text))
    for _, _, wanted in spans:
        alike = [
            (start, end) for start, end, word in spans if stem(word, "english") == stem(wanted, "english")
        ]
        assert spans_of(text, Term((wanted,), stemmed=True)) == alike


@pytest.mark.parametrize(
    ("text", "search", "expected"),
    [
        ("Dying happily, it died.", "die", ["Dying", "died"]),
        ("The possibility.", "possible", ["possibility"]),
        ("Autovacuum, autovac, an auto.", "autovac*", ["Autovacuum", "autovac"]),
        ("Vacuum the vacant vacum.", "vacum~", ["Vacuum", "vacum"]),
        ("ink a b paper; paper, a ink", '"ink paper"~1', ["paper, a ink"]),
        ("ink a b paper", '"paper ink"~2', ["ink a b paper"]),
        ("ink and paper", '"ink ink"~5', []),
        ("東京から大阪へ", '"大阪 東京"~2', ["東京から大阪"]),
        ("An|nu|al yield|b", "annual", ["Annual"]),
        ("An|nu|al yield|b", "yield", ["yield"]),
        ("An|nu|al yield|b", '"nual yield b"', ["nual yieldb"]),
        ("Stra|ße|n", "strasse", ["Straße"]),
    ],
)
def test_each_kind_of_term(text, search, expected):
    assert found(text, search) == expected


def test_an_exact_term_needs_its_accents_but_not_its_case():
    assert found("Schon SCHÖN, scho\u0308n, sch\u00adön", "schön", exact=True) == [
        "SCHÖN",
        "scho\u0308n",
        "sch\u00adön",
    ]


def test_a_word_that_the_tokenizer_shortens():
    text = f"{'x' * 150} {'x' * 149}y"
    [(start, end, word), _] = word_spans(text)
    assert spans_of(text, Term((word,))) == spans_of(text, Term((word,), stemmed=True)) == [(start, end)]


@pytest.mark.parametrize(
    ("language", "roots", "endings"),
    [
        (
            "english",
            "hop happ sk d l agre possib possibi relat organiz activ frequen analog gent sing id pla",
            "e ed ing y ies ied ying ily ly le lity ation ator ity cy t ist ness ie s",
        ),
        (
            "german",
            "haus haeus gross groess goth goeth muh mueh wechsel ergebnis",
            "e er en es n ns se ste lich",
        ),
    ],
)
def test_every_word_of_a_stem_has_one_of_its_beginnings(language, roots, endings):
    words = [root + ending for root in roots.split() for ending in ["", *endings.split()]]
    for word in words:
        alike = [other for other in words if stem(other, language) == stem(word, language)]
        assert WordPattern(word, language).select(words) == alike
