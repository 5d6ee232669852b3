from itertools import chain

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from sgmlstore.readers.markup import Verbatim
from sgmlstore.storage.documents.lookup import find_documents
from sgmlstore.storage.elements.as_xml import write_xml
from sgmlstore.storage.exporting.markup import export_all


def exported(store, source, name, **options):
    store.load(source, name=name)
    return store.export(name, **options)


def test_a_long_document_comes_back_in_pieces(store):
    source = "<!--a--><list>\n" + '  <item n="&lt;&#10;">é &amp; <?pi?></item>\n' * 3000 + "</list>"
    store.load(source.encode(), name="list.xml")
    chunks = list(store.export_chunks("list.xml"))
    assert len(chunks) > 3
    assert etree.canonicalize("".join(chunks), with_comments=True) == etree.canonicalize(
        source, with_comments=True
    )


def test_the_xml_declaration_tells_the_truth(sqlite_store):
    source = "<?xml version='1.0' encoding='Shift_JIS'?>\n<a>予定表</a>".encode("shift_jis")
    assert etree.fromstring(exported(sqlite_store, source, "a.xml").encode()).text == "予定表"


@pytest.mark.parametrize(
    "meta", ['<meta charset="{}">', '<meta content="text/html; charset={}" http-equiv="Content-Type">']
)
def test_a_meta_charset_tells_the_truth(sqlite_store, meta):
    other = '<meta name="about" content="charset=koi8-r">'
    page = f"<html><head>{meta}{other}</head><body>{{}}</body></html>"
    source = page.format("iso-8859-1", '<p title="é">café</p>').encode("latin-1")
    expected = page.format("iso-8859-1", '<p title="&#233;">caf&#233;</p>')
    assert exported(sqlite_store, source, "a.html") == expected
    for body in ("<script>é</script>", "<!--é-->", '<p é=""></p>'):
        source = page.format("iso-8859-1", body).encode("latin-1")
        assert exported(sqlite_store, source, "b.html") == page.format("utf-8", body)
    assert exported(sqlite_store, page.format("UTF-8", "é").encode(), "c.html") == page.format("UTF-8", "é")


def test_html_as_xml(sqlite_store):
    source = (
        b'<!DOCTYPE html><!-- a -- b ---><p @click="x" 2d a:b:c=1 xmlns:bad="">a&nbsp;\x01<br><o:p>b</o:p>'
        b'<svg><use xlink:href="#a"/></svg><script>if (a < b && c) "]]>"</script>'
    )
    root = etree.fromstring(exported(sqlite_store, source, "odd.html", xml=True).encode())
    assert "".join(root.itertext()) == 'a\xa0\ufffdbif (a < b && c) "]]>"'
    assert root.find(".//p").get("_x0040_click") == "x"
    assert root.find(".//use").get("{http://www.w3.org/1999/xlink}href") == "#a"


def test_sgml_as_sgml_and_as_xml(sqlite_store):
    source = b"""<!DOCTYPE memo [<!ELEMENT memo - - (p+)>
        <!ELEMENT p - O (#PCDATA|x)*> <!ELEMENT x - O EMPTY>]>
        <memo><p>a &#60; b<x><?page 2>c<p>d</memo>"""
    as_xml = exported(sqlite_store, source, "memo.sgml", xml=True)
    assert etree.canonicalize(as_xml) == "<memo><p>a &lt; b<x></x><?page 2?>c</p><p>d</p></memo>"
    assert exported(sqlite_store, sqlite_store.export("memo.sgml").encode(), "again.sgml", xml=True) == as_xml


def test_many_roots_as_xml_get_one_top_element(sqlite_store):
    sqlite_store.load(b'<?xml version="1.0"?><g>1</g>\n<?xml version="1.0"?><g>2</g>', name="grants.xml")
    with sqlite_store.database.read() as session:
        markup = "".join(export_all(session, find_documents(session, "grants.xml"), xml=True))
    assert [element.text for element in etree.fromstring(markup.encode())] == ["1", "2"]


PARTS = [
    *"a1:- \n\r\x0c\x01<>&\"'?é²𠀀\uffff",
    "xml",
    "xmlns",
    "xmlns:",
    "urn:a",
    "]]>",
    "--",
    "<!--",
    "-->",
    "<?",
]
odd = st.lists(st.sampled_from(PARTS), min_size=1, max_size=4).map("".join)
starts = st.tuples(odd, st.dictionaries(odd, odd | st.just("")).map(lambda pairs: [*chain(*pairs.items())]))
asides = st.tuples(st.sampled_from(["<!--{}-->", "<?{}>", "<?{}?>", "{}"]), odd).map(
    lambda parts: [Verbatim(parts[0].format(parts[1]))]
)


def elements(content):
    return st.builds(
        lambda start, inner: [start, *chain(*inner), None], starts, st.lists(content, max_size=3)
    )


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(asides, elements(st.recursive(odd.map(lambda text: [text]) | asides, elements, max_leaves=6)))
def test_any_events_give_well_formed_xml(before, events):
    root = etree.fromstring("".join(write_xml(before + events)).encode())
    assert len(list(root.iter("*"))) == events.count(None)
