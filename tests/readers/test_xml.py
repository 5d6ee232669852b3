import pytest

from sgmlstore.errors import ReadError
from sgmlstore.readers.markup import Verbatim
from sgmlstore.sources.streams import BLOCK_BYTES
from tests.readers.reading import Read, write


def read(content, **options):
    return Read(content, "a.xml", **options)


def test_all_but_elements_and_text_is_kept_verbatim():
    prolog = '<?xml version="1.0"?>\n<!-- a --><!DOCTYPE x:a [<!-- b --><!ENTITY e "é">]>\n'
    assert read(prolog + '<x:a xmlns:x="u" x:b="&e;"><?p q?><![CDATA[<&]]><!--c--></x:a>\n<?r?>').events == [
        Verbatim(prolog),
        ("x:a", ["xmlns:x", "u", "x:b", "é"]),
        Verbatim("<?p q?>"),
        "<&",
        Verbatim("<!--c-->"),
        None,
        Verbatim("\n"),
        Verbatim("<?r?>"),
    ]


def test_the_dtd_gives_entities_and_defaults(tmp_path):
    files = {
        "a.xml": '<!DOCTYPE a SYSTEM "dtd/a.dtd" [<!ENTITY copy "mine">]><a>&copy; &part;</a>',
        "dtd/a.dtd": '<!ENTITY % more SYSTEM "more.ent"> %more; <!ATTLIST b k CDATA "&lt;v" id ID #IMPLIED>',
        "dtd/more.ent": '<!ENTITY part SYSTEM "../part.xml"><!ENTITY name "<i>N &mdash; &#38;#38;</i>">',
        "part.xml": '<?xml version="1.0" encoding="latin1"?>é<b id=" 1 ">&name;</b><b/>'.encode("latin1"),
    }
    result = Read(write(tmp_path, files))
    assert result.tree == "a('mine é' b[id=1][k=<v](i('N — &')) b[k=<v])"
    assert result.findings.dependencies >= {str(tmp_path / name) for name in list(files)[1:]}


def test_entities_may_be_far_larger_than_the_file_that_names_them(tmp_path):
    chapter = "<p>" + "word " * 2_400_000 + "</p>"
    files = {"a.xml": '<!DOCTYPE a [<!ENTITY c SYSTEM "c.xml">]><a>&c;</a>', "c.xml": chapter}
    assert len(Read(write(tmp_path, files)).text) == 12_000_000


@pytest.mark.parametrize(
    "doctype",
    [
        "",
        "<!DOCTYPE a>",
        '<!DOCTYPE a SYSTEM "http://example.invalid/a.dtd">',
        '<!DOCTYPE a [<!ENTITY % gone SYSTEM "http://example.invalid/gone.ent">%gone;]>',
    ],
)
def test_standard_entities_resolve_and_unknown_ones_stay_visible(doctype):
    content = doctype + '<a b="&eacute;&odd;"><!-- &unused; -->\n&LT;&mdash;&other;<![CDATA[&raw;]]></a>'
    result = read(content)
    assert result.tree == "a[b=é&odd;]('<—&other;&raw;')"
    assert result.notes[0] == "a.xml:1: an unknown entity, kept as text: &odd;, &other; (2 times)"
    with pytest.raises(ReadError, match="unknown entity: &odd;"):
        read(content, strict=True)


def test_an_entity_never_vanishes_under_a_broken_dtd():
    with pytest.raises(ReadError, match="undeclared parameter entity"):
        read('<!DOCTYPE a [%gone;]><a b="&eacute;"/>')


@pytest.mark.parametrize("shift", range(9))
def test_a_reference_may_lie_across_two_blocks(shift):
    filler = "x" * (BLOCK_BYTES - len('<a><b c="') - shift)
    assert read(f'<a>{filler}<b c="&eacute;"/></a>').events[2] == ("b", ["c", "é"])


def test_a_missing_entity_file_stays_visible():
    result = read('<!DOCTYPE a [<!ENTITY e SYSTEM "http://example.invalid/e">]><a>1&e;2</a>')
    assert result.text == "1&e;2"
    assert "nothing is fetched" in result.notes[0]


@pytest.mark.parametrize("system", ["../private.txt", ".hidden", "link"])
def test_entities_read_only_the_documents_folder(tmp_path, system):
    document = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{system}">]><a>&e;</a>'
    path = write(tmp_path, {"docs/a.xml": document, "private.txt": "private", "docs/.hidden": "private"})
    (tmp_path / "docs/link").symlink_to(tmp_path / "private.txt")
    with pytest.raises(ReadError, match=r"a\.xml.*--allow"):
        Read(path)


def test_an_allowed_folder_is_read_and_bytes_reach_no_other(tmp_path):
    document = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{write(tmp_path, {"e": "text"})}">]><a>&e;</a>'
    assert read(document, allow=(str(tmp_path),)).text == "text"
    with pytest.raises(ReadError, match="--allow"):
        read(document)


def test_a_dtd_out_of_reach_is_not_read(tmp_path):
    files = {"docs/a.xml": '<!DOCTYPE a SYSTEM "../a.dtd"><a>&e;</a>', "a.dtd": '<!ENTITY e "private">'}
    result = Read(write(tmp_path, files))
    assert result.text == "&e;"
    assert "--allow" in result.notes[0]


def test_concatenated_documents_have_their_own_prologs():
    first = '<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e "1">]>'
    second = first.replace('"1"', '"2"')
    result = read(f"{first}<a>&e;</a>\n<a>&e;</a>\ufeff{second}<a>&e;</a>")
    assert result.tree == "a('1') a('1') a('2')"
    assert result.documents[2][0] == Verbatim(second)


def test_records_run_on_over_many_blocks():
    texts = [f"{number}é" * (number % 700) for number in range(1, 700)]
    result = read("".join(f"<r>{text}</r>\n" for text in texts))
    assert [document[1] for document in result.documents] == texts


def test_documents_of_one_file_must_agree_on_their_encoding():
    with pytest.raises(ReadError, match=r"a\.xml:2:1: .*declares utf-8"):
        read('<?xml version="1.0" encoding="latin1"?><a/>\n<?xml version="1.0" encoding="utf-8"?><a>é</a>')


def test_names_of_the_fifth_edition():
    assert read('<項目１ ｶﾅ="（１）"><ስም>힣！</ስም></項目１>').tree == "項目１[ｶﾅ=（１）](ስም('힣！'))"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<a>\n  <b></a>", r"2:8: .*end tag"),
        ("<a>é & b</a>", r"1:7: .*cannot stand here"),
        ("\n\n<a><b>", r"3:7: .*ends before"),
        ("<a/>\n<a/> <b>\n</c>", r"3:3: "),
        ("<a/>\n<a/> <b></c>", r"2:11: "),
        ("<a/>\nwords", r"2:1: .*outside the top element"),
        ('<a b="1" b="2"/>', r"1:10: .*duplicate attribute"),
        ("<a>\0</a>", r"1:4: "),
        ("<a/><!DOCTYPE a>", r"1:17: "),
        ("<!-- only -->", r"1:14: "),
    ],
)
def test_malformed_xml_is_refused_with_its_place(content, message):
    with pytest.raises(ReadError, match=rf"^a\.xml:{message}"):
        read(content)


@pytest.mark.parametrize(
    ("entity", "message"), [("\n<b></c>", r"e:2:6"), ("<b>", "e:1"), ("&e;", "includes itself")]
)
def test_faults_in_an_entity_name_its_file(tmp_path, entity, message):
    files = {"a.xml": '<!DOCTYPE a [<!ENTITY e SYSTEM "e">]><a>&e;</a>', "e": entity}
    with pytest.raises(ReadError, match=message):
        Read(write(tmp_path, files))
