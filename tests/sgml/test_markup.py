import pytest

from sgmlstore.errors import ReadError
from sgmlstore.readers.entities import entity_text
from sgmlstore.readers.markup import Verbatim
from sgmlstore.readers.options import Findings
from tests.sgml.reading import documents, tree, written_out
from tests.sgml.reports import DOCTYPE, report

NOTE = """<!DOCTYPE n [
<!ELEMENT n O O (#PCDATA | b | e)*>
<!ELEMENT b - - (#PCDATA | b)*>
<!ELEMENT e - O EMPTY>
<!ATTLIST b id ID #IMPLIED  to CDATA #IMPLIED>
{}]>"""
DECLARATION = """<!SGML "ISO 8879:1986" -- a comment with > in it -- SYNTAX NAMING
NAMECASE GENERAL {} ENTITY {}
DELIM GENERAL SGMLREF {} SHORTREF SGMLREF NAMES SGMLREF {} QUANTITY SGMLREF
FEATURES MINIMIZE DATATAG NO OMITTAG {} RANK NO SHORTTAG {} OTHER CONCUR {} APPINFO NONE>"""


def declaration(
    general="YES", entity="NO", delimiters="", names="", omittag="YES", shorttag="YES", concur="NO"
):
    return DECLARATION.format(general, entity, delimiters, names, omittag, shorttag, concur)


@pytest.mark.parametrize(
    ("subset", "content", "expected"),
    [
        ("", "<B ID=Mixed>x</b>", "<b id=Mixed>x</b>"),
        ("", "a\r\nb\rc\r\n\x1a", "a\nb\nc"),
        ("", "&#x41;&#66&#SPACE;&#TAB;&#10;", "AB \t\n"),
        ("", "<b to=http://a.example/b?c=d>x</b>", "<b to=http://a.example/b?c=d>x</b>"),
        ("", "a <日本> &語; ]]> <3", "a <日本> &語; ]]> <3"),
        (
            '<!ENTITY a SDATA "[alpha ]"><!ENTITY agr SDATA "a"><!ENTITY x SDATA "[own]">',
            "&a;&agr;&x;",
            "αα[own]",
        ),
        ('<!ENTITY #DEFAULT "?">', "&any;", "?"),
        ('<!ENTITY a "1"><!ENTITY a "2">', "&a_b", "1_b"),
        ('<!ENTITY a "1"><!ENTITY a_b "2">', "&a_b", "2"),
        ('<!ENTITY % p "&#38;#60;b>"><!ENTITY a "%p;x</b>">', "&a;", "<b>x</b>"),
        ('<!ENTITY tilde SDATA "[tilde ]">', "&tilde;", "˜"),
        ('<!ENTITY tilde SDATA "[tilde ]"><!SHORTREF m "~" tilde><!USEMAP m n>', "a~&tilde;", "a~~"),
        ('<!ENTITY e "<e>"><!SHORTREF m "$$" e><!USEMAP m n>', "a$b$$c", "a$b<e>c"),
        ('<!ATTLIST #ALL lang CDATA "en">', "<e>", "<e lang=en>"),
    ],
)
def test_markup_that_needs_no_repair(subset, content, expected):
    assert tree(NOTE.format(subset) + content, strict=True).partition(">")[2] == expected + "</n>"


def test_names_outside_ascii_need_no_sgml_declaration():
    assert (
        tree("<!DOCTYPE 本 [<!ELEMENT 本 - O (題)><!ELEMENT 題 O O (#PCDATA)>]><本>猫")
        == "<本><題>猫</題></本>"
    )


def test_the_include_option_overrides_a_parameter_entity(reports):
    text = DOCTYPE + "<title>&state;<![ %draft; [!]]>"
    assert "<title>final</title>" in tree(text, reports)
    assert "<title>draft!</title>" in tree(text, reports, include=("draft",))


def test_what_is_no_text_is_kept_verbatim():
    doctype = NOTE.format('<!-- c --><!ENTITY pic SYSTEM "a.png" NDATA png>')
    (events,) = documents(f"<!-- first -->\n{doctype}\n<?style><n>a<!-- b -->&pic;</n>\n<!-- last -->")
    kept = [event.markup for event in events[1:] if isinstance(event, Verbatim)]
    assert kept == ["<!-- first -->", doctype, "<?style>", "<!-- b -->", "&pic;", "<!-- last -->"]


def test_text_that_references_break_up_is_one_event():
    (events,) = documents(NOTE.format('<!ENTITY e CDATA "é">') + "<b>a</b><b>caf&e;s</b>")
    assert "cafés" in events


def test_documents_in_a_row_each_have_their_own_doctype():
    text = NOTE.format('<!ENTITY a "1">') + "<n>&a;</n>\n" + NOTE.format('<!ENTITY a "2">') + "<n>&a;</n>"
    assert [written_out(events) for events in documents(text, strict=True)] == ["<n>1</n>", "<n>2</n>"]


@pytest.mark.parametrize("size", [1, 7, 4093])
def test_where_the_chunks_end_makes_no_difference(reports, size):
    sections = "".join("<section>h" + report(seed).partition("<section>")[2] for seed in range(150))
    text = (DOCTYPE + "<title>T" + sections).replace("\n", "\r\n")
    chunks = [text[at : at + size] for at in range(0, len(text), size)]
    assert len(text) > 15_000
    assert documents(chunks, reports) == documents(text, reports)


@pytest.mark.parametrize(
    ("changes", "content", "expected"),
    [
        ({"entity": "YES"}, "&A;", "<n>1</n>"),
        ({"shorttag": "NO"}, "a <> b", "<n>a <> b</n>"),
        ({"omittag": "NO"}, "<n><b>x</b><>y</></n>", "<n><b>x</b><b>y</b></n>"),
        ({"delimiters": 'NESTC "/" NET ">" PIC "?>"'}, "<b/><e/><?a>b?>c", "<n><b></b><e>c</n>"),
        ({"concur": "YES 2"}, "a", "<n>a</n>"),
    ],
)
def test_the_sgml_declaration_is_followed(changes, content, expected):
    assert tree(declaration(**changes) + NOTE.format('<!ENTITY a "1">') + content, strict=True) == expected


def test_names_keep_their_case_where_the_declaration_says_so():
    doctype = "<!DOCTYPE A [<!ELEMENT A - - (a)><!ELEMENT a - O EMPTY>]>"
    assert tree(declaration(general="NO") + doctype + "<A><a></A>", strict=True) == "<A><a></A>"


@pytest.mark.parametrize(
    ("text", "feature"),
    [
        (NOTE.format("") + "<!DOCTYPE m [<!ELEMENT m - - ANY>]><n>", "CONCUR"),
        (declaration(concur="YES 2") + NOTE.format("") + "<(n)b>", "CONCUR"),
        (NOTE.format("") + "<!LINKTYPE l n #IMPLIED []><n>", "LINK"),
        (NOTE.format("<!ELEMENT h 1 - - (#PCDATA)>"), "RANK"),
        (NOTE.format('<!ELEMENT h - - ([b, ","])>'), "DATATAG"),
        (NOTE.format('<!ENTITY s SYSTEM "s.sgml" SUBDOC>') + "&s;", "SUBDOC"),
        (declaration(delimiters='STAGO "{"') + NOTE.format(""), "DELIM"),
        (declaration(names="ELEMENT ELEM") + NOTE.format(""), "NAMES"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(text, feature):
    with pytest.raises(ReadError, match=f"{feature}.* is not supported"):
        documents(text)


@pytest.mark.parametrize(
    ("content", "expected", "note"),
    [
        ("a &nope; b", "a &nope; b", "an unknown entity, kept as text: &nope;"),
        ("a&mdash;b", "a—b", "an undeclared entity, read as the ISO character: &mdash;"),
        ('<b to="?a&copy=1">x</b>', "<b to=?a&copy=1>x</b>", "an unknown entity, kept as text: &copy;"),
        (
            "&#0;&#xD800;",
            "&#0;&#xD800;",
            "a reference to no character, kept as text: &#0;, &#xD800; (2 times)",
        ),
        ("<b>a", "<b>a</b>", "an end tag is missing, supplied: </b>"),
        ("a</b>b", "ab", "an end tag of no open element, ignored: </b>"),
        ("<b to=1 to=2></b>", "<b to=1></b>", "a repeated attribute, the first is kept: b/@to"),
        ("<b (a)></b>", "<b>(a)></b>", "a stray character in a start tag, the tag ends there: <b"),
        ("a<!-- b -- c -->d", "ad", "two hyphens inside a comment, read up to -->: <!-- b -- c -->"),
        ("&lost;", "&lost;", 'an entity\'s file was not found, its reference is kept: "lost.sgml"'),
        ("a</n>b", "a", "text outside the document element, kept for export only: b"),
    ],
)
def test_a_fault_is_repaired_and_reported_or_refused_when_strict(tmp_path, content, expected, note):
    text = NOTE.format('<!ENTITY lost SYSTEM "lost.sgml">') + "\n<n>" + content
    findings = Findings()
    assert tree(text, tmp_path, findings) == f"<n>{expected}</n>"
    assert findings.notes == [f"doc.sgml:7: {note}"]
    with pytest.raises(ReadError, match=f"doc.sgml:7: {note.partition(',')[0]}"):
        tree(text, tmp_path, strict=True)


def test_the_summary_stays_short():
    findings = Findings()
    tree(NOTE.format("") + "".join(f"&e{number};" for number in range(5000)), None, findings)
    (note,) = findings.notes
    assert note.endswith("&e7;, ... (5,000 times)")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<!-- a", "a comment is never closed"),
        ("<?a", "a processing instruction is never closed"),
        ('<b to="a>b</b>', "the start tag of b is never closed"),
        ("<![ IGNORE [ a", "an ignored marked section is never closed"),
        ("", "the document has no element"),
    ],
)
def test_markup_that_would_swallow_the_rest_is_refused(content, cause):
    with pytest.raises(ReadError, match=f"doc.sgml:7: {cause}"):
        tree(NOTE.format("") + "\n" + content)


def test_iso_names_that_html_lacks_are_known():
    names = ["agr", "OHacgr", "idiagr", "sfgr", "b.Omega", "darr2", "nope"]
    assert [entity_text(name) for name in names] == ["α", "Ώ", "ΐ", "ς", "Ω", "⇊", None]
