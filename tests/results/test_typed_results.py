"""Results as Arrow tables, data frames, Parquet files and SQL tables."""

import io
import json

import polars
import pyarrow
import pyarrow.parquet
import pytest
from sqlalchemy import MetaData, Table, create_engine, select

from sgmlstore import Error
from sgmlstore.formats import render, save
from sgmlstore.results.result import Result

SHELF = b"""<shelf>
<book kind="a"><title>Inks</title><year>2004</year><price>1.5</price></book>
<book kind="b"><title>=Type</title><year>2004a</year><price>2</price></book>
<book kind="b"><title>Paper</title><price>3</price></book>
</shelf>"""


@pytest.fixture
def shelf(store):
    store.load(SHELF, name="shelf")
    return store


def result_of(kind, *values):
    return Result(("x",), (kind,), [(value,) for value in values])


def table_rows(url, name):
    engine = create_engine(url)
    with engine.connect() as connection:
        rows = connection.execute(select(Table(name, MetaData(), autoload_with=connection))).all()
    engine.dispose()
    return rows


@pytest.mark.parametrize(
    ("kind", "values", "type", "expected"),
    [
        ("number", [1, None], "int64", [1, None]),
        ("number", [1] * 20_000 + [0.5], "double", [1.0] * 20_000 + [0.5]),
        ("any", [2004, "2004a"], "string", ["2004", "2004a"]),
        ("any", [2**63, 1], "string", [str(2**63), "1"]),
        ("any", [2**53 + 1, 0.5], "string", [str(2**53 + 1), "0.5"]),
        ("any", [True, None], "bool", [True, None]),
        ("list", [[], ["a"], [1]], "list<item: string>", [[], ["a"], ["1"]]),
        ("text", [], "string", []),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_column_gets_the_narrowest_type_that_holds_all_its_values(kind, values, type, expected):
    [column] = result_of(kind, *values).to_arrow().columns
    assert (str(column.type), column.to_pylist()) == (type, expected)


def test_a_result_reaches_arrow_pandas_and_polars_with_its_names(shelf):
    dql = "SELECT @kind, MIN(year) AS year, COUNT(*) AS n FROM book GROUP BY @kind"
    expected = {"kind": ["a", "b"], "year": ["2004", "2004a"], "n": [1, 2]}
    assert pyarrow.table(shelf.query(dql)).to_pydict() == expected
    assert shelf.query(dql).to_pandas().to_dict("list") == expected
    assert polars.DataFrame(shelf.query(dql)).to_dict(as_series=False) == expected
    assert shelf.query("SELECT title, year FROM book").to_arrow()["year"].to_pylist() == [
        "2004",
        "2004a",
        None,
    ]


def test_a_data_frame_keeps_lists_and_long_numbers():
    frame = Result(("n", "tags"), ("number", "list"), [(2**60 + 1, ["a"]), (None, [])]).to_pandas()
    assert (frame.n[0], frame.tags.tolist()) == (2**60 + 1, [["a"], []])


def test_lists_are_arrays_in_json_and_parquet_and_readable_elsewhere():
    rows = [(["-a", "b"], True)]
    assert json.loads("".join(render("json", "xy", rows))) == [{"x": ["-a", "b"], "y": True}]
    assert "".join(render("csv", "xy", rows)) == "x,y\r\n'-a; b,true\r\n"
    assert "".join(render("csv-exact", "xy", rows)) == "x,y\r\n-a; b,true\r\n"
    file = io.BytesIO()
    save(file, "parquet", "xy", rows)
    assert pyarrow.parquet.read_table(file).to_pylist() == [{"x": ["-a", "b"], "y": True}]


def test_a_result_becomes_a_typed_table(shelf, db_url):
    dql = 'SELECT title AS "a :b %s", LENGTH(title) AS size, price + 0 AS price FROM book LIMIT 2'
    assert shelf.write_table(shelf.query(dql), "Books") == 2
    assert table_rows(db_url, "Books") == [("Inks", 4, 1.5), ("=Type", 5, 2.0)]
    with pytest.raises(Error, match="exists"):
        shelf.write_table(shelf.query(dql), "Books")
    shelf.write_table(shelf.query(dql), "Books", if_exists="append")
    assert len(table_rows(db_url, "Books")) == 4
    shelf.write_table(result_of("list", ["é", "b"], []), "Books", if_exists="replace")
    assert table_rows(db_url, "Books") == [(["é", "b"],), ([],)]


def test_appending_never_rounds(shelf, db_url):
    shelf.write_table(result_of("number", 1), "numbers")
    with pytest.raises(Error, match="holds whole numbers"):
        shelf.write_table(result_of("number", 1.5), "numbers", if_exists="append")
    with pytest.raises(Error, match="these rows have text"):
        shelf.write_table(result_of("text", "007"), "numbers", if_exists="append")
    with pytest.raises(Error, match="has no column 'title'"):
        shelf.write_table(shelf.query("SELECT title FROM book"), "numbers", if_exists="append")
    assert table_rows(db_url, "numbers") == [(1,)]
