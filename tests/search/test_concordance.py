"""A line for each occurrence."""

import random
import re

import pytest

from sgmlstore import Error, Store

PLAY = """<TEI><div><sp who="a"><speaker>Liebe.</speaker><l>Die Liebe bleibt,</l>
<l>die ewige <stage>lacht vor Liebe</stage> Liebe.</l></sp>
<sp who="b"><speaker>Hans.</speaker>
<p>Ich Lie<hi>be</hi> dich, <stage>ab</stage> schön und schon.</p></sp></div></TEI>"""


@pytest.fixture(scope="module")
def library(module_db_url):
    with Store(module_db_url) as store:
        store.load(PLAY.encode(), name="play.xml")
        yield store


def lines(store, words, **options):
    return [f"{each.left}[{each.match}]{each.right}" for each in store.concordance(words, **options)]


def test_each_occurrence_has_its_context_and_place(library):
    assert lines(library, "liebe", within="sp", width=8) == [
        "[Liebe]. Die Li",
        "be. Die [Liebe] bleibt,",
        "cht vor [Liebe] Liebe.",
        "r Liebe [Liebe].",
        "ns. Ich [Liebe] dich, a",
    ]
    line = library.concordance("dich", within="sp")[0]
    assert (line.document, line.path, line.element.attributes) == ("play.xml", "/TEI/div/sp[2]", {"who": "b"})


@pytest.mark.parametrize(
    "within", ["sp EXCEPT stage, speaker", "TEXT(sp except speaker, stage[stage != 'a, b'])"]
)
def test_what_is_excepted_is_neither_found_nor_shown(library, within):
    assert lines(library, "liebe", within=within, width=12) == [
        "Die [Liebe] bleibt, die",
        ", die ewige [Liebe].",
        "Ich [Liebe] dich, schön",
    ]


def test_phrases_and_signs_hold_for_the_text_that_remains(library):
    assert lines(library, '"ewige liebe"', within="sp", width=0) == []
    assert lines(library, '"ewige liebe"', within="sp EXCEPT stage", width=0) == ["[ewige Liebe]"]
    assert lines(library, "bleibt -lacht", within="sp", width=0) == []
    assert lines(library, "bleibt dich -lacht -schön", within="sp EXCEPT stage", width=0) == ["[bleibt]"]


def test_where_exact_and_limit(library):
    assert len(library.concordance("liebe", within="sp", where="@who = :w", params={"w": "b"})) == 1
    scope = {"within": "sp EXCEPT speaker, l[l LIKE ?]", "where": "@who = ?", "params": ["%ewige%", "a"]}
    assert lines(library, "liebe", width=4, **scope) == ["Die [Liebe] ble"]
    assert lines(library, "schön", exact=True, width=4) == ["ab [schön] und"]
    assert len(library.concordance("liebe", limit=2)) == 2
    assert library.concordance("absent") == []
    with pytest.raises(Error, match="width"):
        library.concordance("liebe", width=-1)


def test_without_within_a_line_has_the_innermost_element(library):
    assert [
        line.path.removeprefix("/TEI/div/") for line in library.concordance('liebe "bleibt die" ich')
    ] == [
        *("sp[1]/speaker", "sp[1]/l[1]", "sp[1]", "sp[1]/l[2]/stage", "sp[1]/l[2]", "sp[2]/p", "sp[2]/p"),
    ]


def test_nested_elements_give_an_occurrence_once(sqlite_store):
    sqlite_store.load(b"<div>ink <div>ink</div></div>", name="a.xml")
    assert [line.path for line in sqlite_store.concordance("ink", within="div")] == ["/div", "/div/div"]


def test_lines_are_those_of_the_whole_text(store):
    chance = random.Random(3)
    pieces = ["ink ", "paper ", "a ", "<b>ink</b> ", "<i/>" * 9, "<b>paper, </b>", "lead ", "lead "]
    paragraphs = (f"<p>{''.join(chance.choices(pieces, k=60))}</p>" for _ in range(20))
    store.load(f"<d>{''.join(paragraphs)}</d>".encode(), name="a.xml")
    texts = [text for (text,) in store.query("SELECT p FROM p", elements="text")]
    for words, pattern in ("ink", "ink"), ('"paper ink"', "paper,? ink"):
        assert lines(store, words, within="p", width=25) == [
            f"{text[max(0, start - 25) : start].lstrip()}[{text[start:end]}]{text[end : end + 25].rstrip()}"
            for text in texts
            for start, end in map(re.Match.span, re.finditer(pattern, text))
        ]


def test_joined_words_are_one_occurrence(sqlite_store):
    sqlite_store.load(b"<p>O the clock! At one o'clock to-morrow, or on the morrow.</p>", name="p.xml")
    assert [line.match for line in sqlite_store.concordance("o'clock to-morrow")] == ["o'clock", "to-morrow"]
