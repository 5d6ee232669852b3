from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sgmlstore.storage.elements.rendering import trees
from tests.markdown.commonmark import parsed, shown_text

DOCBOOK = """<chapter><title>Inks</title>
<para>Use <emphasis>oil </emphasis>with <literal>a*b</literal><footnote><para>Ibid.</para></footnote>; see
<xref linkend="dry"/> and <ulink url="https://example.org/a b">this</ulink>.
<indexterm><primary>oil</primary></indexterm></para>
<sect1 id="dry"><title>Drying</title>
<orderedlist><listitem><para>Wait.</para>
<itemizedlist><listitem><para>a day</para></listitem></itemizedlist></listitem>
<listitem><para>Touch.</para></listitem></orderedlist>
<programlisting language="sh">
dry --hours 24
  echo ``` &lt;done&gt;
</programlisting>
<warning><para>Fire.</para></warning>
<table><title>Times</title><tgroup cols="2"><thead><row><entry>Ink</entry><entry>Hours</entry></row></thead>
<tbody>
<row><entry morerows="1">a|b</entry><entry>3</entry></row><row><entry>4</entry></row>
</tbody></tgroup></table>
</sect1></chapter>"""

EXPECTED = """\
# Inks

Use *oil* with `a*b`[^1]; see Drying and [this](https://example.org/a%20b).

[^1]: Ibid. &nbsp;

## Drying

1. Wait.
   - a day
2. Touch.

````sh
dry --hours 24
  echo ``` <done>
````

> **Warning**
>
> Fire.

**Times**

| Ink | Hours |
| --- | --- |
| a\\|b | 3 |
|  | 4 |"""


@pytest.mark.parametrize(
    ("markup", "markdown"),
    [
        ("<p>Press <keyseq><key>Ctrl</key> <key>C</key></keyseq>.</p>", "Press **Ctrl**+**C**."),
        ("<p>Press <keyseq><key>Ctrl</key>Arrows</keyseq>.</p>", "Press **Ctrl**+Arrows."),
        ("<p>Open <guiseq><gui>File</gui><gui>New</gui></guiseq>.</p>", "Open **File** > **New**."),
        ('<info><link type="guide" xref="index#all"/></info><title>1. Keys</title>', "# 1. Keys"),
    ],
)
def test_a_help_page_has_the_punctuation_that_its_markup_implies(top_of, markup, markdown):
    assert top_of(f'<page xmlns="http://projectmallard.org/1.0/">{markup}</page>').markdown == markdown


def test_a_synopsis_shows_its_choices(top_of):
    synopsis = """<refentry><cmdsynopsis><command>stop</command> <group choice="req">
        <arg choice="plain">fast</arg> <arg choice="plain">smart</arg></group>
        <arg rep="repeat">file</arg></cmdsynopsis></refentry>"""
    assert top_of(synopsis).markdown == "`stop` {fast | smart} \\[file...\\]"


def test_a_manual_keeps_its_structure(store):
    store.load(DOCBOOK.encode(), name="inks.xml")
    [(chapter,)] = store.query("SELECT chapter FROM chapter")
    assert chapter.markdown == EXPECTED
    assert chapter.children[2].markdown.startswith("# Drying\n\n1. Wait.")


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (
            "<TEI><div><head>One</head><sp><speaker>ANN.</speaker>"
            '<lg><l>I <stage>laughs</stage> go</l><l>a print\n<lb break="no"/>'
            "ing</l></lg></sp><stage>Exit.</stage></div></TEI>",
            "# One\n\n**ANN.**\n\nI *laughs* go  \na printing\n\n*Exit.*",
        ),
        (
            "<article><front><article-meta>"
            "<title-group><article-title>Moss</article-title></title-group></article-meta>"
            "</front><body><sec><label>1</label><title>CO<sub>2</sub></title>"
            "<list list-type='order'><list-item><p>Wet</p>"
            "</list-item></list></sec></body></article>",
            "# Moss\n\n## 1 CO<sub>2</sub>\n\n1. Wet",
        ),
        (
            "<shelf><book2><first>Ann</first><last>Lee</last></book2><book2><first>Bo</first></book2></shelf>",
            "Ann Lee\n\nBo",
        ),
        (
            '<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body><w:p><w:pPr>'
            '<w:pStyle w:val="Heading2"/></w:pPr><w:r><w:t>In</w:t></w:r>'
            "<w:r><w:t>ks</w:t></w:r></w:p></w:body></w:document>",
            "## Inks",
        ),
        (
            "<us-patent-grant><invention-title>Pen</invention-title><description><heading>Field</heading>"
            "<p>Ink.</p><heading>Summary</heading><p>Nib.</p></description></us-patent-grant>",
            "# Pen\n\n## Field\n\nInk.\n\n## Summary\n\nNib.",
        ),
    ],
    ids=["play", "article", "records", "word", "patent"],
)
def test_other_vocabularies(top_of, markup, expected):
    assert top_of(markup).markdown == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<ol start=9><li>a<li>b<p>c</ol>", "9. a\n\n10. b\n\n    c"),
        (
            "<p>a<script>x()</script>b <a href='javascript:x()'>c</a> <img src=a.png alt=A>",
            "ab c ![A](a.png)",
        ),
        ("<table><tr><td><h2>Menu</h2><td><p>Text</table>", "## Menu\n\nText"),
        (
            "<table><tr><td colspan=2>a<td>b<tr><td>c<td>d</table>",
            "|  |  |  |\n| --- | --- | --- |\n| a |  | b |\n| c | d |",
        ),
        ("<p>日<b>「本」</b>語 <b>a</b><b>b</b>", "日「本」語 **ab**"),
        (
            "<h2><a class=anchor href=#x><button>Why?</button></a><a class=headerlink href=#x>¶</a></h2>",
            "## Why?",
        ),
        ("<div>" * 500 + "deep<p>er", "deep er"),
    ],
    ids=lambda value: value[:20],
)
def test_html(top_of, body, expected):
    assert top_of(body, "html").markdown == expected


def test_spans_cannot_make_a_table_huge(top_of):
    table = "<table><tr>" + "<td colspan=1000 rowspan=1000>a" * 120 + "<tr><td>b" * 100
    assert len(top_of(table, "html").markdown) < 40 * len(table)


def test_a_large_element_is_written_as_a_small_one_is(top_of, monkeypatch):
    top = top_of(f"<book><title>B</title>{DOCBOOK * 12}</book>")
    whole = top.markdown
    monkeypatch.setattr(trees.read_node, "__defaults__", (100,))
    assert top.markdown == whole


LOOKS_LIKE_MARKUP = st.lists(
    st.sampled_from(
        [*"\\`*_[]()<>&#!|~-+=:.;\"' a1é", "1. ", "```", "&amp;", "<b>", "http://a", "    ", "---", "[^1]"]
    ),
    min_size=1,
    max_size=6,
).map("".join)
PHRASES = st.tuples(
    st.sampled_from(["span", "span", "em", "b", "code", "br", "a href='u'"]), LOOKS_LIKE_MARKUP
)
PLACES = [
    "<p>{}</p>",
    "<h2>{}</h2>",
    "<ul><li>{}</ul>",
    "<blockquote>{}</blockquote>",
    "<table><tr><td>{}<td>x</table>",
]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(st.sampled_from(PLACES), st.lists(PHRASES, min_size=1, max_size=4)),
        min_size=20,
        max_size=20,
    )
)
def test_text_that_looks_like_markdown_or_html_stays_text(top_of, blocks):
    def phrase(tag, text):
        return f"<br>{escape(text)}" if tag == "br" else f"<{tag}>{escape(text)}</{tag.split()[0]}>"

    body = "".join(place.format("".join(phrase(*each) for each in phrases)) for place, phrases in blocks)
    for element in top_of(body, "html").children[1].children:
        markdown = element.markdown
        assert shown_text(markdown) == element.text, markdown
        allowed = {each.tag for each in element.to_lxml().iter()} | {"div", "p", "strong", "thead", "th"}
        assert {each.tag for each in parsed(markdown).iter()} <= allowed, markdown
