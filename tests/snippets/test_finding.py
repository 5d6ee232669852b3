"""The quick scan must find what the tokenizer would."""

from hypothesis import given, settings
from hypothesis import strategies as st

from sgmlstore.snippets.finding import Finder
from sgmlstore.text.search_terms import stem
from sgmlstore.text.words import word_spans

PIECES = [
    *"abéÉßﬁＡİάя印刷がかｶﾞก้कि한1😀—,.",
    *(" ", "\n", "\u0301", "\u00ad", "\u3099", "\u200d", "\ufffe", "\x01", "ing", "s"),
]
texts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(texts)
def test_phrases_are_found_where_the_tokenizer_sees_them(text):
    finder, spans = Finder(text), list(word_spans(text))
    words = [word for _, _, word in spans]
    for size in 1, 2, 3:
        starts = range(len(words) - size + 1)
        for phrase in {tuple(words[at : at + size]) for at in starts}:
            places = [at for at in starts if tuple(words[at : at + size]) == phrase]
            assert finder.phrases(phrase) == [(spans[at][0], spans[at + size - 1][1]) for at in places]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(texts)
def test_stems_are_found_where_the_tokenizer_sees_them(text):
    spans = list(word_spans(text))
    for _, _, wanted in spans:
        alike = [
            (start, end) for start, end, word in spans if stem(word, "english") == stem(wanted, "english")
        ]
        assert Finder(text).stems(wanted, "english") == alike


def test_a_stem_that_is_no_prefix_of_its_words():
    text = "Dying happily, the possibility died."
    for word, found in ("die", ["Dying", "died"]), ("possible", ["possibility"]):
        assert [text[start:end] for start, end in Finder(text).stems(word, "english")] == found


def test_a_word_that_the_tokenizer_shortens():
    text = f"{'x' * 150} {'x' * 149}y"
    [(start, end, word), _] = word_spans(text)
    assert Finder(text).phrases([word]) == Finder(text).stems(word, "english") == [(start, end)]
