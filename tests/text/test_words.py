from random import Random

import pytest

from sgmlstore.storage.shredding.texts import word_strings_of
from sgmlstore.text.characters import is_letter_or_digit
from sgmlstore.text.strings import collapse
from sgmlstore.text.words import continuation, open_word, word_string, words

CHARACTERS = "aZ9éß\u0301\u00ad\u200b\u200d .-½⑴㈱ﬁﷺ印かｶﾞ\u3099กำิहि한Жйςأּَ\x02\x03𝐀"


def random_text(random, most):
    return "".join(random.choices(CHARACTERS, k=random.randint(1, most)))


def test_every_kind_of_white_space_collapses():
    assert collapse("\u3000a\u00a0\n b\t") == "a b"


def test_a_combining_mark_counts_as_a_letter():
    assert [is_letter_or_digit(character) for character in "a9印\u0301ि_."] == [True] * 5 + [False] * 2


@pytest.mark.parametrize(
    ("written", "plain"),
    [("الكِتَابَ", "الكتاب"), ("ٱلْكِتَٰبُ", "الكتب"), ("كتـــاب", "كتاب"), ("בְּרֵאשִׁ֖ית", "בראשית"), ("\ufb2a", "ש")]
    + [(f"don{apostrophe}t", "don't") for apostrophe in "’‘ʼʻ`´′＇"],
)
def test_points_and_apostrophes_do_not_count(written, plain):
    assert words(written) == words(plain)


@pytest.mark.parametrize(("one", "other"), [("か", "が"), ("कता", "किता"), ("и", "й"), ("سال", "سأل")])
def test_other_marks_count(one, other):
    assert words(one) != words(other)


def test_a_text_in_two_parts_has_the_same_words():
    random = Random(1)
    for _ in range(10_000):
        before, after = random_text(random, 3), random_text(random, 3)
        first = words(before)
        if found := continuation(open_word(before), after):
            assert words(before + after) == [*first[:-1], first[-1] + found[0], *found[1:]]
        else:
            assert words(before + after) == first + words(after)


def test_many_texts_at_once_have_the_same_words():
    random = Random(2)
    for count in (0, 1, 2, 3_000):
        texts = [
            random.choice(["", "", "", "x" * 99]) + random_text(random, 9) * random.randrange(3)
            for _ in range(count)
        ]
        assert word_strings_of(texts).tolist() == list(map(word_string, texts))
