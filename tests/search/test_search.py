"""Ranked search, on both databases."""

import pytest
from sqlalchemy import create_engine

from sgmlstore import Error, QueryError, Store
from sgmlstore.search import hits as hits_module
from sgmlstore.snippets.content import reader

MANUAL = """<book><info><title>Running a press</title></info>
<sect><title>Ink</title><para>Mix the inks well. Ink dries slowly.</para>
<para>Clean the <b>roll</b>er.</para></sect>
<sect><title>Paper</title><para>Damp paper takes ink. Store the paper flat.</para></sect>
<sect><title>Type</title><para>Lead type wears. 活版印刷の活字。</para></sect></book>"""
PAGE = "<!DOCTYPE html><title>Shop</title><h1>Paper for sale</h1><p>We sell <a href=x>paper</a> by the ream."


@pytest.fixture(scope="module")
def library(module_db_url):
    with Store(module_db_url) as store:
        store.load(MANUAL.encode(), name="manual.xml")
        store.load(PAGE.encode(), name="shop.html")
        yield store


def titles(store, text, **options):
    return [hit.title for hit in store.search(text, **{"within": "sect", **options})]


def test_a_hit_says_where_it_is(library):
    first, second = library.search("inks", within="sect", length=40)
    assert (first.document, first.title, first.path) == ("manual.xml", "Ink", "/book/sect[1]")
    assert first.snippet.html == "Mix the <mark>inks</mark> well. <mark>Ink</mark> dries slowly."
    assert first.element.name == "sect" and first.score > second.score > 0


def test_whole_documents_are_ranked_by_default(library):
    assert [(hit.document, hit.title) for hit in library.search("ream paper")] == [
        ("shop.html", "Shop"),
        ("manual.xml", "Running a press"),
    ]


def test_an_element_without_a_title_takes_that_around_it(library):
    assert titles(library, "roller", within="para") == ["Ink"]
    assert titles(library, "ream", within="p") == ["Paper for sale"]


def test_a_rule_can_name_the_title(store):
    store.load(PAGE.encode(), name="shop.html")
    store.search_settings.set_rule("shop.*", title="body/h1")
    assert titles(store, "ream", within=None) == ["Paper for sale"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ink paper", ["Paper", "Ink"]),
        ("ink -paper", ["Ink"]),
        ("+damp ink", ["Paper"]),
        ('"ink dries"', ["Ink"]),
        ("the lead", ["Type"]),
        ("the", ["Ink", "Paper"]),
        ("印刷", ["Type"]),
        ("", []),
        ("-ink", []),
        ("' \" ( * \0 ; --", []),
    ],
)
def test_search_box_rules(library, text, expected):
    assert titles(library, text) == expected


def test_pages_of_hits(library):
    assert titles(library, "ink paper", limit=1, offset=1) == ["Ink"]
    with pytest.raises(Error, match="limit"):
        library.search("ink", limit=-1)


@pytest.mark.parametrize("name", ["sekt", "sect x WHERE x --", 'sect" x'])
def test_within_is_never_more_than_names(library, name):
    with pytest.raises(QueryError) as raised:
        library.search("ink", within=name)
    assert "SELECT" not in str(raised.value)


def test_a_search_never_writes(sqlite_store):
    sqlite_store.load(MANUAL.encode(), name="manual.xml")
    with sqlite_store.database.write():  # holds the writers' lock
        assert titles(sqlite_store, "damp") == ["Paper"]
    assert sqlite_store.search_settings.saved_snippets() == []


def test_every_call_sees_one_state(store, db_url, monkeypatch):
    store.load(b"<a><p n='old'>Old ink.</p></a>", name="a.xml")
    rank = hits_module.match_query

    def rank_and_replace(*arguments):
        matches = rank(*arguments)
        with Store(db_url) as other:
            other.load(b"<a><p n='new'>New ink.</p><p n='new'>More ink.</p></a>", name="a.xml")
        return matches

    monkeypatch.setattr(hits_module, "match_query", rank_and_replace)
    hits = store.search("ink", within="p", where="@n", facets=["@n"])
    assert ([hit.snippet.text for hit in hits], hits.total, hits.facets) == (
        ["Old ink."],
        1,
        {"@n": {"old": 1}},
    )
    assert store.search("ink", within="p").total == 2


NESTED = """<doc><div n="act"><div n="one">ink</div><div n="two">ink ink</div></div>
<div n="long">paper paper paper <div n="aside">and some words that name paper once</div></div>
<div n="own">quoin and many other words about nothing much at all <div n="short">type type</div></div>
<div n="both"><div n="left">lead</div><div n="right">press</div></div></doc>"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [("ink", ["two", "one"]), ("paper", ["long"]), ("type", ["short"]), ("+lead +press", ["both"])],
)
def test_an_element_and_one_inside_it_are_not_both_hits(sqlite_store, text, expected):
    sqlite_store.load(NESTED.encode(), name="a.xml")
    hits = sqlite_store.search(text, within="div")
    assert ([hit.element.attributes["n"] for hit in hits], hits.total) == (expected, len(expected))


def test_an_outer_element_stays_for_a_word_that_the_inner_hit_lacks(sqlite_store):
    sqlite_store.load(NESTED.replace("quoin", "quoin" + " and" * 200).encode(), name="a.xml")
    assert [hit.element.attributes["n"] for hit in sqlite_store.search("type quoin", within="div")] == [
        "short",
        "own",
    ]


def test_what_was_rolled_back_is_not_quoted(db_url):
    with Store(db_url) as store:
        store.load(b"<a>first</a>", name="first.xml")
    engine = create_engine(db_url)
    for text in "one ink", "two ink":
        with engine.connect() as connection, connection.begin() as transaction:
            store = Store(connection)
            store.load(f"<a>{text}</a>".encode(), name="a.xml")
            assert store.search("ink")[0].snippet.text == text
            transaction.rollback()
    engine.dispose()


def large_book(rare, loose=""):
    sections = [f"<sect><para>Filler number {n}.</para><para>More filler.</para></sect>" for n in range(6500)]
    sections[4000] = f"<sect><para>The {rare} is kept in the cellar.</para></sect>"
    contents = f"<toc><para>All about the {rare}.</para></toc>"
    return f"<book><title>Stores</title>{loose}{contents}{''.join(sections)}</book>".encode()


def test_a_very_large_hit_is_quoted_from_its_own_best_parts(db_url):
    # With one connection, a query made while a session is open would time out.
    engine = create_engine(db_url, pool_size=1, max_overflow=0)
    with Store(engine) as store:
        store.load(large_book("frisket"), name="one.xml")
        store.load(large_book("brayer", "Loose tympan."), name="two.xml")
        hits = store.search("frisket brayer")
        assert [(hit.title, hit.path, hit.snippet.text) for hit in hits] == [
            ("Stores", "/book", "The frisket is kept in the cellar."),
            (None, "/book", "The brayer is kept in the cellar."),
        ]
        [in_no_part] = store.search("tympan", limit=1, length=20)
        assert "tympan" in in_no_part.snippet.text
    engine.dispose()


def test_a_snippet_from_parts_marks_what_lies_between_them(store):
    paragraphs = [f"<p>Filler number {n}.</p>" for n in range(2000)]
    paragraphs[5:7] = "<p>Ink is red.</p>", "<p>Ink is wet.</p>"
    paragraphs[900] = "<p>Paper is dear, so use both sides of every sheet.</p>"
    store.load(f"<d>{''.join(paragraphs)}</d>".encode(), name="d.xml")
    for words in "ink paper", "+ink +paper -oil":
        assert (
            store.search(words)[0].snippet.text
            == "Ink is red. Ink is wet. … Paper is dear, so use both sides of every sheet."
        )


def test_a_whole_identifier_outranks_its_parts(store):
    store.load(b"<d><p>Buffers are shared.</p><p>Now set the shared_buffers higher.</p></d>", name="d.xml")
    assert [hit.snippet.html for hit in store.search("shared_buffers", within="p")] == [
        "Now set the <mark>shared_buffers</mark> higher.",
        "<mark>Buffers</mark> are <mark>shared</mark>.",
    ]


def test_a_title_is_given_without_its_permalink(sqlite_store):
    sqlite_store.load("<section><h2>Ink <a href=#ink>¶</a></h2><p>It dries.".encode(), name="page.html")
    assert titles(sqlite_store, "dries", within="section") == ["Ink"]


def test_within_takes_a_name_as_dql_does(sqlite_store):
    sqlite_store.load("<r><col·lecció>ink</col·lecció><a.b>ink</a.b></r>".encode(), name="a.xml")
    for name, path in ("COL·LECCIÓ", "/r/col·lecció"), ("a.b", "/r/a.b"), ('"a.b"', "/r/a.b"):
        assert [hit.path for hit in sqlite_store.search("ink", within=name)] == [path]
    with pytest.raises(Error, match="within must be"):
        sqlite_store.search("ink", within=5)


def test_a_very_large_element_is_read_once_until_it_is_replaced(sqlite_store, monkeypatch):
    readings, read_outlines = [], reader.read_outlines
    monkeypatch.setattr(
        reader, "read_outlines", lambda *given: readings.append(given) or read_outlines(*given)
    )
    for times, rare in enumerate(("platen", "quoin"), 1):
        sqlite_store.load(large_book(rare), name="book.xml")
        for query in rare, "cellar":
            assert f"The {rare} is kept" in sqlite_store.snippet("book.xml", query).text
        assert len(readings) == times
