import pickle

import pytest

from sgmlstore import Element, Store
from sgmlstore.errors import QueryError


def test_a_row_is_a_tuple_with_names(magazines):
    result = magazines.query("SELECT @id, chapter/heading, COUNT(price) count FROM chapter GROUP BY 1, 2")
    row = next(result)
    assert result.columns == ["id", "heading", "count"]
    assert result.kinds == ["text", "text", "number"]
    assert row == ("c1", "Presses", 2) == (row.id, row["heading"], row.count)
    assert dict(row) == {"id": "c1", "heading": "Presses", "count": 2}
    assert pickle.loads(pickle.dumps(row)).heading == "Presses"
    assert len(result.all()) == 3


def test_column_names_never_collide(magazines):
    dql = (
        "SELECT chapter/heading, section/heading, @id, @id, price AS id_2, td[1], LOWER( price ) FROM chapter"
    )
    names = ["chapter/heading", "section/heading", "@id", "@id_2", "id_2", "td", "LOWER( price )"]
    assert magazines.query(dql).columns == names


def test_an_element_column_comes_in_the_form_that_is_asked_for(magazines):
    dql = "SELECT heading[em] FROM magazine"
    [(element,)] = magazines.query(dql)
    assert isinstance(element, Element)
    assert (element.text, element.path) == ("活字の歴史", "/magazine/body/chapter[1]/heading")
    assert magazines.query(dql, elements="markup").all() == [(element.markup,)]
    assert element.markup == "<heading>活字の<em>歴史</em></heading>"


def test_rows_without_any_element_can_be_kept(magazines):
    result = magazines.query("SELECT note FROM chapter", elements="text", keep_empty=True)
    assert result.all() == [("Toxic.",), (None,), (None,), (None,)]


def test_a_bare_name_at_several_depths_earns_a_hint(magazines):
    [hint] = magazines.query("SELECT heading FROM chapter").hints
    assert "means chapter/heading; chapter//heading" in hint
    assert not magazines.query("SELECT chapter/heading, price FROM chapter").hints


def test_a_notebook_shows_escaped_text_and_leaves_the_rows(magazines):
    result = magazines.query("SELECT MARKUP(title) FROM cover")
    assert "<td>&lt;title&gt;Type &amp;amp; Ink&lt;/title&gt;</td>" in result._repr_html_()
    assert len(result.all()) == 2


def test_explain_says_where_names_meet_and_binds_every_value(magazines):
    dql = "SELECT chapter/heading FROM magazine WHERE paragraph LIKE '%Rag%' AND price > 12345"
    lines = [line for (line,) in magazines.query(f"EXPLAIN {dql}")]
    assert "paragraph meets heading at chapter: /magazine/body/chapter" in lines
    sql = magazines.explain(dql).sql
    assert "sgmlstore_tag" in sql
    assert "Rag" not in sql and "12345" not in sql


def test_a_query_follows_the_structure_as_documents_come_and_go(store):
    dql = "SELECT chapter/title FROM book WHERE price > 5"
    store.load(b"<book><chapter><title>A</title></chapter><info><price>9</price></info></book>", name="one")
    assert store.query(dql, elements="text").all() == [("A",)]
    # Now a chapter can hold a price, so A no longer borrows its book's.
    store.load(b"<book><chapter><title>B</title><price>7</price></chapter></book>", name="two")
    assert store.query(dql, elements="text").all() == [("B",)]
    store.delete("two")
    assert store.query(dql, elements="text").all() == [("A",)]


def test_a_large_result_comes_whole_and_in_order(store):
    store.load(f"<r>{''.join(f'<n>{n}</n>' for n in range(12_000))}</r>".encode(), name="r")
    assert [int(n.text) for (n,) in store.query("SELECT n FROM r")] == list(range(12_000))


def test_an_enclosing_element_is_never_sought_outside_the_from_element(store):
    store.load(b'<r><item><item n="1"/><item type="scene" n="2"><item n="3"/></item></item></r>', name="r")
    dql = "SELECT //item[@n = 3]/@n, item[@type = 'scene']/@n, @n FROM item WHERE @n = 1"
    assert store.query(dql).all() == [("3", None, "1")]


def test_a_top_element_is_not_its_own_child(store):
    store.load(b'<div n="1">printing<p><div n="2"><div n="3">ink</div></div></p></div>', name="r")
    assert store.query("SELECT @n FROM div WHERE div/div CONTAINS 'printing'").all() == []
    assert store.query("SELECT @n FROM div WHERE div/div/@n IN (1, 3)").all() == [("2",)]


def test_a_repeated_query_sees_what_another_store_changes(store, db_url):
    dql = "SELECT @id, COUNT(*) FROM item GROUP BY @id"
    with Store(db_url) as other:
        other.load(b'<r><item id="a"/></r>', name="one")
        assert store.query(dql).all() == store.query(dql).all() == [("a", 1)]
        # No path is new, but an item can now lack its id.
        other.load(b"<r><item/></r>", name="two")
        assert store.query(dql).all() == store.query(dql).all() == [("a", 1), (None, 1)]
        other.load(b'<s><item id="a"/></s>', name="three")
        assert store.query(dql).all() == [("a", 2), (None, 1)]
        other.delete("one", "two", "three")
        with pytest.raises(QueryError, match="item"):
            store.query(dql)


def test_a_tie_goes_to_the_latest_step_though_its_parent_was_bound_earlier(store):
    store.load(b"<r><a><b/><x>of a</x></a><c><x>of c</x></c></r>", name="r")
    assert store.query("SELECT a, c, x FROM r", elements="text").all()[0][-1] == "of c"
    assert store.query("SELECT a, c, a/b, x FROM r", elements="text").all()[0][-1] == "of a"


def test_counts_of_those_that_have_a_step_follow_loads_and_deletes(store):
    def counts():
        tests = ("x", "NOT x", "x IS NULL", "m/x", "m/x IS NULL", "@k", "NOT @k")
        return [next(store.query(f"SELECT COUNT(*) FROM a WHERE {test}"))[0] for test in tests]

    store.load(b'<r><a k="1"><m><x/><x/></m></a><a><m/></a><a/></r>', name="one")
    assert counts() == [1, 2, 2, 1, 2, 1, 2]
    assert "sgmlstore_tag" not in store.explain("SELECT COUNT(*) FROM a WHERE x").sql
    # With two `m` in one `a`, the structure no longer tells.
    store.load(b"<r><a><m><x/></m><m><x/></m><m/></a></r>", name="two")
    assert counts() == [2, 2, 2, 2, 3, 1, 3]
    store.delete("two")
    assert counts() == [1, 2, 2, 1, 2, 1, 2]


def test_aggregates_make_one_row_though_no_column_needs_them(store):
    store.load(b"<r><a><x>1</x></a><a><x>2</x></a><a/></r>", name="r")
    for dql, rows in [
        ("SELECT COUNT(*) FROM a HAVING SUM(x) > 1", [(3,)]),
        ("SELECT COUNT(*) FROM a HAVING SUM(x) > 9", []),
        ("SELECT COUNT(*) FROM a ORDER BY SUM(x)", [(3,)]),
        ("SELECT 'all' FROM a HAVING MAX(x) = 2", [("all",)]),
        ("SELECT COUNT(*), CASE WHEN MAX(x) IN (:none) THEN 1 END FROM a", [(3, None)]),
    ]:
        assert store.query(dql, {"none": []}).all() == rows


def test_scores_and_snippets_see_through_a_filter_that_names_its_own_step(store):
    store.load(b"<r><a><p>ink</p><p>x</p></a><a><p>paper</p></a></r>", name="r")
    [(_, plain)] = store.query("SELECT a, SCORE() FROM a WHERE p MATCH 'ink'")
    [(_, filtered)] = store.query("SELECT a, SCORE() FROM a WHERE p[p MATCH 'ink']")
    assert filtered == plain > 0
    [(snippet,)] = store.query("SELECT SNIPPET(a) FROM a WHERE p[p CONTAINS 'ink']")
    assert "ink" in snippet
