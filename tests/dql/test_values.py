from decimal import Decimal

import pytest

from sgmlstore import QueryError
from sgmlstore.dql.operands.parameters import Untyped


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("7 / 2", 3.5),
        ("7 % 4", 3),
        ("-7 % 4", -3),
        ("1 / 0", None),
        ("2 - (3 - 4) * -price", -7),
        ("(1 + 2) * (3 + 4) / (8 - 1)", 3),
        ("0.1 + 0.2", 0.3),
        ("heading + 1", None),
        ("price * 2 || ''", "18"),
        ("CAST(price / 2 AS INTEGER)", 4),
        ("CAST(heading AS REAL)", None),
        ("CAST('1e999' || SUBSTR(heading, 99) AS REAL)", None),
        ("CAST(price / 4 AS TEXT)", "2.25"),
        ("ROUND(price / 7, 2)", 1.29),
        ("ROUND(1234.5, -2)", 1200),
        ("ROUND(2.675, 2)", 2.68),
        ("ROUND(price, NULL)", None),
        ("0.3 % 0.1", 0),
        ("CAST(price * 1e30 AS INTEGER)", 9e30),
        ("CASE WHEN price THEN 1 END", 1),
        ("SUBSTR(heading, 2, -1)", ""),
        ("SUBSTR(heading, 2, NULL)", None),
        ("SUBSTR(heading, 1, LENGTH(" * 4 + "heading" + ") - 1)" * 4, "Pre"),
        ("price" + " % 7" * 20, 2),
        ("NULLIF(" * 20 + "heading" + ", 'x')" * 20, "Presses"),
        ("ABS(1 - price)", 8),
        ("SUBSTR(heading, 2, 3)", "res"),
        ("SUBSTR(heading, 0, 3)", "Pr"),
        ("SUBSTR(heading, -1)", "Presses"),
        ("UPPER(heading || 'ßé')", "PRESSESSSÉ"),
        ("LENGTH(heading || '印😀')", 9),
        ("TRIM(heading, 'Ps')", "resse"),
        ("REPLACE(heading, 'ss', '%')", "Pre%es"),
        ("NULLIF(price, 9)", None),
        ("COALESCE(NULL, price, 0)", 9),
        ("CASE price WHEN 9 THEN 'nine' ELSE 'other' END", "nine"),
        ("price > 5", 1),
        ("PATH(price/@currency)", "/magazine/body/chapter[1]/price[1]/@currency"),
    ],
)
def test_expressions(rows, expression, expected):
    [(*_, value)] = rows(f"SELECT chapter/heading, price, {expression} FROM chapter WHERE price = 9")
    assert value == expected
    assert type(value) is type(expected)


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        (r"\d{3}%", 1),
        (r"\w{3}LAIR", 0),
        (r"\s\w{2}LAIR", 1),
        (r"[\w]+。$", 1),
        (r"^[^a-z]+$", 1),
        (r"[.,]$", 5),
    ],
)
def test_regexp_classes_mean_the_same_on_both_databases(rows, pattern, found):
    assert rows("SELECT COUNT(*) FROM paragraph WHERE paragraph REGEXP ?", [pattern]) == [(found,)]


@pytest.mark.parametrize("column", ["n * 10", "n + n", "1e-300 / n", "SUM(n)", "AVG(n)", "ROUND(n, -308)"])
def test_a_result_that_no_double_holds_is_an_error_wherever_it_comes(store, column):
    store.load(b"<r>" + b"<n>1</n>" * 1_500 + b"<n>1.7e308</n>" * 2 + b"</r>", name="r")
    with pytest.raises(QueryError, match="for a double"):
        store.query(f"SELECT {column} FROM n").all()


def test_an_aggregate_sees_the_rows_in_which_its_elements_are_missing(rows):
    dql = "SELECT SUM(CASE WHEN price IS NULL THEN 1 ELSE 0 END), AVG(COALESCE(price, 0)) FROM chapter"
    assert rows(dql) == [(1, 13.5)]
    dql = "SELECT @issue, COUNT(COALESCE(chapter/table, 'none')) FROM magazine GROUP BY 1"
    assert rows(dql) == [("4", 2), ("5", 2)]


def test_having_takes_every_kind_of_condition(rows):
    dql = "SELECT chapter/heading FROM chapter GROUP BY 1 HAVING chapter/heading AND COUNT(price) > 1"
    assert rows(dql) == [("Presses",)]
    assert rows("SELECT @issue > 4, COUNT(*) FROM magazine GROUP BY 1 HAVING @issue > 4") == [(1, 1)]


def test_parameters_come_in_any_collection_and_infinity_is_a_bound(rows):
    dql = "SELECT price FROM chapter WHERE price IN (?) AND price < ?"
    assert rows(dql, iter([range(10), float("inf")])) == [("9",)]


def test_one_query_serves_values_of_every_kind(rows):
    dql = "SELECT @id FROM chapter WHERE price = :p"
    values = [9, "9", "9.0", 9.0, Decimal("15"), "on request", None, "x" * 200, float("nan")]
    found = [[row[0] for row in rows(dql, {"p": value})] for value in values]
    assert found == [["c1"], ["c1"], [], ["c1"], ["c2"], ["c3"], [], [], []]


def test_text_from_a_command_line_is_a_number_only_where_that_loses_nothing(store):
    store.load(b"<r><v>7</v><v>007</v><v>10</v></r>", name="r")

    def found(condition, text):
        return [str(v) for (v,) in store.query(f"SELECT v FROM r WHERE {condition}", [Untyped(text)])]

    assert found("v = ?", "007") == ["007"]
    assert found("v > ?", "8") == ["10"]
    assert found("v LIMIT ?", "1") == ["7"]


def test_long_whole_numbers_are_told_apart(store):
    store.load(b'<r><t id="1234567890123456789"/><t id="1234567890123456788"/></r>', name="r")
    for condition in ("= 1234567890123456789", "IN (1, 1234567890123456789)"):
        assert store.query(f"SELECT @id FROM t WHERE @id {condition}").all() == [("1234567890123456789",)]


def test_a_list_of_ten_thousand_values(rows):
    names = [f"name {number}" for number in range(9_999)] + ["Ada"]
    written = ", ".join(f"'{name}'" for name in names)
    marks = ", ".join("?" * len(names))
    assert rows(f"SELECT author FROM cover WHERE author IN ({written})") == [("Ada",)]
    assert rows(f"SELECT author FROM cover WHERE author IN ({marks})", names) == [("Ada",)]
    assert rows("SELECT author FROM cover WHERE author NOT IN (:names)", {"names": names}) == [("Ben",)] * 2


def test_elements_are_found_by_id_and_by_document(rows):
    [(chapter, document)] = rows("SELECT ID(chapter), DOCUMENT(chapter) FROM chapter WHERE @id = 'c3'")
    assert rows("SELECT @id FROM chapter WHERE ID(chapter) IN (?, 0, 1.5)", [chapter]) == [("c3",)]
    assert rows("SELECT @id FROM chapter WHERE DOCUMENT(chapter) = ?", [document]) == [("c3",), ("c4",)]


def test_a_condition_on_a_column_from_the_top_tests_that_column(rows):
    for condition in ("IN ('USD', 1)", "= 'USD' OR price = 30"):
        assert rows(f"SELECT //price FROM cover WHERE price/@currency {condition}") == [("30",)]


def test_keywords_and_odd_names_stand_as_names(store):
    store.load(
        '<table xmlns:dc="urn:dc"><order desc="d"><group>g</group><text>t</text><count>2</count>'
        "<case>c</case><cast>a</cast><next>n</next><article-title>x</article-title>"
        "<章>一</章><INTU.BID>3</INTU.BID>"
        "<dc:title>dc</dc:title><title>plain</title></order></table>".encode(),
        name="names.xml",
    )
    dql = """SELECT order/@desc, group, text, count, case, cast, next, article-title, 章, "INTU.BID", dc:title
        FROM table /* a comment */ WHERE count - 1 = 1 ORDER BY count DESC -- and another"""
    assert store.query(dql, elements="text").all() == [
        ("d", "g", "t", "2", "c", "a", "n", "x", "一", "3", "dc")
    ]
    assert store.query("SELECT title FROM order", elements="text").all() == [("dc",), ("plain",)]


def test_html_text_leaves_scripts_out_but_they_can_be_asked_for(store):
    store.load(b"<div>one<script>hidden(1)</script><b>t</b>wo<p>three<br>four</p></div>", name="page.html")
    assert store.query("SELECT div FROM div", elements="text").all() == [("onetwo three four",)]
    for condition in ("CONTAINS 'hidden'", "LIKE '%idden%'", "MATCH 'hidden'"):
        assert store.query(f"SELECT COUNT(*) FROM div WHERE div {condition}").all() == [(0,)]
        assert store.query(f"SELECT COUNT(*) FROM div WHERE script {condition}").all() == [(1,)]


def test_a_very_long_word_is_found_whole_and_in_part(store):
    word = "".join(f"{number:x}" for number in range(200))
    store.load(f"<r><p>key {word} end</p><p>key {word}0 end</p></r>".encode(), name="r")
    count = "SELECT COUNT(*) FROM p WHERE p "
    assert store.query(count + "CONTAINS ?", [f"{word} end"]).all() == [(1,)]
    assert store.query(count + "CONTAINS ?", [word[:50] + "*"]).all() == [(2,)]
    assert store.query(count + "LIKE ?", [f"%{word[200:220]}%"]).all() == [(2,)]
    assert store.query(count + "LIKE ?", [f"%{word[-20:]} end%"]).all() == [(1,)]
