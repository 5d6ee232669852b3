"""The rules of the lowest common element at their edges, and the queries that messages offer."""

from pathlib import Path

import pytest

from sgmlstore import QueryError, Store


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    with Store(tmp_path_factory.mktemp("library") / "store.db") as store:
        store.load(sorted((Path(__file__).parent / "cases/library").glob("*.xml")))
        yield store


def texts(store, dql):
    return [tuple(row) for row in store.query(dql, elements="text")]


@pytest.mark.parametrize(
    ("dql", "answers"),
    [
        ("SELECT section/title FROM chapter WHERE title = 'Inks'", [[], [("Oil",), ("Terms",)]]),
        ("SELECT label[@xml:lang = 'de'] FROM person WHERE label = 'Ann'", [[], [("Anna",)]]),
        ("SELECT @id FROM article WHERE kwd NOT IN ('review')", [[("peat",)], [("moss",)]]),
        ("SELECT @id FROM article WHERE 'review' != kwd", [[("peat",)], [("moss",)]]),
        ("SELECT title-group/article-title FROM article a WHERE year = 1999", [[], [("Moss in drought",)]]),
        ("SELECT div[@type = 'scene']/head FROM div WHERE head = 'At sea'", [[], [("One",)]]),
    ],
)
def test_a_refusal_offers_a_query_for_each_reading(library, dql, answers):
    with pytest.raises(QueryError) as caught:
        library.query(dql)
    offered = [query for _, query in caught.value.rewrites]
    assert [texts(library, query) for query in offered] == answers
    assert all(query in str(caught.value) for query in offered)


@pytest.mark.parametrize("source", ["entry", "section"])
def test_an_item_is_not_borrowed_from_its_own_term_though_lists_nest(library, source):
    pairs = texts(library, f"SELECT term, item FROM {source}")
    assert pairs[:2] == [("tack", "How ink pulls."), ("stickiness", "How ink pulls.")]


def test_where_applies_to_a_list_only_through_the_same_path(library):
    dql = "SELECT LIST(kwd) FROM article WHERE {} = 'moss'"
    assert texts(library, dql.format("kwd")) == [(["moss"],)]
    assert texts(library, dql.format("article//kwd")) == [(["moss", "review"],)]


@pytest.mark.parametrize(
    "dql",
    [
        "SELECT article-title, contrib/name FROM article WHERE xref/@rid = 'a2'",
        "SELECT title, para[1] FROM section WHERE section LIKE '%air%'",
    ],
)
def test_explain_gives_the_query_with_every_path_from_the_from_element(library, dql):
    explicit = library.explain(dql).explicit
    assert explicit != dql and library.explain(explicit).explicit is None
    assert texts(library, explicit) == texts(library, dql) != []


def test_a_field_follows_the_counts_though_no_path_comes_or_goes(sqlite_store):
    plain, titled = b"<a><s><t>inner</t></s></a>", b"<a><t>own</t><s><t>inner</t></s></a>"
    sqlite_store.load(titled, name="1")
    sqlite_store.load(plain, name="2")
    assert texts(sqlite_store, "SELECT t FROM a") == [("inner",), ("inner",)]
    sqlite_store.load(titled, name="3")
    sqlite_store.load(titled, name="4")
    assert texts(sqlite_store, "SELECT t FROM a") == [("own",), ("inner",), ("own",), ("own",)]


def test_a_label_of_the_top_name_is_not_ambiguous_though_only_inner_elements_have_it(sqlite_store):
    sqlite_store.load(b"<d><d><t>in</t><p>4</p></d><list><p>5</p></list></d>", name="d")
    assert texts(sqlite_store, "SELECT t FROM d WHERE p = 4") == [("in",)]


def test_a_star_after_brackets_is_a_step_or_begins_a_comment(library):
    dql = "SELECT (info | offer)/*, COUNT(*)/* rows */ FROM book WHERE book/*/name GROUP BY 1"
    assert texts(library, dql) == [("Presswork", 1), ("5", 1)]


def test_what_lies_inside_an_earlier_columns_parent_is_not_borrowed(sqlite_store):
    elsewhere = "<td><c>code<em>in code</em></c></td>"
    sqlite_store.load(f"<r><t>a<em>b<n>name</n><c>own</c></em></t>{elsewhere}</r>".encode(), name="r")
    assert texts(sqlite_store, "SELECT n, c FROM t") == [("name", "own")]


def test_running_text_is_no_field_though_an_abstract_has_one_paragraph(sqlite_store):
    def article(paragraphs):
        return f"<a><abstract><p>short</p></abstract><body>{'<p>long</p>' * paragraphs}</body></a>".encode()

    for name, paragraphs in [("1", 2), ("2", 0), ("3", 0)]:
        sqlite_store.load(article(paragraphs), name=name)
    assert texts(sqlite_store, "SELECT p FROM a") == [("short",)] * 3
    sqlite_store.load(article(4), name="4")  # only counts change
    assert len(texts(sqlite_store, "SELECT p FROM a")) == 10


def test_a_field_is_meant_also_where_the_columns_meet_on_the_way_to_it(sqlite_store):
    related = "<related><t>another</t></related>"
    sqlite_store.load(f"<a><front><doi>1</doi><t>own</t>{related}</front><t2/></a>".encode(), name="a")
    assert texts(sqlite_store, "SELECT doi, t FROM a") == [("1", "own")]
