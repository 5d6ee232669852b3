import pytest

from sgmlstore.readers.options import Findings
from sgmlstore.readers.sgml.docbook import looks_like_docbook
from sgmlstore.readers.sgml.dtd import MissingDtd
from tests.readers.reading import Read
from tests.sgml.reading import documents, tree, written_out


def docbook(root, version="4.1"):
    return f'<!DOCTYPE {root} PUBLIC "-//OASIS//DTD DocBook V{version}//EN">\n'


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            "<sect1>\n <title>T</>\n <para>\nSee <xref linkend=a> &mdash; <quote/it/.\n</para>\n</sect1>",
            "<sect1><title>T</title><para>See <xref linkend=a> — <quote>it</quote>.</para></sect1>",
        ),
        (
            "<sect1><title>T<para>a<para>b<sect2><title>U<para>c<sect2><title>V</sect1>",
            "<sect1><title>T</title><para>a</para><para>b</para><sect2><title>U</title><para>c</para></sect2>"
            "<sect2><title>V</title></sect2></sect1>",
        ),
        (
            "<sect1><para>a<itemizedlist compact><listitem><para>b<listitem><para>c</itemizedlist>d</sect1>",
            "<sect1><para>a<itemizedlist spacing=compact><listitem><para>b</para></listitem>"
            "<listitem><para>c</para></listitem></itemizedlist>d</para></sect1>",
        ),
        (
            "<sect1><formalpara><title>T<para>a<para>b</sect1>",
            "<sect1><formalpara><title>T</title><para>a</para></formalpara><para>b</para></sect1>",
        ),
        (
            "<sect1><para><indexterm startref=a>b<own>c</own></sect1>",
            "<sect1><para><indexterm startref=a significance=normal>b<own>c</own></para></sect1>",
        ),
    ],
)
def test_docbook_is_read_by_its_facts(content, expected):
    findings = Findings()
    assert tree(docbook("sect1") + content, None, findings, strict=True) == expected
    assert "built-in facts" in findings.notes[0]


def test_the_facts_follow_the_version():
    assert (
        tree(docbook("para", "3.1") + "<para><graphic></graphic>a</>") == "<para><graphic></graphic>a</para>"
    )
    assert tree(docbook("para", "4.1") + "<para><graphic>a</>") == "<para><graphic>a</para>"


def test_a_part_with_no_doctype_may_have_many_top_elements():
    found = documents("<sect1><para>a<xref/></sect1>\n<sect1><para>b</sect1>", strict=True)
    assert list(map(written_out, found)) == [
        "<sect1><para>a<xref></para></sect1>",
        "<sect1><para>b</para></sect1>",
    ]


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ("<!-- <doc> --><CHAPTER><TITLE>T</><PARA>a", True),
        ("<para>a <replaceable>b", True),
        ("<article><title>T<sect>S<p>a<sect1>", False),
        ("<DOC><DOCNO>1</DOCNO><para>", False),
        ("<book><title>T</title><price>3", False),
    ],
)
def test_docbook_is_known_by_its_names(head, expected):
    assert looks_like_docbook(head) is expected


def test_a_document_with_all_its_tags_needs_no_dtd(tmp_path):
    findings = Findings()
    text = '<!DOCTYPE memo SYSTEM "memo.dtd"><memo><to>Ren&eacute;</to></memo>'
    assert tree(text, tmp_path, findings) == "<memo><to>René</to></memo>"
    assert findings.notes == [
        'doc.sgml: the DTD "memo.dtd" was not found; the tags were taken as they are written'
    ]


@pytest.mark.parametrize(
    ("text", "identifier"),
    [
        ("<!doctype linuxdoc system><article><title>T</title></article>", "<!DOCTYPE linuxdoc>"),
        ('<!DOCTYPE memo PUBLIC "-//A//DTD Memo//EN"><memo><to>a<from>b</memo>', "-//A//DTD Memo//EN"),
        ('<!DOCTYPE memo SYSTEM "memo.dtd"><memo>a</p></memo>', "memo.dtd"),
        ('<!DOCTYPE memo SYSTEM "memo.dtd"><memo><![ %draft; [a]]></memo>', "memo.dtd"),
        ('<!DOCTYPE memo [<!ENTITY % m SYSTEM "m.mod">%m;<!ELEMENT memo - - ANY>]><memo><a></memo>', "m.mod"),
        (docbook("para") + "<para><emphasis>a<para>b", "DocBook V4.1"),
    ],
)
def test_a_tree_that_needs_the_dtd_is_refused(tmp_path, text, identifier):
    with pytest.raises(MissingDtd, match=f"{identifier}.*--catalog"):
        documents(text, tmp_path)


def test_iso_entity_sets_need_no_files():
    subset = (
        '<!ENTITY % lat PUBLIC "ISO 8879:1986//ENTITIES Added Latin 1//EN">%lat;<!ELEMENT a O O (#PCDATA)>'
    )
    assert tree(f"<!DOCTYPE a [{subset}]>&eacute", strict=True) == "<a>é</a>"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("<b><c>1</c><seen></b><b><c>2</c></b>", "b(c('1') seen) b(c('2'))"),
        ("<b><img f=1><img f=2></b>", "b(img[f=1] img[f=2])"),
        ("<b><col w=1><col w=2><row>1</row></b>", "b(col[w=1] col[w=2] row('1'))"),
        ("<b><mol f=1><img f=2></b>", "b(mol[f=1] img[f=2])"),
        ('<b><img f="fig"><c>1</c></b>', "b(img[f=fig] c('1'))"),
        ("<p>1</p><hr><p>2</p>", "p('1') hr p('2')"),
        ("<img src=x><p>1</p>", "img[src=x] p('1')"),
        ("<b>one<br>two</b>", "b('one' br 'two')"),
    ],
)
def test_elements_that_the_file_shows_to_be_empty_need_no_dtd(content, expected):
    subset = '<!ENTITY fig SYSTEM "fig.tif" NDATA TIF>'
    result = Read(f'<!DOCTYPE A SYSTEM "a.dtd" [{subset}]><A>{content}</A>', "a.sgm", strict=True)
    assert result.tree == f"a({expected})"
    assert "these elements as empty" in result.notes[0]


@pytest.mark.parametrize(
    "content",
    [
        "<to>x<from>y",
        "<body><p>x</p>",
        "<title>T</title><sect><title>x</title>",
        "<cell><p>x</p><cell><cell><p>y</p>",
        "<sect n=1><p>x</p><sect n=2><p>y</p>",
    ],
)
def test_other_missing_end_tags_are_refused_until_no_dtd_is_given(content):
    text = f'<!DOCTYPE a SYSTEM "a.dtd" [<!ENTITY e "<x>">]>\n<a>{content}</a>\n'
    with pytest.raises(MissingDtd, match="--no-dtd"):
        Read(text, "a.sgm")
    first, second = Read(text * 2, "a.sgm", no_dtd=True).documents
    assert first == second
    assert "x" in first
