from random import Random

import pytest

from sgmlstore.text.runs import collapse, continues, is_letter_or_digit, open_word
from sgmlstore.text.words import words

CHARACTERS = "aZ9é\u0301\u00ad\u200b\u200d.-½⑴㈱ﬁ印かｶﾞ\u3099กำิहि한Жς"


def test_every_kind_of_white_space_collapses():
    assert collapse("\u3000a\u00a0\n b\t") == "a b"


def test_a_combining_mark_counts_as_a_letter():
    assert [is_letter_or_digit(character) for character in "a9印\u0301ि_."] == [True] * 5 + [False] * 2


@pytest.mark.parametrize(
    ("before", "after", "runs_on"),
    [
        ("print", "i", True),
        ("a\u00ad", "b", True),
        ("か", "\u3099", True),
        ("印", "刷", False),
        ("a.", "b", False),
    ],
)
def test_where_a_word_runs_on(before, after, runs_on):
    assert continues(open_word(before, ""), after) == runs_on


def test_runs_that_no_word_joins_can_be_tokenised_apart():
    random = Random(1)
    for _ in range(20_000):
        before, after = ("".join(random.choices(CHARACTERS, k=random.randint(1, 3))) for _ in range(2))
        stand_in = open_word(before, "")
        if continues(stand_in, after[0]):
            assert len(words(before + after)) == len(words(before)) + len(words(stand_in + after)) - 1
        else:
            assert words(before + after) == words(before) + words(after)
