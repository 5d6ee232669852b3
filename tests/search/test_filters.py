"""`within`, `where`, totals and facets."""

import pytest

from sgmlstore import Error, QueryError, Store

MANUAL = """<book><sect1 level="basic"><title>Ink</title>
<para>Mix the ink {0}.</para><kw>a</kw><kw>b</kw></sect1>
<sect1 level="expert"><title>Paper</title><para>Paper takes ink.</para><kw>a</kw><kw>a</kw></sect1>
<refentry><para>The ink command.</para></refentry>{1}</book>"""


@pytest.fixture(scope="module")
def library(module_db_url):
    lines = "".join(f"<line n='{n}'>type{' word' * (n % 9)}</line>" for n in range(600))
    with Store(module_db_url) as store:
        for version in "14", "15":
            store.load(
                MANUAL.format(version, lines).encode(), name=f"{version}.xml", meta={"version": version}
            )
        yield store


def places(hits):
    return sorted((hit.document, hit.path) for hit in hits)


def test_a_choice_of_names_with_a_condition_and_facets(library):
    hits = library.search(
        "ink",
        within="sect1 | refentry",
        where="META('version') = :v",
        params={"v": "15"},
        facets=["META('version')", "NAME(*)", "kw", "LIST(kw)"],
        limit=1,
    )
    assert (len(hits), hits.total, hits[0].document) == (1, 3, "15.xml")
    assert hits.facets == {
        "META('version')": {"15": 3},
        "NAME(*)": {"sect1": 2, "refentry": 1},
        "kw": {"a": 2, "b": 1},
        "LIST(kw)": {"a": 2, "b": 1},
    }


def test_filters_take_places_in_order_and_leave_scores_alone(library):
    [hit] = library.search(
        "ink", within="sect1[@level = ?]", where="para LIKE ? -- why?", params=["basic", "%14."]
    )
    assert (hit.document, hit.path) == ("14.xml", "/book/sect1[1]")
    assert hit.score == library.search("ink", within="sect1")[0].score


def test_documents_can_be_filtered(library):
    assert places(library.search("ink", where="META('version') > 14")) == [("15.xml", "/book")]


def test_the_element_has_its_name_in_the_condition(library):
    assert library.search("ink", within="sect1", where="sect1 CONTAINS 'takes ink'").total == 2


@pytest.mark.parametrize("total", [False, True, False])
def test_a_filter_that_few_of_many_matches_pass(library, total):
    hits = library.search("type", within="line", where="@n IN (8, 17, 300)", limit=3, offset=2, total=total)
    assert [hit.element.attributes["n"] for hit in hits] == ["8", "17", "8"]
    assert hits.total == (6 if total else None)


def test_a_kept_filter_follows_the_store(store):
    store.load(b"<p>ink</p>", name="a.xml", meta={"state": "draft"})
    assert store.search("ink", where="META('state') = 'final'").total == 0
    store.load(b"<p>ink</p>", name="a.xml", meta={"state": "final"})
    assert store.search("ink", where="META('state') = 'final'").total == 1


@pytest.mark.parametrize(
    ("piece", "marked"),
    [
        ({"where": "title = 'a' OR titel = 'b'"}, "titel"),
        ({"where": "title) OR (para"}, ")"),
        ({"where": "title = :missing"}, ":missing"),
        ({"within": "sect1 | refentri"}, "refentri"),
        ({"within": "book/sect1"}, "book/sect1"),
        ({"facets": "@levl"}, "levl"),
    ],
)
def test_a_mistake_is_marked_in_its_piece_even_without_matches(library, piece, marked):
    with pytest.raises(QueryError) as raised:
        library.search("absent", **{"within": "sect1", **piece})
    error = raised.value
    assert [error.query] == list(piece.values())
    assert marked in error.query[error.offset : error.offset + error.length]


def test_values_must_be_as_many_as_their_places(library):
    with pytest.raises(QueryError, match="number of values"):
        library.search("ink", where="title = ?", params=["a", "b"])


def test_pieces_must_be_strings(library):
    with pytest.raises(Error, match="a facet must be a string"):
        library.search("ink", facets=[1])


def test_missing_names_may_count_as_missing(library, module_db_url):
    with Store(module_db_url, missing="null") as lenient:
        assert lenient.search("ink", within="chapter").total == 0
        assert lenient.search("ink", within="chapter | refentry").total == 2
