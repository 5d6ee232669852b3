"""Functions whose results each database has to be brought to."""

import pytest

DATES = {
    "2011-08-02": "2011-08-02",
    "2011-8-2T23:30:00-05:00": "2011-08-02",
    "20110802": "2011-08-02",
    "Tue, 02 Aug 2011 10:00:00 GMT": "2011-08-02",
    "Sept. 3rd, 1999": "1999-09-03",
    "3 MARCH 2020": "2020-03-03",
    "2011 Dec 1": "2011-12-01",
    "25.12.2011": "2011-12-25",
    "2000-02-29": "2000-02-29",
    "1900-02-29": None,
    "2011-04-31": None,
    "0000-01-01": None,
    "now": None,
    "01/02/2011": None,
    "2011-08": None,
    "soon": None,
}


def rows(store, dql):
    return [tuple(row) for row in store.query(dql, elements="text")]


def test_dates_are_read_in_their_usual_forms(store):
    store.load(f"<r>{''.join(f'<d>{text}</d>' for text in DATES)}</r>".encode(), name="r")
    assert dict(rows(store, "SELECT d, DATE(d) FROM d")) == DATES


@pytest.mark.parametrize(("numbers", "total"), [(["0.1"] * 1_000, 100), (["0.1", "0.2", "-0.3", "7"], 7)])
def test_numbers_add_up_as_they_are_written(store, numbers, total):
    store.load(f"<r>{''.join(f'<n>{text}</n>' for text in numbers)}</r>".encode(), name="r")
    assert rows(store, "SELECT SUM(n) FROM n") == [(total,)]


def test_long_whole_numbers_are_exact(store):
    numbers = [10**40 + 1, -(10**40) - 1, 10**40, -(10**40), 5]
    store.load(f"<r>{''.join(f'<n>{number}</n>' for number in numbers)}</r>".encode(), name="r")
    assert [int(n) for (n,) in rows(store, "SELECT n FROM n ORDER BY n")] == sorted(numbers)
    assert rows(store, "SELECT MIN(n), MAX(n) FROM n") == [(min(numbers), max(numbers))]
    assert rows(store, f"SELECT n FROM n WHERE n > {10**40}") == [(str(10**40 + 1),)]


def test_leaving_an_element_out_can_make_a_word(store):
    store.load(b"<r><l>the print<x>-</x>ing press</l><l>a <x>printing</x> ink</l></r>", name="r")
    for test in ("CONTAINS 'printing'", "CONTAINS 'printing press'", "LIKE '%printing%'", "MATCH 'printing'"):
        assert rows(store, f"SELECT POSITION(l) FROM l WHERE TEXT(l EXCEPT x) {test}") == [(1,)]
    assert rows(store, "SELECT TEXT(l EXCEPT x[x != '-']) FROM l") == [("the print-ing press",), ("a ink",)]


def test_references_ignore_case_in_sgml(store):
    dtd = "<!ELEMENT r - - (s|x)*><!ELEMENT (s|x) - O EMPTY><!ATTLIST s id ID #IMPLIED>"
    dtd += "<!ATTLIST x to IDREFS #IMPLIED>"
    store.load(f"<!DOCTYPE r [{dtd}]><r><s id=One><s id=two><x to='TWO one'></r>".encode(), name="r.sgml")
    assert rows(store, "SELECT REF(@to)/@id FROM x") == [("two",), ("One",)]


def test_a_date_is_read_from_its_named_parts(store):
    store.load(b"<r><d><day>12</day><month>4</month><year>2011</year></d><d>2 May 2012</d></r>", name="r")
    assert rows(store, "SELECT DATE(d) FROM d") == [("2011-04-12",), ("2012-05-02",)]


def test_a_score_without_some_descendants_is_that_of_the_text_that_remains(store):
    store.load(b"<r><p><n>one</n> ink</p><p>paper</p><p>type</p><p>lead</p></r>", name="r")
    [(name, whole)] = rows(store, "SELECT n, SCORE() FROM p WHERE p MATCH 'ink'")
    [(without,)] = rows(store, "SELECT SCORE() FROM p WHERE TEXT(p EXCEPT n) MATCH 'ink'")
    assert name == "one" and whole < without < 2 * whole


def test_case_changes_beyond_ascii_and_the_result_sorts_by_code_point(store):
    store.load("<r><w>Äb</w><w>Zu</w><w>ÉA</w><w>Ab</w></r>".encode(), name="r")
    assert rows(store, "SELECT LOWER(w) FROM w ORDER BY 1") == [("ab",), ("zu",), ("äb",), ("éa",)]
    assert rows(store, "SELECT MAX(LOWER(w)), MIN(UPPER(w)) FROM w") == [("éa", "AB")]
    assert rows(store, "SELECT UPPER(w) FROM w WHERE LOWER(w) > 'zz' AND w ILIKE 'ä%'") == [("ÄB",)]
    assert rows(store, "SELECT COUNT(*) FROM r WHERE w[LOWER(w) > 'zz']") == [(1,)]
