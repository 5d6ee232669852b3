import binascii
import re

import pytest

from sgmlstore.errors import ReadError
from sgmlstore.sources.streams import BLOCK_BYTES
from tests.readers.reading import Read


def read(content, **options):
    return Read(content, syntax="sgml", **options)


CASES = {
    "fields on one line": ("<A><B>1<C><D>2</C><E>3</A>", "A(B('1') C(D('2')) E('3'))"),
    "a field that is closed only sometimes": ("<A><B>1</B><B>2<C>3</C></A>", "A(B('1') B('2') C('3'))"),
    "fields of many lines": (
        "<top>\n<desc> Description:\none\n\n<narr>\ntwo\n</top>",
        "top(desc('Description: one') narr('two'))",
    ),
    "a container that is closed only sometimes": (
        "<t><f>\n<n>1\n</f>\n<d>2</t><t><f>\n<d>3</t>",
        "t(f(n('1')) d('2')) t(f d('3'))",
    ),
    "a record that lost its end tag": (
        "<D><N>1</N></D><D><N>2</N><D><N>3</N></D>",
        "D(N('1')) D(N('2')) D(N('3'))",
    ),
    "records that never have one": ("<R>\n<A>1\n<B>2\n<R>\n<A>3\n", "R(A('1') B('2')) R(A('3'))"),
    "rows that never have one": ("<T><R><C>1<C>2<R><C>3</T>", "T(R(C('1') C('2')) R(C('3')))"),
    "an empty element within a line": ("<p>one<lb>two\n<lb>three</p>", "p('one' lb 'two' lb 'three')"),
    "a marker on its own line": (
        "<T>\none\n<PAGE>\ntwo\n<PAGE> 3\nthree</T>",
        "T('one' PAGE 'two' PAGE('3') 'three')",
    ),
    "column markers": ("<T>\n<S>  <C>  <C>\nrow 1 2\n</T>", "T(S C C 'row 1 2')"),
    "a stamp amid its parent's lines": (
        "<H>a.txt\n<AT>2010\nFILER: X\n</H>",
        "H('a.txt' AT('2010') 'FILER: X')",
    ),
    "inline elements in an unclosed one": ("<L><I>a <B>b</B> c<I>d</L>", "L(I('a' B('b') 'c') I('d'))"),
    "short and empty tags": ("<a><b>1</><c/><c x=1/></a>", "a(b('1') c c[x=1])"),
    "attributes": ("<a B=1 c='x>y' d e=\"&lt;\n\" f=/u/v></a>", "a[B=1][c=x>y][d=][e=< ][f=/u/v]"),
    "one name in several cases": ("<Doc><P>1</p><p>2</P></Doc>", "Doc(p('1') p('2'))"),
    "an ampersand in a name": ("<T>\n<CASH> 1\n<PP&E> 2\n</T>", "T(CASH('1') PP&E('2'))"),
    "what only looks like markup": (
        "<a>x <y and z> 1<2 <ann@example.org> <http://example.org/> <!-- R&D <!-- b --></a>",
        "a('x <y and z> 1<2 <ann@example.org> <http://example.org/> <!-- R&D')",
    ),
    "references": ("<a>&eacute;&#233;&#xE9; &#146; &#38x &amp</a>", "a('ééé ’ &x &amp')"),
    "marked sections": ("<a><![CDATA[<b>&lt;]]><![ IGNORE [<c>]]></a>", "a('<b>&lt;')"),
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("case", CASES)
def test_the_tree_follows_from_the_files_own_evidence(case, line_end):
    content, tree = CASES[case]
    assert read(content.replace("\n", line_end)).tree == tree


def test_the_line_break_after_a_field_is_not_its_value():
    assert read("<A>\n<B>1\n</A>").events == [("A", []), "\n", ("B", []), "1", None, "\n", None]


def test_lines_outside_the_elements_are_kept_apart():
    result = read("KEY: 1\n\n<A>1</A>\n<!-- c -->\n<A>2</A>\n--END--\n")
    assert (result.tree, len(result.documents)) == ("A('1') A('2')", 2)
    assert result.verbatim == "KEY: 1\n\n\n<!-- c -->\n\n--END--\n"
    assert "outside every element" in result.notes[0]


def test_a_uuencoded_attachment_is_text():
    lines = ["M" + part * 10 for part in ("<A>&B;", "</T>00", "<!--00")] * 600
    short = binascii.b2a_uu(binascii.a2b_uu("#<AB>"), backtick=True).decode()
    attachment = "begin 644 a.jpg\n" + "\n".join(lines) + f"\n{short}`\nend\n"
    result = read(f"<D><T>\n{attachment}</T><T>--></T></D>")
    assert (result.text, result.notes) == (f"\n{attachment}-->", [])


@pytest.mark.parametrize(
    "markup", ['<B C="1 2">x</B>', "<!-- <B> -->", "&eacute;", "\r\n", "<![CDATA[<B>]]>"]
)
def test_markup_may_lie_across_two_blocks(markup):
    expected = read(f"<A>.{markup}</A>").events
    for shift in range(len(markup) + 1):
        filler = "." * (BLOCK_BYTES - len("<A>") - shift)
        events = read(f"<A>{filler}{markup}</A>").events
        assert [events[0], re.sub(r"\.+", ".", events[1]), *events[2:]] == expected


def test_a_great_many_fields_in_one_element():
    assert read("<A>" + "<B>1" * 110_000 + "</A>").events.count(("B", [])) == 110_000


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("<a>\n&odd;</a>", "sample:2: an unknown entity"),
        ("<a>&#0;</a>", "no character"),
        ("<a></b></a>", "no open element"),
        ("<a b=1 b=2></a>", "repeated attribute"),
        ("<a><b><c>1</c></b><b><c>2</c></a>", "has one elsewhere"),
        ("<memo><to>Ann<from>Bob", "may be cut short"),
    ],
)
def test_repairs_are_reported_and_strict_refuses_them(content, note):
    assert note in read(content).notes[0]
    with pytest.raises(ReadError, match=note):
        read(content, strict=True)


def test_a_file_is_refused_wherever_it_is_cut():
    whole = "H:1\n\n<OFX>\n<LIST>\n<T>\n<A>1\n</T>\n<T>\n<A>2\n</T>\n</LIST>\n</OFX>"
    for length in range(len(whole)):
        with pytest.raises(ReadError):
            read(whole[:length])


def test_a_collection_is_refused_when_cut_within_a_record():
    first, second = "<DOC><NO>1</NO>a</DOC>\n", "<DOC><NO>2</NO><NEW>b</NEW></DOC>"
    for length in range(1, len(second)):
        with pytest.raises(ReadError, match="ends inside"):
            read(first + second[:length])


def test_a_nul_is_replaced_and_reported():
    content = "<DOC><NO>1\n<TEXT>one\ntwo\0three</TEXT></DOC>"
    read = Read(content)
    assert read.text.endswith("two\ufffdthree")
    assert read.notes == ["sample:3: a character that no text may hold, replaced by U+FFFD: NUL"]
    with pytest.raises(ReadError, match="sample:3: a character that no text may hold: NUL"):
        Read(content, strict=True)
