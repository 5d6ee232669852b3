"""Records that have no element of their own: lines, and the columns of a table."""

import pytest

from sgmlstore import Pick
from tests.extraction.test_lists import OTHER_KIND, records, table

TREES = [("Ash",), ("Box",), ("Elm",)]
PHONES = [("Ann", "555-0101"), ("Bo", "555-0102"), ("Cy", "555-0103")]
PEOPLE = [("Ann", "Ely", "31"), ("Bo", "Rye", "45"), ("Cy", None, "28"), ("Di", "Hove", "52")]


@pytest.mark.parametrize("shown", [(0, 1), (1, 2), (2, 0)])
@pytest.mark.parametrize(
    ("page", "syntax"),
    [
        ("<p>Ash<br>Box<br>Elm</p><p>Call us today.</p>", "html"),
        ("<p><br>Ash<br><br>Box<br><img src=a>\nElm<br></p>", "html"),
        ("<div><h2>Trees</h2>Ash<br>Box<br>Elm<h2>End</h2></div>", "html"),
        ("<p>You will need:<br>Ash<br>Box<br>Elm</p>", "html"),
        ("<p><b>Trees</b><br>Ash<br>Box<br>Elm</p>", "html"),
        ("<pre>Ash\n  Box\n\nElm\n</pre>", "html"),
        ("<pre><code>Ash\nBo<i>x</i>\nElm</code></pre>", "html"),
        ("<text><p>Ash<lb/>Box<lb/>Elm</p></text>", "xml"),
        ("<sect><screen>Ash\nBox<!-- a\nb -->\n<![CDATA[Elm]]></screen></sect>", "xml"),
    ],
)
def test_every_line_is_a_record(taught, page, syntax, shown):
    assert taught([page], *records("tree", *(TREES[at] for at in shown)), syntax=syntax) == [TREES]


@pytest.mark.parametrize("shown", [PHONES[:2], PHONES[1:]])
@pytest.mark.parametrize(
    ("around", "line"),
    [("p", "{}: {}<br>"), ("p", "{} <i>{}</i><br>"), ("pre", "{:8}{}\n")],
)
def test_the_fields_of_a_line(taught, around, line, shown):
    page = f"<{around}>{''.join(line.format(*it) for it in PHONES)}</{around}>"
    assert taught([page], *records("name phone", *shown), later=[OTHER_KIND]) == [PHONES, []]


@pytest.mark.parametrize(
    "form",
    [
        "<h2>{}</h2><p>{}</p>",
        "<div><b>{}</b><p class=items>{}</p></div>",
        "<table><tr><td>{}<td>{}</table>",
        "<p>{}<br>{}</p>",
    ],
)
def test_lines_under_headings_and_a_list_of_one_line(taught, form):
    kinds = {"Fruit": ["Fig", "Plum", "Pear"], "Nuts": ["Pecan", "Hazel"], "Herbs": ["Dill"]}
    page = "".join(form.format(kind, "<br>".join(items)) for kind, items in kinds.items())
    wanted = [(kind, item) for kind, items in kinds.items() for item in items]
    assert taught([page.replace("</table><table>", "")], *records("kind item", *wanted[1:3])) == [wanted]


def test_a_first_line_that_is_no_record_goes_if_all_pages_have_it_or_it_is_rejected(taught):
    pages = [f"<p>Trees<br>{it}</p>" for it in ("Ash<br>Box<br>Elm", "Fir<br>Oak", "Yew")]
    assert taught(pages[:1], *records("tree", *TREES[:2]), wrong=[{"tree": "Trees"}]) == [TREES]
    assert taught(pages, *records("tree", *TREES[:2])) == [TREES, [("Fir",), ("Oak",)], [("Yew",)]]


def test_values_in_lines_have_their_stored_elements(store):
    store.load(
        b"<h1>Staff</h1><p>Ann <a href=a>1</a><br>Bo <a href=b>2</a><br>Cy <a href=c>3</a>", name="p.html"
    )
    [(paragraph,)] = store.query("SELECT p FROM p")
    links = [link for (link,) in store.query("SELECT a FROM a")]
    examples = [
        {"name": Pick(paragraph, text=name), "link": Pick(link, "href")}
        for name, link in zip(("Bo", "Cy"), links[1:], strict=True)
    ]
    found = store.extract(store.learn("p.html", examples))
    assert found == records("name link", ("Ann", "a"), ("Bo", "b"), ("Cy", "c"))
    assert [record.elements for record in found] == [{"name": paragraph, "link": link} for link in links]


@pytest.mark.parametrize("shown", [PEOPLE[:2], PEOPLE[1::2]])
@pytest.mark.parametrize(
    "names",
    ["<tr><th>Name<td>Ann<td>Bo<td>Cy<td>Di", "<thead><tr><td><th>Ann<th>Bo<th>Cy<th>Di</thead>"],
)
def test_each_column_is_a_record(taught, names, shown):
    page = f"<table>{names}<tr><th>Town<td>Ely<td>Rye<td><td>Hove<tr><th>Age<td>31<td>45<td>28<td>52</table>"
    assert taught([page], *records("name town age", *shown), later=[OTHER_KIND]) == [PEOPLE, []]


def test_in_columns_a_wide_cell_is_shared_and_a_short_row_shifts_nothing(taught):
    page = (
        "<table><tr><th>Name<td>Ann<td>Bo<td>Cy<td>Di<tr><th>Town<td>Ely<td colspan=2>Rye"
        "<tr><th>Age<td>31<td>45<td>28<td>52</table>"
    )
    found = taught([page], *records("name town age", *PEOPLE[:2]))
    assert found == [[*PEOPLE[:2], ("Cy", "Rye", "28"), ("Di", None, "52")]]


def test_a_first_cell_heads_the_list_in_its_own_row(taught):
    page = table(("Fruit", "<ul><li>Fig<li>Plum</ul>"), ("Nuts", "<ul><li>Pecan</ul>"))
    wanted = [("Fruit", "Fig"), ("Fruit", "Plum"), ("Nuts", "Pecan")]
    assert taught([page], *records("kind item", *wanted[:2])) == [wanted]
