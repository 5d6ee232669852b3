import json
import random
import re

import pytest

from sgmlstore import Error
from tests.cli.conftest import cli  # noqa: F401
from tests.markdown.commonmark import parsed, shown_text


def random_page(seed):
    """A page in which every word is another: w0, w1 ..."""
    rng, numbers = random.Random(seed), iter(range(10**6))

    def words(most):
        return " ".join(f"w{next(numbers)}" for _ in range(rng.randint(1, most)))

    def prose():
        forms = ["{}.", "<em>{}</em>!", "<code>{}</code>.", "<a href='/a'>{}</a>", "{}<br>"]
        return " So ".join(rng.choice(forms).format(words(12)) for _ in range(rng.randint(1, 8)))

    def block(depth):
        kind = rng.choice(["p", "p", "h", "pre", "table", *(["ol", "blockquote"] if depth else [])])
        if kind == "h":
            return f"<h{(level := rng.randint(1, 3))}>{words(4)}</h{level}>"
        if kind == "pre":
            return "<pre>" + "\n".join(words(8) for _ in range(rng.randint(1, 12))) + "</pre>"
        if kind == "table":
            return (
                "<table>"
                + "".join(f"<tr><td>{words(9)}<td>{words(3)}" for _ in range(rng.randint(1, 9)))
                + "</table>"
            )
        if kind == "ol":
            return (
                "<ol>"
                + "".join(f"<li>{block(depth - 1)}{block(0)}" for _ in range(rng.randint(1, 4)))
                + "</ol>"
            )
        return (
            f"<p>{prose()}</p>" if kind == "p" else f"<blockquote>{block(depth - 1)}{block(0)}</blockquote>"
        )

    return "".join(block(2) for _ in range(25))


@pytest.mark.parametrize("seed", range(5))
def test_every_word_is_in_one_piece_that_is_short_enough(scratch_store, top_of, seed):
    page = random_page(seed)
    top_of(page, "html")
    for length in (30, 80, 400, 1500):
        chunks = list(scratch_store.chunks(length=length))
        assert max(len(chunk.text) for chunk in chunks) <= length
        shown = " ".join(shown_text(chunk.text) for chunk in chunks)
        assert re.findall(r"w\d+", shown) == re.findall(r"w\d+", page)
        assert not set(shown) & set("*`[]\\#")


def test_sections_stay_whole_where_they_fit_and_menus_are_left_out(store):
    page = (
        "<nav><a href=/>Home</a></nav><h1>Inks</h1><h2>Oil</h2><p>Slow.</p><h3>Black</h3><p>Soot.</p>"
        "<h2>Water</h2><p>Quick to dry.</p><div class=navfooter>Next</div>"
        "<footer><a href=/i>Imprint</a></footer>"
    )
    store.load(page.encode(), name="inks.html")
    oil, water = store.chunks(length=50)
    assert (oil.text, oil.headings) == ("# Inks\n\n## Oil\n\nSlow.\n\n### Black\n\nSoot.", ["Inks", "Oil"])
    assert (water.text, water.headings, water.document) == (
        "## Water\n\nQuick to dry.",
        ["Inks", "Water"],
        "inks.html",
    )
    assert [store.element(id).name for id in water.elements] == ["h2", "p"]


def test_what_is_only_named_like_a_menu_is_content(scratch_store, top_of):
    top_of("<header><h1>Inn</h1>Since 1900</header><div id=menu>Soup, <a href=/s>hot</a></div>", "html")
    assert [chunk.text for chunk in scratch_store.chunks()] == ["# Inn\n\nSince 1900\n\nSoup, [hot](/s)"]


def test_an_image_that_is_a_button_is_in_no_chunk(scratch_store, top_of):
    page = top_of(
        "<p><a href=big.png><img src=a.png></a><p><a href=#top><img src=up.gif alt=top></a>", "html"
    )
    assert [chunk.text for chunk in scratch_store.chunks()] == ["[![](a.png)](big.png)"]
    assert "![top](up.gif)" in page.markdown


def test_a_note_stays_with_its_sentence(scratch_store, top_of):
    top_of("<p>" + "".join(f"Sentence {n} is here.<note>Note {n}.</note> " for n in range(3)) + "</p>")
    expected = [f"Sentence {n} is here.[^1]\n\n[^1]: Note {n}." for n in range(3)]
    assert [chunk.text for chunk in scratch_store.chunks(length=60)] == expected


def test_a_speaker_stays_with_the_speech(scratch_store, top_of):
    speeches = (f"<sp><speaker>ANN</speaker><p>Speech {n}{' goes on' * (n % 5)}.</p></sp>" for n in range(50))
    top_of(f"<TEI>{''.join(speeches)}</TEI>")
    assert {chunk.text[:9] for chunk in scratch_store.chunks(length=150)} == {"**ANN**\n\n"}


def test_a_split_table_repeats_its_header(scratch_store, top_of):
    top_of("<table><tr><th>Ink<th>Hours" + "".join(f"<tr><td>ink{n}<td>{n}" for n in range(40)), "html")
    tables = [parsed(chunk.text) for chunk in scratch_store.chunks(length=120)]
    assert len(tables) > 3
    assert all(table.xpath("//th/text()") == ["Ink", "Hours"] for table in tables)
    assert [cell for table in tables for cell in table.xpath("//td[2]/text()")] == [str(n) for n in range(40)]


def test_an_edit_changes_few_keys(scratch_store, top_of):
    paragraphs = [
        f"<p>Paragraph {n} {'is long ' * (n % 7)}<note>Note {n} here.</note></p>" for n in range(300)
    ]

    def keys():
        top_of(f"<chapter><title>T</title>{''.join(paragraphs)}</chapter>")
        return {chunk.key for chunk in scratch_store.chunks(length=500)}

    before = keys()
    paragraphs.insert(
        20, "<p>A new one, which is longer than the others, and has a note.<note>So new.</note></p>"
    )
    assert len(before) > 40
    assert 1 <= len(keys() - before) <= 4


def test_equal_pieces_have_different_keys(store):
    for name in "ab":
        store.load(
            b"<r>" + b"<sec><title>Same</title><p>All the same words.</p></sec>" * 3 + b"</r>", name=name
        )
    keys = [chunk.key for chunk in store.chunks(length=40)]
    assert len(set(keys)) == len(keys) == 6
    assert [chunk.key for chunk in store.chunks("b", length=40)] == keys[3:]


def test_the_command_chooses_documents(cli):  # noqa: F811
    for name in "ab":
        cli("load", "-", "--name", name, input=f"<page lang='{name}'><p>Text {name}.</p></page>")
    [line] = cli("chunks", "--where", "@lang = :lang", "-p", "lang=b").stdout.splitlines()
    assert json.loads(line)["text"] == "Text b."


def test_wrong_arguments_are_refused_at_once(scratch_store, top_of):
    top_of("<p>a</p>")
    with pytest.raises(Error, match="at least 20 characters"):
        scratch_store.chunks(length=0)
    with pytest.raises(Error, match="no document named 'other'"):
        scratch_store.chunks("other")
