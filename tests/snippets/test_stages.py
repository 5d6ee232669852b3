"""The stages that need no database."""

from itertools import groupby, pairwise, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sgmlstore.snippets.content.boundaries import LONGEST_SENTENCE, phrase_starts, sentence_starts
from sgmlstore.snippets.content.clusters import cluster_starts
from sgmlstore.snippets.scoring.entities import kind_asked_for, recognise
from sgmlstore.snippets.selection.packing import Piece, pack


def sentences(text):
    return [text[start:end].strip() for start, end in pairwise(sentence_starts(text))]


def test_sentences_end_at_full_stops_but_not_at_abbreviations():
    expected = [
        "Dr. J. Watt came, e.g. In May.[3]",
        'He said "Go."',
        "Heading",
        "It cost 2.5 m.",
        "雨だ。",
        "晴れ",
    ]
    assert (
        sentences('Dr. J. Watt came, e.g. In May.[3] He said "Go." Heading\nIt cost 2.5 m. 雨だ。晴れ')
        == expected
    )


@pytest.mark.parametrize("text", ["word " * 1000, "x" * 5000, "字" * 5000])
def test_text_without_full_stops_is_cut_up(text):
    assert max(map(len, sentences(text))) <= LONGEST_SENTENCE


@pytest.mark.parametrize(
    "phrases",
    [
        ["The bridge ", "was built ", "by Isambard Brunel, ", "who died ", "in 1859."],
        ["図書館は", "1895年に", "創設された。"],
    ],
)
def test_phrases_keep_names_whole(phrases):
    text = "".join(phrases)
    starts = [start for start, _ in phrase_starts(text, 0, len(text))]
    assert [text[start:end] for start, end in pairwise([*starts, len(text)])] == phrases


def test_clusters_are_cut_at_the_widest_gaps():
    assert cluster_starts([2, 2, 6, 2, 2, 2, 4, 2]) == [0, 3, 7]


def test_equal_gaps_give_clusters_of_one_size():
    assert cluster_starts([2] * 99) == list(range(0, 100, 10))
    assert cluster_starts([]) == [0]


def test_entities_and_the_questions_that_ask_for_them():
    text = "The tower, by Gustave, opened in 1889 with 300 steps."
    found = [(text[start:end], kind) for start, end, kind in recognise(text)]
    assert found == [("Gustave", "name"), ("1889", "date"), ("300", "number")]
    questions = ["Who built it", "in what year?", "How many steps", "誰ですか", "tower steps"]
    assert list(map(kind_asked_for, questions)) == ["name", "date", "number", "name", None]


def outcome(runs, jump):
    """The length and the worth of a choice, worked out from its definition."""
    length, worth = 0, jump
    for number, run in enumerate(runs):
        length += sum(piece.length for piece in run) + (2 if number or run[0].cut_before else 0)
        worth += sum(piece.worth for piece in run) - run[0].cut_before - run[-1].cut_after - jump
    return length + bool(runs[-1][-1].cut_after), worth


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(
        st.tuples(st.integers(1, 9), st.integers(1, 16), st.sampled_from([0, 1, 2])), min_size=1, max_size=7
    ),
    st.integers(1, 30),
    st.integers(0, 4),
)
def test_packing_is_the_best_of_all_choices(shapes, budget, jump):
    pieces, at, cut = [], 0, 0
    for length, worth, cut_after in shapes:
        pieces.append(Piece(at, at + length, length, worth, cut, cut_after))
        at, cut = at + length, cut_after
    choices = [
        [
            [piece for _, piece in run]
            for taken, run in groupby(zip(picks, pieces, strict=True), lambda p: p[0])
            if taken
        ]
        for picks in product([False, True], repeat=len(pieces))
    ]
    outcomes = [outcome(runs, jump) for runs in choices if runs]
    fitting = [worth for length, worth in outcomes if length <= budget]
    runs = [[p for p in pieces if start <= p.start < end] for start, end in pack(pieces, budget, 2, jump)]
    assert bool(runs) == bool(fitting)
    if runs:
        length, worth = outcome(runs, jump)
        assert (length <= budget, worth) == (True, max(fitting))
