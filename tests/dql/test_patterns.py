import pytest

from sgmlstore import QueryError, QueryTimeout
from sgmlstore.dql.operands.regexps import parse_regexp
from sgmlstore.dql.syntax.nodes import Node


@pytest.mark.parametrize(
    ("pattern", "texts"),
    [
        ("vacuum(ed|ing)", ["vacuum"]),
        ("^colou?r +chart$", ["colo", "r", "chart"]),
        (r"a\.b\d{2}[xyz]c", ["a.b", "c"]),
        ("(?:print)?ink(?!y)", ["ink"]),
        ("ink|paper", []),
    ],
)
def test_the_texts_that_a_regexp_requires(pattern, texts):
    assert parse_regexp(pattern, Node()).implied.pieces == ("", *texts, "")


@pytest.mark.parametrize(
    ("text", "pattern", "holds"),
    [
        ("a\nb", "a.b", 1),
        ("ab\n", "b$", 0),
        ("a\tb", r"a\sb", 1),
        ("é_٣印", r"^\w+$", 1),
        ("e\u0301", r"^\w+$", 0),
        ("\\p{L}", r"^\\p\{L}$", 1),
        ("-", "[a-c-e]", 1),
        ("d", "[a-c-e]", 0),
        ("[", "[[a]", 1),
        ("]", "[]a]", 1),
        ("^", r"[\d^]", 1),
    ],
)
def test_a_regexp_means_the_same_on_both_databases(rows, text, pattern, holds):
    assert rows("SELECT DISTINCT ? REGEXP ? FROM cover", [text, pattern]) == [(holds,)]


@pytest.mark.parametrize("pattern", ["(?=a)*", "((a{255}){255}){255}"])
def test_a_regexp_that_one_database_cannot_run_is_refused_on_both(rows, pattern):
    with pytest.raises(QueryError):
        rows("SELECT title FROM cover WHERE title REGEXP ?", [pattern])


def test_a_regexp_in_a_large_element_sees_its_whole_text(store):
    filler = "<p>some words to make the chapter large</p>" * 60
    store.load(
        f"<r><c n='1'>{filler}<p>printing</p></c><c n='2'><p>print</p>{filler}</c></r>".encode(), name="r"
    )
    for pattern, found in [("^print", ["2"]), ("print(ing)?$", ["1"]), ("print", ["1", "2"])]:
        assert [n for (n,) in store.query("SELECT @n FROM c WHERE c REGEXP ?", [pattern])] == found


def test_the_time_limit_stops_a_regexp_that_backtracks(sqlite_store):
    sqlite_store.load(f"<p>{'a' * 70}b</p>".encode(), name="p")
    with pytest.raises(QueryTimeout):
        sqlite_store.query("SELECT p FROM p WHERE p REGEXP '(a|aa)+$'", timeout=0.05)


def test_a_like_pattern_can_come_from_the_documents(store):
    pairs = [("C:\\dir", "C:\\%"), ("a[b]*?", "a[_]*?"), ("abc", "a*"), ("Éa", "é_")]
    records = "".join(f"<e><text>{text}</text><pattern>{pattern}</pattern></e>" for text, pattern in pairs)
    store.load(f"<r>{records}</r>".encode(), name="r")
    dql = "SELECT text LIKE pattern, text ILIKE pattern, text NOT LIKE pattern || '%' FROM e"
    assert store.query(dql).all() == [(1, 1, 0), (1, 1, 0), (0, 0, 1), (0, 1, 1)]
