import pytest

from sgmlstore import QueryError, Store, StoreError

MISTAKES = [
    ("SELECT title FORM magazine", "did you mean FROM?", "FORM"),
    ("SELEC title FROM magazine", "did you mean SELECT?", "SELEC"),
    ("SELECT title FROM magazine WHER author = 'Ada'", "did you mean WHERE?", "WHER"),
    ("SELECT title FROM magazine WHERE author = 'Ada", "never closed", "'"),
    ("SELECT (title FROM magazine", "expected ')'", "FROM"),
    ("SELECT title FROM magazine WHERE author = ‘Ada’", "straight quotes", "‘"),
    ("SELECT titel FROM magazine", "did you mean title?", "titel"),
    ("SELECT title FROM magazin", "did you mean magazine?", "magazin"),
    ("SELECT author FROM chapter", "//author looks in the whole document", "author"),
    ("SELECT chapter/note FROM magazine", "did you mean chapter//note?", "note"),
    ("SELECT price/@curency FROM chapter", "did you mean @currency?", "curency"),
    ("SELECT @currency FROM chapter", "did you mean price/@currency?", "currency"),
    ("SELECT issue FROM magazine", "the attribute @issue", "issue"),
    ("SELECT chapter.id FROM chapter", "did you mean chapter/@id?", "id"),
    ("SELECT /cover FROM chapter", "did you mean //cover?", "cover"),
    ('SELECT title FROM magazine WHERE author = "Ada"', "single quotes make text", '"Ada"'),
    (
        "SELECT section/heading FROM chapter WHERE heading = 'x'",
        "the column's section/heading",
        "heading",
    ),
    ("SELECT LOWR(title) FROM magazine", "did you mean LOWER?", "LOWR"),
    ("SELECT SUBSTR(title) FROM magazine", "takes 2 to 3 arguments", "SUBSTR"),
    ("SELECT @id, COUNT(price) FROM chapter", "neither grouped nor aggregated", "@id"),
    ("SELECT title FROM magazine WHERE COUNT(author) > 1", "HAVING", "COUNT(author)"),
    ("SELECT LENGTH(MARKUP(title)) FROM magazine", "whole result column", "MARKUP(title)"),
    ("SELECT title FROM magazine ORDER BY 2", "there is no column 2", "2"),
    ("SELECT DISTINCT title FROM magazine ORDER BY author", "only what is selected", "author"),
    ("SELECT title FROM magazine LIMIT -1", "0 or more", "-1"),
    ("SELECT author[0] FROM cover", "counts from 1", "0"),
    ("SELECT title FROM magazine WHERE author = :who", "no value is given for :who", ":who"),
    ("SELECT title FROM magazine WHERE title REGEXP '\\bInk'", "CONTAINS finds whole words", "'\\bInk'"),
    ("SELECT title FROM magazine WHERE title REGEXP '(?i)ink'", "LOWER(x)", "'(?i)ink'"),
    ("SELECT title FROM magazine WHERE title REGEXP '(a'", "no regular expression", "'(a'"),
    ("SELECT title FROM magazine WHERE title LIKE 'a!' ESCAPE '!'", "ends in its escape", "'a!'"),
    ("SELECT NEXT(price, price) FROM price", "within the FROM element", "NEXT(price, price)"),
    ("SELECT title FROM cover LIMIT 1e999", "too large", "1e999"),
    ("SELECT @id FROM chapter GROUP BY 1 HAVING COUNT(price) AND TRUE", "a condition", "COUNT(price)"),
    ("SELECT title FROM cover JOIN body ON 1 = 1", "needs no JOIN", "JOIN"),
    ("SELECT title FROM cover EXCEPT SELECT heading FROM body", "[NOT] IN (SELECT", "EXCEPT"),
    ("SELECT price FROM body WHERE price = (SELECT MAX(price) FROM body)", "IN (SELECT", "SELECT"),
    ("SELECT title FROM TEI.2", "double quotes", "TEI.2"),
    ("SELECT heading FROM body/chapter", "FROM takes one name", "/"),
    ("SELECT SUM(price)/2 FROM chapter", "spaces around", "/"),
    ("SELECT title FROM cover WHERE author == 'Ada'", "written =", "=="),
    ("SELECT title/text() FROM cover", "leave text() out", "text()"),
    ("SELECT body//@id FROM magazine", "//*/@name", "/@"),
    ("SELECT SCORE() FROM chapter", "needs a MATCH", "SCORE()"),
    ("SELECT title FROM cover WHERE author LIEK 'A%'", "did you mean LIKE?", "LIEK"),
    ("SELECT title FROM cover WHERE author CONTAIN 'A'", "did you mean CONTAINS?", "CONTAIN"),
    ("SELECT title FROM cover WHERE author = 'A' ADN title", "did you mean AND?", "ADN"),
    ("SELECT title FROM cover WHERE author = 'A' ORR title", "did you mean OR?", "ORR"),
    ("SELECT title FROM cover WHERE NTO author = 'A'", "did you mean NOT?", "NTO"),
    ("SELECT DISTINT author FROM cover", "did you mean DISTINCT?", "DISTINT"),
    ("SELECT DISTINT cover/author FROM cover", "did you mean DISTINCT?", "DISTINT"),
    ("SELECT title, author, FROM cover", "no column after this comma", ","),
    ("SELECT title FROM cover WHERE author = FAUST", "single quotes: 'FAUST'", "FAUST"),
    ("SELECT title FROM cover WHERE DATE(title) > 2012", "compare it with text", "2012"),
    ("SELECT DATE(title) - DATE(author) FROM cover", "no arithmetic", "DATE(title)"),
    ("SELECT MAX(DATE(title)) - MIN(DATE(title)) FROM cover", "no arithmetic", "MAX(DATE(title))"),
    ("SELECT AVG(DATE(title)) FROM cover", "no arithmetic", "DATE(title)"),
    ("SELECT RANK() OVER (ORDER BY title) FROM cover", "no window functions", "OVER"),
    ("SELECT price :: text FROM chapter", "CAST(x AS", ":: text"),
    ("SELECT COUNT(*) FILTER (WHERE title) FROM cover", "on the argument", "FILTER"),
    ("SELECT price::int FROM chapter", "CAST(x AS", "::int"),
    ("SELECT title FROM cover WHERE title ~ 'a'", "REGEXP", "~"),
    ("SELECT CONCAT(title, author) FROM cover", "a || b", "CONCAT"),
    ("SELECT title AS t FROM cover WHERE t = 'x'", "a column's alias", "t"),
    ("SELECT REF(author) FROM cover", "takes an attribute", "author"),
    ("SELECT ANCESTOR(title, chapter) FROM cover", "never lies inside chapter", "chapter"),
    ("SELECT magazine/.. FROM magazine", "has no parent", ".."),
    ("SELECT TEXT(chapter EXCEPT noet) FROM chapter", "did you mean note?", "noet"),
    ("SELECT LOWER(chapter EXCEPT note) FROM chapter", "takes no EXCEPT", "LOWER"),
    ("SELECT (title | hedaing) FROM magazine", "did you mean heading?", "hedaing"),
    ("SELECT title | heading FROM magazine", "brackets of its own", "|"),
    ("SELECT POSITION(@id) FROM chapter", "not an attribute", "@id"),
    ("SELECT DATE(title, author) FROM cover", "a year, a month and a day", "DATE"),
    ("SELECT META(version) FROM cover", "single quotes", "version"),
    ("SELECT XPATH(cover, 'count(') FROM cover", "not XPath", "'count('"),
    ("SELECT title FROM cover WHERE LIST(author) = 'x'", "whole result column", "LIST(author)"),
    ("SELECT title FROM cover UNION SELECT heading, price FROM body", "as many columns", "price"),
    ("SELECT title FROM cover UNION SELECT heading FROM body ORDER BY price", "its first SELECT", "price"),
]


@pytest.mark.parametrize(("dql", "advice", "marked"), MISTAKES)
def test_a_mistake_is_pointed_at_with_advice(magazines, dql, advice, marked):
    with pytest.raises(QueryError) as caught:
        magazines.query(dql)
    error = caught.value
    assert advice in error.cause
    assert dql[error.offset : error.offset + error.length] == marked


def test_the_caret_stands_under_the_mistake_on_its_own_line(magazines):
    with pytest.raises(QueryError) as caught:
        magazines.query("SELECT title\nFROM magazine WHERE '印刷' = autor")
    assert str(caught.value).splitlines() == [
        "there is no element named autor; did you mean author? (line 2, column 28)",
        "  FROM magazine WHERE '印刷' = autor",
        "                               ^^^^^",
    ]


@pytest.mark.parametrize(
    ("dql", "limit"),
    [
        ("SELECT title FROM magazine -- " + "x" * 1_000_000, "1,000,000"),
        ("SELECT title FROM magazine WHERE " + "NOT " * 5_000 + "author", "40 levels"),
        ("SELECT " + " + ".join(["1"] * 5_000) + " FROM magazine", "40 levels"),
        ("SELECT title FROM magazine WHERE " + " OR ".join(["author = 'x'"] * 401), "400 predicates"),
        ("SELECT title FROM magazine WHERE title LIKE '" + "x" * 10_001 + "'", "10,000"),
        ("SELECT title FROM magazine WHERE title MATCH '" + " ".join(map(str, range(301))) + "'", "300"),
        ("SELECT " + "DATE(" * 30 + "title" + ")" * 30 + " FROM cover", "nests too deeply"),
        ("SELECT " + ", ".join(["1"] * 501) + " FROM cover", "500 columns"),
        ("SELECT " + ", ".join(f"price[price > {n}]" for n in range(70)) + " FROM chapter", "60"),
    ],
    ids=lambda given: given[:20],
)
def test_a_query_past_a_limit_is_refused(magazines, dql, limit):
    with pytest.raises(QueryError, match=limit):
        magazines.query(dql)


def test_a_query_at_the_limits_is_answered(rows):
    many = " OR ".join(f"author = 'x{number}'" for number in range(399))
    assert rows(f"SELECT @issue FROM magazine WHERE {many} OR author = 'Ada'") == [("4",)]
    assert rows("SELECT @issue FROM magazine WHERE " + "(" * 2_000 + "author = 'Ada'" + ")" * 2_000) == [
        ("4",)
    ]
    assert rows("SELECT @issue FROM magazine WHERE " + "NOT " * 8 + "author = 'Ada'") == [("4",)]
    nested = "body[chapter[section[section[paragraph[note CONTAINS 'toxic']]]]]"
    assert rows(f"SELECT @issue FROM magazine WHERE {nested}") == [("4",)]


@pytest.mark.parametrize("value", ["a\0b", "\ud800", b"bytes", {"a": 1}, 10**400, [[1]]], ids=ascii)
def test_a_value_that_no_text_can_be_is_refused(magazines, value):
    with pytest.raises(QueryError):
        magazines.query("SELECT title FROM magazine WHERE title = ?", [value])


def test_unknown_names_can_count_as_missing(module_db_url, magazines):
    with Store(module_db_url, missing="null") as store:
        assert store.query("SELECT @issue, isbn FROM magazine WHERE NOT errata").all() == [
            ("4", None),
            ("5", None),
        ]
        assert store.query("SELECT COUNT(*) FROM newspaper").all() == [(0,)]
        assert store.query("SELECT cell[1], cell[2] FROM grid").all() == []


def test_a_misspelt_metadata_key_is_refused_and_any_other_is_null(sqlite_store):
    sqlite_store.load(b"<r/>", name="r", meta={"version": "15"})
    with pytest.raises(QueryError, match="did you mean 'version'"):
        sqlite_store.query("SELECT r FROM r WHERE META('verson') = '15'")
    assert sqlite_store.query("SELECT COUNT(*) FROM r WHERE META('lang') IS NULL").all() == [(1,)]


def test_a_store_that_is_not_there_yet_is_an_error_unless_names_may_be_missing(tmp_path):
    path = tmp_path / "none.db"
    with pytest.raises(StoreError, match="no store"):
        Store(path).query("SELECT title FROM book")
    assert Store(path, missing="null").query("SELECT COUNT(*) FROM book").all() == [(0,)]
    assert not path.exists()


def test_a_query_that_is_no_string_is_refused(magazines):
    with pytest.raises(QueryError, match="not NoneType"):
        magazines.query(None)
