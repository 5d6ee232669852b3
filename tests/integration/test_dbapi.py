import pytest

import sgmlstore
from sgmlstore.integration import dbapi
from tests.manual import CHAPTERS

TITLES = "SELECT chapter/title FROM book"


@pytest.fixture
def cursor(manual_url):
    with dbapi.connect(manual_url) as connection, connection.cursor() as cursor:
        yield cursor


def test_fetching_goes_on_where_it_stopped(cursor):
    rows = [(title,) for title in CHAPTERS]
    cursor.execute(TITLES)
    assert cursor.fetchone() == rows[0]
    assert cursor.fetchmany() == rows[1:2]
    assert cursor.fetchall() == rows[2:]
    assert (cursor.fetchone(), cursor.fetchmany(5), cursor.fetchall()) == (None, [], [])
    assert list(cursor.execute(TITLES)) == rows


def test_cells_are_plain_and_described(cursor):
    assert cursor.description is None
    row = cursor.execute(
        "SELECT edition, LENGTH(edition) AS n, edition * 0.5 AS half, NULL FROM book"
    ).fetchone()
    assert list(map(type, row)) == [str, int, float, type(None)]
    assert [column[:2] for column in cursor.description[:2]] == [
        ("edition", dbapi.STRING),
        ("n", dbapi.NUMBER),
    ]
    assert {len(column) for column in cursor.description} == {7}


@pytest.mark.parametrize(("mark", "parameters"), [(":id", {"id": "care"}), ("?", ("care",))])
def test_both_kinds_of_parameter(cursor, mark, parameters):
    assert cursor.execute(f"{TITLES} WHERE chapter/@id = {mark}", parameters).fetchall() == [(CHAPTERS[-1],)]


def test_two_cursors_do_not_disturb_each_other(cursor):
    other = cursor.connection.cursor()
    pairs = zip(cursor.execute(TITLES), other.execute(f"{TITLES} ORDER BY title"), strict=True)
    assert [(a, b) for (a,), (b,) in pairs] == list(zip(CHAPTERS, sorted(CHAPTERS), strict=True))


def test_a_wrong_query_leaves_no_old_rows(cursor):
    cursor.execute(TITLES)
    with pytest.raises(dbapi.ProgrammingError, match="did you mean title") as raised:
        cursor.execute("SELECT titel FROM book")
    assert isinstance(raised.value, sgmlstore.Error)
    with pytest.raises(dbapi.ProgrammingError, match="no rows"):
        cursor.fetchall()


def test_writing_is_not_supported(cursor):
    with pytest.raises(dbapi.NotSupportedError, match="only reads"):
        cursor.execute("delete from chapter")
    with pytest.raises(dbapi.NotSupportedError):
        cursor.executemany(TITLES, [{}])


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT title FROM chapter JOIN sect1 ON 1 = 1",
        "SELECT title FROM chapter c LEFT JOIN sect1 s ON 1 = 1",
        "SELECT title FROM chapter INTERSECT SELECT title FROM sect1",
        "SELECT title FROM chapter EXCEPT SELECT title FROM sect1",
        "WITH a AS (SELECT title FROM chapter) SELECT * FROM a",
        "SELECT COUNT(*) OVER () FROM chapter",
        "SELECT title FROM chapter WHERE EXISTS (SELECT para FROM tip)",
    ],
)
def test_sql_that_dql_lacks_is_not_supported(cursor, sql):
    with pytest.raises(dbapi.NotSupportedError, match="DQL has no"):
        cursor.execute(sql)


def test_closing_the_connection_closes_its_cursors(cursor):
    cursor.execute(TITLES).connection.close()
    for use in (cursor.fetchone, cursor.connection.cursor, cursor.connection.commit):
        with pytest.raises(dbapi.InterfaceError, match="is closed"):
            use()


def test_a_missing_store_is_an_operational_error(db_url):
    with dbapi.connect(db_url) as connection, pytest.raises(dbapi.OperationalError, match="no store"):
        connection.cursor().execute(TITLES)
