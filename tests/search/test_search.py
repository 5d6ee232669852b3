"""Ranked search, on both databases."""

import random
from collections import Counter
from math import log, sqrt

import pytest
from sqlalchemy import create_engine

from sgmlstore import Error, QueryError, Store
from sgmlstore.snippets import stored
from sgmlstore.text.search_terms import stem, without_stop_words
from sgmlstore.text.words import words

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


def test_stop_words_go_without_changing_the_other_terms():
    assert without_stop_words('the-cat +the "the end" user\'s') == '...-cat +the "the end" user\'.'


def test_pages_of_hits(library):
    assert titles(library, "ink paper", limit=1, offset=1) == ["Ink"]
    with pytest.raises(Error, match="limit"):
        library.search("ink", limit=-1)


@pytest.mark.parametrize("name", ["sekt", "sect x WHERE x --", 'sect" x'])
def test_within_is_only_ever_a_name(library, name):
    with pytest.raises(QueryError) as raised:
        library.search("ink", within=name)
    assert "SELECT" not in str(raised.value)


def test_a_search_never_writes(sqlite_store):
    sqlite_store.load(MANUAL.encode(), name="manual.xml")
    with sqlite_store.database.write():  # holds the writers' lock
        assert titles(sqlite_store, "damp") == ["Paper"]
    assert sqlite_store.search_settings.saved_snippets() == []


def bm25(texts, query):
    counts = [Counter(stem(word, "english") for word in words(text)) for text in texts]
    average = sum(count.total() for count in counts) / len(counts)
    scores = Counter()
    for term in {stem(word, "english") for word in query.split()}:
        holders = {number: count[term] for number, count in enumerate(counts) if count[term]}
        rarity = log(1 + (len(texts) - len(holders) + 0.5) / (len(holders) + 0.5))
        weight = rarity * sqrt((sum(holders.values()) + 1) / (len(holders) + 1))
        for number, tf in holders.items():
            scores[number] += (
                weight * tf * 2.5 / (tf + 1.5 * (0.25 + 0.75 * counts[number].total() / average))
            )
    return scores


@pytest.mark.parametrize("name", ["p", "div", "doc"])
def test_scores_are_those_of_the_formula(store, name):
    """Flat elements with text between them, nested ones, and words that run across tags."""
    chance = random.Random(6)
    vocabulary = ["ink ", "inks ", "paper ", "press ", "pressed ", "<b>pa</b>per ", "lead ", "type "]

    def text():
        return "".join(chance.choices(vocabulary, k=chance.randint(0, 6)))

    def div(depth):
        inner = "".join(div(depth - 1) for _ in range(chance.randint(0, depth)))
        return f"<div>{text()}<p>{text()}</p>{inner}{text()}</div>"

    for number in range(4):
        store.load(f"<doc>{div(3)} ink<p>s ink</p></doc>".encode(), name=f"{number}.xml")
    ids, texts = zip(*store.query(f"SELECT ID(x), x FROM {name} x", elements="text"), strict=True)
    for query in "inks", "pressing paper", "ink lead type":
        found = {hit.element.id: hit.score for hit in store.search(query, within=name, limit=1000)}
        assert found == pytest.approx({ids[n]: score for n, score in bm25(texts, query).items()}, abs=1e-5)
        assert list(found) == sorted(found, key=lambda id: (-found[id], id))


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
    readings, read_content = [], stored.read_content
    monkeypatch.setattr(stored, "read_content", lambda *given: readings.append(given) or read_content(*given))
    for times, rare in enumerate(("platen", "quoin"), 1):
        sqlite_store.load(large_book(rare), name="book.xml")
        for query in rare, "cellar":
            assert f"The {rare} is kept" in sqlite_store.snippet("book.xml", query).text
        assert len(readings) == times
