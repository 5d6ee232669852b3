import csv
import io
import json
from itertools import count, islice, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from rich.cells import cell_len

from sgmlstore.formats import TALLEST_CELL, TEXT_FORMATS, default_format, render
from sgmlstore.terminal import CONTROLS, cell_width, wrapped

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)
cells = (
    st.none() | st.integers(-(2**63), 2**63) | st.floats(allow_nan=False, allow_infinity=False) | st.text()
)


def text_of(format, columns, rows, **options):
    return "".join(render(format, columns, rows, **options))


def test_a_table_aligns_text_left_and_numbers_right():
    assert text_of("table", ["part", "n"], [("Chase", 2), (None, 0.1 + 0.2), ("Pin", 100)]).splitlines() == [
        "part     n",
        "-----  ---",
        "Chase    2",
        "       0.3",
        "Pin    100",
    ]


def test_wide_and_combining_characters_align():
    lines = text_of(
        "table", ["a", "b"], [("和紙", "|"), ("e\u0301te\u0301", "|"), ("paper", "|")]
    ).splitlines()
    assert lines[2:] == ["和紙   |", "e\u0301te\u0301    |", "paper  |"]


def test_a_table_for_a_pipe_keeps_long_cells_whole():
    long = "word " * 500 + "end"
    lines = text_of("table", ["a", "b"], [(long, "x"), ("short", "y")]).splitlines()
    assert lines[2] == f"{long}  x"
    assert len(lines[3]) < 120


def test_a_table_for_a_screen_wraps_and_marks_what_it_leaves_out():
    rows = [("one", "the quick brown fox jumps over the lazy dog"), ("two", "印刷" * 500)]
    lines = text_of("table", ["n", "text"], rows, width=30).splitlines()
    assert max(map(cell_width, lines)) == 30
    assert lines[2:5] == ["one  the quick brown fox jumps", "     over the lazy dog", ""]
    assert len(lines) == 5 + TALLEST_CELL
    assert lines[-1].endswith("…")


@seeded
@given(st.text("ab 和é\u0301👍", max_size=60), st.integers(2, 12))
def test_wrapping_loses_only_spaces(text, width):
    lines = wrapped(text, width, 100)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert max(map(cell_width, lines)) <= width


@seeded
@given(st.lists(st.tuples(cells, cells), max_size=4))
def test_json_keeps_every_value(rows):
    expected = [{"100%": first, '"b"': second} for first, second in rows]
    assert json.loads(text_of("json", ["100%", '"b"'], rows)) == expected
    assert list(map(json.loads, text_of("jsonl", ["100%", '"b"'], rows).splitlines())) == expected


def test_json_has_no_infinity():
    assert text_of("jsonl", ["n"], [(float("inf"),)]) == '{"n": null}\n'


def test_json_goes_on_across_batches():
    assert json.loads(text_of("json", ["n"], zip(range(2500)))) == [{"n": n} for n in range(2500)]


@pytest.mark.parametrize("format", ["table", "markup", "json", "jsonl"])
def test_control_characters_are_spelt_out(format):
    text = "\x1b[31m[bold]red[/bold]\x07\x9b2J\x7f\r\u202e"
    output = text_of(format, [text, "b"], [(text, text)], kinds=["text", "element"])
    assert not CONTROLS.search(output)
    assert "[bold]red[/bold]" in output


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1", "-inf"])
def test_a_csv_cell_is_never_a_formula(text):
    assert list(csv.reader(io.StringIO(text_of("csv", [text], [(text,)]), newline=""))) == [[f"'{text}"]] * 2


@pytest.mark.parametrize("cell", ["-4.20", "+1e3", -4.2, -7, "-", "a=b", 'say "a",\nthen b', "和紙"])
def test_other_csv_cells_stay_as_they_are(cell):
    output = text_of("csv", ["a", "b"], [(cell, None)])
    assert list(csv.reader(io.StringIO(output, newline=""))) == [["a", "b"], [str(cell), ""]]


def test_markup_of_several_columns_keeps_text_as_text():
    columns, kinds = ["title", 'a"<', "gone"], ["element", "text", "element"]
    row = etree.fromstring(text_of("markup", columns, [("<title>A</title>", "<b>&", None)], kinds=kinds))
    assert [(child.tag, child.get("name"), child.text) for child in row] == [
        ("title", None, "A"),
        ("column", 'a"<', "<b>&"),
    ]


def test_only_a_single_element_column_defaults_to_markup():
    kinds = [["element"], ["markup"], ["text"], ["element", "element"]]
    assert list(map(default_format, kinds)) == ["markup", "markup", "table", "table"]


@pytest.mark.parametrize(
    ("format", "expected"),
    [("table", "a\n-\n"), ("markup", ""), ("json", "[]\n"), ("jsonl", ""), ("csv", "a\r\n")],
)
def test_no_rows(format, expected):
    assert text_of(format, ["a"], []) == expected


@pytest.mark.parametrize("format", TEXT_FORMATS)
def test_every_format_streams(format):
    endless = count()
    assert "999" in "".join(islice(render(format, ["n"], zip(endless)), 3))
    assert next(endless) <= 3000


@pytest.mark.parametrize("width", [1, 2])
def test_csv_is_what_the_csv_module_writes(width):
    cells = ["", " a ", "a,b", 'say "a"', '"', "a\nb", "a\rb", "a\r\nb", "é;\t", None, 1.5]
    rows = list(product(cells, repeat=width))
    expected = io.StringIO()
    csv.writer(expected).writerows([["a", "b,c"][:width], *rows])
    assert "".join(render("csv-exact", ["a", "b,c"][:width], rows)) == expected.getvalue()


def test_the_shortcut_for_narrow_scripts_agrees_with_the_width_tables():
    printable = [chr(code) for code in range(0x3100) if chr(code).isprintable()]
    assert list(map(cell_width, printable)) == list(map(cell_len, printable))
