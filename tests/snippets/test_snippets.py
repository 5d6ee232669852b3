"""Snippets of stored documents."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sgmlstore import Error, NotFound, Store

FILLER = "<p>The weather on the coast is mild, and the fields beyond it are green for most of the year.</p>"
BRIDGE = f"""<!DOCTYPE html><title>Clifton</title>
<header><p>Bridge offers for members.</p></header>
<nav><p>All about the bridge tolls.</p></nav>
<div role="navigation">More on the bridge tolls.</div>
<div class="top-menu">Bridge tolls.</div>
<ul><li><a href="a">Bridge tolls.</a></li></ul>
<script>var bridge = "tolls";</script>
<h1>The crossing</h1><p>A gorge divides the town.</p>{FILLER * 5}
<p>Many people visit the bridge every summer. The bridge was <em>build</em>ing for years and was
at last built by Isambard Brunel, who never saw it.
Tolls on the bridge pay for its upkeep &amp; &lt;b&gt;lights.</p>{FILLER * 5}
<p hidden>Bridge tolls are secret.</p><footer>Bridge tolls copyright.</footer>"""
MANUAL = """<book><title>Printing</title>
<chapter><title>Paper</title>
<para>Paper<indexterm><primary>ink</primary></indexterm> comes in reams.</para></chapter>
<chapter><title>Colours</title><para>Press <keys><key>Ctrl</key> <key>I</key></keys> to mix the ink.</para>
<para>Let it dry.</para></chapter></book>"""
JAPANESE = (
    "<記事><段>この町は海に近く、夏は涼しい。町の図書館は1895年に創設された。"
    "蔵書は多く、遠くから訪れる人も少なくない。</段><段>活版印\n刷の工房もある。</段></記事>"
)


@pytest.fixture(scope="module")
def library(module_db_url):
    with Store(module_db_url) as store:
        for name, text in ("bridge.html", BRIDGE), ("manual.xml", MANUAL), ("town.xml", JAPANESE):
            store.load(text.encode(), name=name)
        yield store


def marked(snippet):
    return [snippet.text[start:end] for start, end in snippet.spans]


def test_a_question_gets_its_answer(library):
    assert "Isambard Brunel" in library.snippet("bridge.html", "who built the bridge", length=60).text
    assert "1895年" in library.snippet("town.xml", "図書館はいつ創設されましたか", length=25).text


def test_navigation_and_menus_are_left_out(library):
    snippet = library.snippet("bridge.html", "bridge tolls", length=60)
    assert snippet.text == "Tolls on the bridge pay for its upkeep & <b>lights."
    assert (
        snippet.html
        == "<mark>Tolls</mark> on the <mark>bridge</mark> pay for its upkeep &amp; &lt;b&gt;lights."
    )
    everything = library.snippet("bridge.html", "bridge tolls", length=10_000).text
    assert "ridge tolls" not in everything and "members" not in everything and "gorge" in everything


def test_words_are_found_across_tags_inflections_and_line_ends(library):
    assert marked(library.snippet("bridge.html", "builds")) == ["building"]
    assert marked(library.snippet("town.xml", "活版印刷")) == ["活版印 刷"]


def test_phrases_are_marked_whole_and_excluded_words_not_at_all(library):
    assert marked(library.snippet("bridge.html", '"every summer" -people')) == ["every summer"]


def test_without_a_match_the_text_is_read_from_its_first_prose(library):
    snippet = library.snippet("bridge.html", "zeppelin", length=50)
    assert (snippet.text, snippet.spans) == ("A gorge divides the town. The weather on the …", [])


def test_the_title_is_quoted_only_for_a_word_that_nothing_else_has(library):
    assert (
        library.snippet("manual.xml", "printing", length=45).text
        == "Printing … Paper … Paper comes in reams."
    )


def test_inline_elements_stay_in_their_sentence_and_index_terms_go(library):
    assert library.snippet("manual.xml", "ink", length=45).text == "Press Ctrl I to mix the ink. Let it dry."


def test_a_cross_reference_is_shown_by_the_title_of_its_target(store):
    store.load(
        b"""<book><sect1 id="wal"><title>Write-Ahead Log</title><para>It helps.</para></sect1>
        <sect1><para>Plan for recovery (<xref linkend="wal"/>).
        See <xref linkend="gone"/>.</para>
        </sect1></book>""",
        name="a.xml",
    )
    [hit] = store.search("recovery", within="sect1")
    assert hit.snippet.text == "Plan for recovery (Write-Ahead Log). See gone."


def test_the_roles_of_a_vocabulary_say_what_is_left_out(sqlite_store):
    sqlite_store.load(b"<TEI><text><p>Ink dries <fw>Ink 7</fw> slowly.</p></text></TEI>", name="a.xml")
    assert sqlite_store.snippet("a.xml", "ink").text == "Ink dries slowly."


def test_distant_parts_come_in_document_order(library):
    snippet = library.snippet("bridge.html", "summer gorge", length=75)
    assert snippet.text == "A gorge divides the town. … Many people visit the bridge every summer."


def test_source_elements_can_be_asked_for_snippets_of_their_own(library):
    first, second = library.snippet("manual.xml", "ink", length=45).elements
    assert library.snippet(first, "ink").text == "Press Ctrl I to mix the ink."
    assert library.snippet(second, "ink").text == "Let it dry."


def test_the_default_length_grows_with_the_clusters(sqlite_store):
    for name, count in ("short.html", 9), ("long.html", 400):
        sqlite_store.load((FILLER * count).encode(), name=name)
    short, long = (len(sqlite_store.snippet(name, "coast").text) for name in ("short.html", "long.html"))
    assert short <= 180 < long <= 400


def test_a_cluster_that_has_the_other_words_wins(sqlite_store):
    sections = [
        ("Bake it slowly.", "Serve the fish."),
        ("Bake it quickly.", "Serve the bread."),
        ("Bread keeps.", "Bread is good."),
    ]
    body = "".join(f"<s><p>{first}</p><p>Wait.</p><p>{last}</p></s>" for first, last in sections)
    sqlite_store.load(f"<d>{body}</d>".encode(), name="d.xml")
    sqlite_store.search_settings.set_weights(query=10)
    assert sqlite_store.snippet("d.xml", "bake bread", length=17).text == "Bake it quickly."


def test_a_recogniser_of_the_callers_steers_the_choice(sqlite_store):
    sqlite_store.load(b"<p>It was made by hand. It was made by acme.</p>", name="p.xml")

    def companies(sentence):
        return [(at, at + 4, "name") for at in [sentence.find("acme")] if at >= 0]

    assert "hand" in sqlite_store.snippet("p.xml", "who made it", length=22).text
    assert "acme" in sqlite_store.snippet("p.xml", "who made it", length=22, entities=companies).text


def test_a_recogniser_that_gives_something_else_is_told_so(library):
    with pytest.raises(Error, match=r"\(start, end, kind\)"):
        library.snippet("manual.xml", "ink", entities=str.split)


def test_a_word_in_katakana_is_marked_whole_and_its_scraps_are_not(sqlite_store):
    sqlite_store.load("<p>ホストはリクエストとディレクティブを読む。</p>".encode(), name="p.xml")
    assert marked(sqlite_store.snippet("p.xml", "リクエスト ディレクティブ")) == [
        "リクエスト",
        "ディレクティブ",
    ]


def test_a_text_that_just_fits_is_shown_whole(sqlite_store):
    sqlite_store.load(b"<p>Wait. The ink dries.</p>", name="p.xml")
    assert sqlite_store.snippet("p.xml", "ink", length=20).text == "Wait. The ink dries."


def test_no_room_even_for_an_ellipsis(sqlite_store):
    sqlite_store.load(b"<p>(Ink dries slowly here.)</p>", name="p.xml")
    assert sqlite_store.snippet("p.xml", "ink", length=1).text == ""


def test_an_element_without_text(sqlite_store):
    sqlite_store.load(b"<a><b/></a>", name="a.xml")
    assert sqlite_store.snippet("a.xml", "anything").text == ""


@pytest.mark.parametrize("length", [0, -1, 1.5, "9", True])
def test_a_wrong_length_is_refused(library, length):
    with pytest.raises(Error, match="length"):
        library.snippet("manual.xml", "ink", length=length)


@pytest.mark.parametrize("target", ["absent.xml", 10**9, -1])
def test_a_missing_target_is_refused(library, target):
    with pytest.raises(NotFound):
        library.snippet(target, "ink")


PIECES = [
    *(
        "ink ",
        "Ink. ",
        "dries, ",
        "the ",
        "印刷は",
        "。",
        "x" * 70,
        "e\u0301",
        "<b>ink</b>",
        "<h2>Ink</h2>",
        "<p>",
    ),
    *("<li><a href=a>ink</a></li>", "<nav>ink</nav>", "Words that go on and on without any end to them " * 4),
]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=40).map("".join),
    st.sampled_from(["ink", "what dries the ink?", "印刷", '"dries the"', "absent", ""]),
)
def test_the_budget_is_never_passed(library, body, query):
    library.load(f"<!DOCTYPE html><meta charset=utf-8><body>{body}".encode(), name="random.html")
    for length in 1, 2, 3, 5, 9, 20, 61, 160, 649, 650, 900:
        snippet = library.snippet("random.html", query, length=length)
        assert len(snippet.text) <= length
        assert "".join(part for part, _ in snippet.parts()) == snippet.text
        # Pieces can touch, and "inké" has the stem of "ink".
        assert {re.sub("(ink)+(e\u0301)?", "ink", word.lower()) for word in marked(snippet)} <= {
            "ink",
            "dries",
            "印刷",
            "dries the",
            "dries, the",
        }
        assert "… …" not in snippet.text and "  " not in snippet.text


@pytest.mark.parametrize(("syntax", "shows_aside"), [(None, False), ("html", False), ("xml", True)])
def test_the_stored_syntax_says_whether_a_document_is_html(sqlite_store, syntax, shows_aside):
    page = b"<html><body><p>Ink dries.</p> <aside>Ink for sale.</aside></body></html>"
    sqlite_store.load(page, name="page.xml", syntax=syntax)
    assert ("sale" in sqlite_store.snippet("page.xml", "ink").text) == shows_aside
