"""The normalised markup holds the tree that the parsers give when they are asked node by node."""

import random
import re
from itertools import chain
from pyexpat import ParserCreate

import pytest

from sgmlstore.readers.html.parsing import content_of, parse
from sgmlstore.readers.markup import CHUNK_BYTES, Verbatim, as_written
from sgmlstore.sources.source import Source
from tests.readers.reading import Read, joined
from tests.readers.test_properties import html_document, mutated, xml_document

_NAME = r"(?:[^ <>&/]|&#(?:38|60);)+"
_TOKEN = re.compile(
    rf"""<![^<>]*>|</(?:{_NAME})?>|<{_NAME}(?: {_NAME}="(?:[^"<>&]|&(?:amp|lt|gt|quot|#9|#10|#13);)*")*/?>"""
    r"|[^<>&\0\r]+|&(?:amp|lt|gt|#13|#38|#60|#62|#xA);"
)


def expat_events(content):
    events, parser = [], ParserCreate()
    parser.ordered_attributes = True
    parser.StartElementHandler = lambda *tag: events.append(tag)
    parser.EndElementHandler = lambda _: events.append(None)
    parser.CharacterDataHandler = events.append
    parser.Parse(content, True)
    return joined(events)


def lexbor_events(node):
    if node.is_text_node:
        yield node.text_content
    elif node.is_element_node:
        yield node.tag, [part or "" for part in chain(*node.attributes.items())]
        for child in content_of(node).iter(include_text=True):
            yield from lexbor_events(child)
        yield None


@pytest.mark.parametrize("block_bytes", [1, 7, 200, 1 << 16])
def test_xml_is_the_same_however_it_is_cut_into_blocks(monkeypatch, block_bytes):
    rng = random.Random(1)
    documents = [xml_document(rng) for _ in range(100)]
    whole = [Read(content, "a.xml") for content in documents]

    def blocks(source):
        data = source.read()
        return iter([data[:200], *(data[at : at + block_bytes] for at in range(200, len(data), block_bytes))])

    monkeypatch.setattr(Source, "blocks", blocks)
    for content, expected in zip(documents, whole, strict=True):
        result = Read(content, "a.xml")
        assert result.content == expat_events(content)
        assert result.verbatim == expected.verbatim
        assert _TOKEN.sub("", result.markup) == ""


def test_xml_tags_are_normalised():
    subset = "<!DOCTYPE a [<!ATTLIST b id NMTOKENS #IMPLIED>]>"
    padding = "<c>" + "x" * 200 + "</c>"
    forms = {
        "<b  k = 'a\"b' ></b >": '<b k="a&quot;b"/>',
        '<b id=" 1  2 " k=" 1\n2>"/>': '<b id="1 2" k=" 1 2&gt;"/>',
        "<b></b>": "<b/>",
        "<a>1\r\n2\r3 > &quot;&#233;</a>": '<a>1\n2\n3 &gt; "é</a>',
    }
    result = Read(f"{subset}<a>{padding}{padding.join(forms)}</a>", "a.xml")
    assert as_written(result.markup) == f"{subset}<a>{padding}{padding.join(forms.values())}</a>"


def test_html_holds_lexbors_tree():
    rng = random.Random(2)
    odd = [
        "<p <!-- a&b=1 &nbsp; ==x>",
        "<a<b>",
        "<script><!--<script></script>--></script>",
        "<svg><style><g>a&lt;</g>&amp;</style><textarea>\nx</textarea><input>y</input></svg>",
        "<math><mi><br></mi><link>z</math>",
        "<template><style>a>b&c</style><template><xmp><i></xmp><hr></template></template>",
        "&#13;<?php a ?>",
        "<plaintext></plaintext>",
    ]
    for _ in range(400):
        content = html_document(rng) + "".join(rng.sample(odd, 3)).encode()
        page = (mutated(rng, content) if rng.random() < 0.5 else content).decode(errors="replace")
        result = Read("<html>" + page, "a.html")
        if not result.notes:
            events = [event or None for event in result.content]
            assert events == joined(
                filter(lambda event: event != "", lexbor_events(parse("<html>" + page).root))
            )
        assert _TOKEN.sub("", result.markup) == ""


def test_a_page_is_written_as_html_again():
    page = (
        "<!DOCTYPE html><html><head><script>a<b&&c>d</script></head><body><!-- &amp; --><pre>\n\nx</pre>"
        "<br><svg><style>&lt;</style><link></link></svg></body></html>"
    )
    assert as_written(Read(page, "a.html").markup) == page


@pytest.mark.parametrize(
    ("name", "start", "piece", "end"),
    [
        ("a.xml", "<a>", "<b>words</b>", "</a>"),
        ("a.xml", "<a><![CDATA[", "<words>", "]]></a>"),
        ("a.sgml", "<!DOCTYPE a [<!ELEMENT a O O (#PCDATA)>]>", "many words ", ""),
        ("a.txt", "HEAD\n<A>", "<B>" + "many words " * 20, "</A>"),
    ],
)
def test_a_large_document_comes_in_chunks(name, start, piece, end):
    chunks = Read(start + piece * (4 * CHUNK_BYTES // len(piece)) + end, name, strict=True).chunks
    assert max(len(chunk.markup) for chunk in chunks) < 2.5 * CHUNK_BYTES
    assert [chunk.ends_document for chunk in chunks] == [False] * (len(chunks) - 1) + [True]


def test_a_long_attribute_is_read_whichever_expat_puts_tokens_off():
    value = "x" * 3_000_000
    assert Read(f'<a><b c="{value}"/><d>e</d><!--f--></a>', "a.xml").events == [
        *[("a", []), ("b", ["c", value]), None],
        *[("d", []), "e", None, Verbatim("<!--f-->"), None],
    ]


def test_sgml_says_which_attributes_have_no_case():
    attributes = "id ID #IMPLIED to IDREFS #IMPLIED kind (x|y) x title CDATA #IMPLIED file ENTITY #IMPLIED"
    with_dtd = f"<!DOCTYPE a [<!ELEMENT a - O EMPTY><!ATTLIST a {attributes}>]><a>"
    assert Read(with_dtd).chunks[0].caseless == {("a", "id"), ("a", "to"), ("a", "kind")}
    assert {("", "id"), ("", "linkend")} <= Read("<sect1><para><xref linkend=a></sect1>").chunks[0].caseless
    assert ("", "ID") in Read("<DOC ID=a></DOC>").chunks[0].caseless
    assert not Read('<a id="b"/>').chunks[0].caseless
