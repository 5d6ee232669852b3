import pytest

from sgmlstore.errors import ReadError
from tests.readers.reading import Read

DECLARATION = '<?xml version="1.0"?>\n'
XHTML = '<html xmlns="http://www.w3.org/1999/xhtml"><body><p>a<br/></p></body></html>'


@pytest.mark.parametrize(
    ("name", "content", "syntax"),
    [
        ("a.sgml", DECLARATION + "<a><b/></a>", "xml"),
        ("a.sgml", "<a><b/></a>", "xml"),
        ("a.sgml", '<!DOCTYPE a PUBLIC "-//X//DTD A XML V1//EN" "a.dtd"><a>b</a>', "xml"),
        ("a.sgml", "<!DOCTYPE a [<!ELEMENT a (b)><!ELEMENT b EMPTY>]><a><b/></a>", "xml"),
        ("a.sgml", "<!DOCTYPE a [<!ELEMENT a - - (#PCDATA)>]><a>b</a>", "sgml"),
        ("a.txt", "<!doctype a [<!element a - - (#pcdata)>]><a>b</a>", "sgml"),
        ("a.txt", '<!DOCTYPE a [<!ENTITY e "b">]><a>&e;</a>', "xml"),
        ("a.txt", "<a><b>1<c>2</a>", "sgml"),
        ("a.txt", "A title\r\n\r\n<a><b>1</b></a>", "sgml"),
        ("a.ofx", DECLARATION + "<A><B>1<C>2<D>3</A>", "sgml"),
        ("a.xhtml", XHTML, "xhtml"),
        ("a.html", DECLARATION + XHTML, "html"),
        ("a.html", DECLARATION + XHTML.replace("<br/>", '<a id="b"/>'), "xhtml"),
        ("a.html", DECLARATION + XHTML.replace("<br/>", "<![CDATA[b]]>"), "xhtml"),
        ("a.html", DECLARATION + XHTML.replace("<br/>", '<a id="b"/><br>'), "html"),
        ("page", DECLARATION + XHTML, "xhtml"),
        ("page", DECLARATION + "<html><p>a<br>", "html"),
        ("a.sgml", '<!DOCTYPE HTML PUBLIC "-//W3C//DTD HTML 3.2 Final//EN"><TITLE>a</TITLE>', "html"),
        ("page", "\ufeff<!-- saved -->\r\nContent-Type: text/html\r\n\r\n<HTML><P>a", "html"),
        ("page", "<body><p>a<br></body>", "html"),
        ("part", "<body><div/></body>", "xml"),
        ("A.HTM.GZ", "<p>a", "html"),
        ("A.XML", "\ufeff\r\n\r\n" + DECLARATION + "<a/>\r\n\x1a", "xml"),
    ],
)
def test_the_syntax_follows_from_content_and_name(name, content, syntax):
    assert Read(content, name).syntax == syntax


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.xml", "<a><b></a>"),
        ("a.sgml", DECLARATION + "<a><b>1</a>"),
        ("a.page", '<a xmlns="urn:x"><b></a>'),
        ("a.xml", "A title\n<a/>"),
    ],
)
def test_malformed_xml_is_not_taken_for_sgml(name, content):
    with pytest.raises(ReadError, match="not well-formed XML"):
        Read(content, name)


def test_a_doctype_is_found_below_a_long_comment():
    doctype = "<!doctype a [<!element a o o (b)><!element b - o (#pcdata)>]>"
    assert Read(f"<!-- {'licence ' * 20_000} --\n>{doctype}<b>1").tree == "a(b('1'))"


def test_the_user_has_the_last_word():
    assert Read("<a><b>1</a>", "a.xml", syntax="sgml").tree == "a(b('1'))"
    assert Read("<p>1</p>", "a.xml", syntax="html").tree == "html(head body(p('1')))"
    assert Read("<html><p/></html>", "a.html", syntax="xml").tree == "html(p)"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"just words\n", "no element"),
        (b"\x89PNG\r\n\x1a\n\0\0\x81\x8d\xff<a>", "binary"),
    ],
)
def test_what_is_no_markup_is_refused(content, cause):
    with pytest.raises(ReadError, match=cause):
        Read(content)


def test_a_piece_of_html_is_known_by_its_names():
    piece = "<div><p>one<p>two<br>three</div>"
    assert Read(piece, "post-7").tree == "html(head body(div(p('one') p('two' br 'three'))))"
    assert Read("<div><p>one</p></div>", "post-7").tree == "div(p('one'))"
    assert Read("<div><p>one<speaker>two</div>", "post-7").tree.startswith("div(")
