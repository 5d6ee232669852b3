"""The pieces of a page are markup in the document's own syntax."""

from random import Random

import pytest

from sgmlstore.storage.pages import Page, parse_start
from tests.loading.tables import pages_of, rows_of

DOCTYPE = "<!DOCTYPE a [<!ELEMENT a - - (#PCDATA|e)*><!ELEMENT e - O EMPTY>]>"


@pytest.mark.parametrize(
    ("name", "given", "spelt"),
    [
        (
            "a.xml",
            "<a k='\"&#9;&#10;&lt;'><e></e>&#13;&gt;<!--c--></a>",
            '<a k="&quot;&#9;&#10;&lt;"><e/>&#13;&gt;<!--c-->',
        ),
        ("a.sgml", f"{DOCTYPE}<a>R&#38;D<e></>", "<a>R&amp;D<e></a>"),
        ("a.html", "<p>a<br>b<script>a<b&amp;</script>", "<p>a<br>b<script>a<b&amp;</script></p>"),
        (
            "a.html",
            "<pre>\n\na</pre><textarea>\n\n&lt;</textarea>",
            "<pre>\n\na</pre><textarea>\n\n&lt;</textarea>",
        ),
        ("a.html", "<svg><style>&lt;/style></style></svg>", "<style>&lt;/style&gt;</style>"),
        ("a.html", "<svg><desc><style>a>b</style></desc></svg>", "<style>a>b</style>"),
        ("a.html", "<math><desc><style>a>b</style></desc></math>", "<style>a&gt;b</style>"),
    ],
)
def test_spelling(sqlite_store, name, given, spelt):
    sqlite_store.load(given.encode(), name=name)
    [page] = pages_of(sqlite_store, 1)
    assert spelt in "".join(page.pieces)


def test_nothing_is_closed_after_plaintext(sqlite_store):
    sqlite_store.load(b"<div><plaintext>a<b>", name="a.html")
    assert "".join(pages_of(sqlite_store, 1)[0].pieces).endswith("<div><plaintext>a<b>")


def test_the_odd_names_of_html_come_back():
    assert parse_start('<a="b "="1" =x="&amp;lt;">\n') == ('a="b', ['"', "1", "=x", "&lt;"])


def test_long_text_is_cut_between_words(sqlite_store):
    sqlite_store.load(f"<a>{'seventy ' * 300}{'six+' * 600}</a>".encode(), name="a.xml")
    rows = rows_of(sqlite_store, "text")
    assert all(500 <= len(row["text"]) <= 1_000 for row in rows[:-1])
    assert [row["words"] for row in rows] == [None] * 5


def test_many_namespaces_do_not_swell_the_pages(sqlite_store):
    declarations = " ".join(f"xmlns:p{number}='urn:{number}'" for number in range(10_000))
    content = f"<a {declarations}>{'<b>some text</b>' * 15_000}</a>".encode()
    sqlite_store.load(content, name="a.xml")
    assert sum(len(row["content"]) for row in rows_of(sqlite_store, "page")) < len(content)


def test_any_range_can_be_cut_out_of_a_page_that_is_not_split(sqlite_store):
    random = Random(0)
    sizes = random.choices([0, 1, 5, 400], weights=[20, 20, 20, 1], k=400)
    markup = "".join(f"<b>{random.choice('a印') * size}</b>" for size in sizes)
    sqlite_store.load(f"<a>{markup}</a>".encode(), name="a.xml")
    row = rows_of(sqlite_store, "page")[0]
    pieces = Page(row["id"], row["content"]).pieces
    for _ in range(300):
        first = random.randrange(len(pieces))
        last = random.randint(first, len(pieces) + 2)
        assert Page(row["id"], row["content"]).markup(1 + first, 1 + last) == "".join(
            pieces[first : last + 1]
        )
