import pytest

from sgmlstore.errors import ReadError
from sgmlstore.readers.locating.reach import OutOfReach
from sgmlstore.readers.options import Findings
from sgmlstore.readers.sgml.dtd import MissingDtd
from tests.sgml.reading import tree, write_files

PUBLIC = "-//Example//DTD Memo//EN"
DTD = '<!ENTITY % local "">%local;<!ENTITY % module SYSTEM "parts/memo.mod">%module;'
MODULE = '<!ELEMENT memo O O (#PCDATA)><!ENTITY who "{}">'
XML_CATALOG = '<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">{}</catalog>'
BY_PUBLIC_ID = f'<!DOCTYPE memo PUBLIC "{PUBLIC}">&who;'
BY_URL = '<!DOCTYPE memo SYSTEM "http://example.invalid/dtd/memo.dtd">&who;'


@pytest.fixture
def site(tmp_path):
    """A DTD with a module in `dtds`, a private file, and an empty folder for the document."""
    files = {"dtds/memo.dtd": DTD, "dtds/parts/memo.mod": MODULE.format("Ada"), "dtds/private.txt": "private"}
    write_files(tmp_path, {**files, "catalog": f'PUBLIC "{PUBLIC}" dtds/memo.dtd'})
    (tmp_path / "docs").mkdir()
    return tmp_path.resolve()


def including(identifier):
    return f'<!DOCTYPE memo [<!ELEMENT memo O O (#PCDATA)><!ENTITY file SYSTEM "{identifier}">]>&file;'


@pytest.mark.parametrize(
    ("catalog", "text"),
    [
        (f'-- a comment -- public "{PUBLIC.replace(" ", "  ")}"\n"dtds/memo.dtd"', BY_PUBLIC_ID),
        ("CATALOG other CATALOG missing CATALOG catalog", BY_PUBLIC_ID),
        (f'BASE "dtds/" PUBLIC "{PUBLIC}" memo.dtd', BY_PUBLIC_ID),
        ('DELEGATE "-//Example//" catalog', BY_PUBLIC_ID),
        ("DOCTYPE MEMO dtds/memo.dtd", "<!doctype memo system>&who;"),
        ('SYSTEM "http://example.invalid/dtd/memo.dtd" dtds/memo.dtd', BY_URL),
        (
            XML_CATALOG.format(
                f'<group xml:base="dtds/"><public publicId="{PUBLIC}" uri="memo.dtd"/></group>'
            ),
            BY_PUBLIC_ID,
        ),
        (XML_CATALOG.format('<nextCatalog catalog="catalog"/>'), BY_PUBLIC_ID),
        (
            XML_CATALOG.format(
                '<rewriteSystem systemIdStartString="http://example.invalid/dtd/" rewritePrefix="dtds/"/>'
            ),
            BY_URL,
        ),
    ],
)
def test_a_catalog_finds_the_dtd_even_for_a_stream(site, catalog, text):
    write_files(site, {"other": catalog})
    assert tree(text, None, catalogs=(str(site / "other"),), strict=True) == "<memo>Ada</memo>"


def test_the_environment_names_catalogs(site, monkeypatch):
    monkeypatch.setenv("SGML_CATALOG_FILES", str(site / "catalog"))
    assert tree(BY_PUBLIC_ID) == "<memo>Ada</memo>"


@pytest.mark.parametrize("text", [BY_PUBLIC_ID, BY_URL, "<!doctype memo system>&who;"])
def test_the_dtd_is_found_beside_the_document(site, text):
    assert tree(text, site / "dtds") == "<memo>Ada</memo>"


@pytest.mark.parametrize(("override", "expected"), [("YES", "Ada"), ("NO", "Bo")])
def test_override_decides_between_the_public_and_the_system_identifier(site, override, expected):
    write_files(
        site,
        {
            "other": f'OVERRIDE {override} PUBLIC "{PUBLIC}" dtds/memo.dtd',
            "docs/own.dtd": MODULE.format("Bo"),
        },
    )
    text = f'<!DOCTYPE memo PUBLIC "{PUBLIC}" "own.dtd">&who;'
    assert tree(text, site / "docs", catalogs=(str(site / "other"),)) == f"<memo>{expected}</memo>"


def test_a_catalog_gives_the_sgml_declaration(site):
    declaration = '<!SGML "ISO 8879:1986" NAMECASE GENERAL YES ENTITY YES>'
    write_files(site, {"other": f'CATALOG catalog DTDDECL "{PUBLIC}" memo.dcl', "memo.dcl": declaration})
    assert tree(BY_PUBLIC_ID.replace("who", "WHO"), catalogs=(str(site / "other"),)) == "<memo>Ada</memo>"


def test_a_missing_catalog_is_an_error(site):
    with pytest.raises(ReadError, match=r"the catalog .*nope cannot be read"):
        tree(BY_PUBLIC_ID, catalogs=(str(site / "nope"),))


def test_every_file_is_a_dependency_also_when_the_dtd_is_cached(site):
    for _ in range(2):
        findings = Findings()
        tree(BY_PUBLIC_ID, site, findings)
        expected = {"catalog", "dtds/memo.dtd", "dtds/parts/memo.mod"}
        assert findings.dependencies == {str(site / name) for name in expected}


def test_a_missing_file_is_a_dependency(site):
    findings = Findings()
    tree(including("later.sgml"), site / "docs", findings)
    assert str(site / "docs/later.sgml") in findings.dependencies


def test_the_cache_heeds_changed_modules_and_internal_subsets(site):
    overriding = BY_PUBLIC_ID.replace(">", " [<!ENTITY % local '<!ENTITY who \"Cy\">'>]>")
    adding = BY_PUBLIC_ID.replace(">", ' [<!ENTITY own "!">]>') + "&own;"
    assert tree(adding, site) == "<memo>Ada!</memo>"
    assert tree(BY_PUBLIC_ID + "&own;", site) == "<memo>Ada&own;</memo>"
    assert tree(overriding, site) == "<memo>Cy</memo>"
    assert tree(BY_PUBLIC_ID, site) == "<memo>Ada</memo>"
    write_files(site, {"dtds/parts/memo.mod": MODULE.format("Bo")})
    assert tree(BY_PUBLIC_ID, site) == "<memo>Bo</memo>"


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("latin-1", "Le café est fermé; la fenêtre donne sur la rivière, près du château."),
        ("euc-jp", "この章では、ポンプの点検と弁の交換について説明します。"),
        ("utf-16", "Ünï"),
    ],
)
def test_an_entity_has_its_own_encoding(site, encoding, text):
    write_files(site, {"docs/part.sgml": text.encode(encoding)})
    assert tree(including("part.sgml"), site / "docs") == f"<memo>{text}</memo>"


def test_a_fault_is_placed_in_the_entity_that_has_it(site):
    write_files(site, {"docs/part.sgml": "a\n\n&nope;"})
    with pytest.raises(ReadError, match=r"part\.sgml:3: an unknown entity"):
        tree(including("part.sgml"), site / "docs", strict=True)


@pytest.mark.parametrize(
    "identifier",
    [
        "../dtds/private.txt",
        "{site}/dtds/private.txt",
        "file://{site}/dtds/private.txt",
        "link",
        ".hidden/a",
        "../absent",
    ],
)
def test_entities_stay_in_the_documents_folder(site, identifier):
    write_files(site, {"docs/.hidden/a": "private"})
    (site / "docs/link").symlink_to(site / "dtds/private.txt")
    with pytest.raises(OutOfReach, match="--allow"):
        tree(including(identifier.format(site=site)), site / "docs")


def test_the_user_can_allow_a_folder(site):
    assert (
        tree(including("../dtds/private.txt"), site / "docs", allow=(str(site / "dtds"),))
        == "<memo>private</memo>"
    )


def test_a_stream_reaches_no_file(site, monkeypatch):
    monkeypatch.chdir(site / "dtds")
    with pytest.raises(OutOfReach):
        tree(including("private.txt"))


def test_a_catalog_beside_the_document_reaches_no_further(site):
    write_files(site, {"docs/catalog": 'CATALOG ../catalog SYSTEM "a" ../dtds/private.txt'})
    with pytest.raises(OutOfReach):
        tree(including("a"), site / "docs")
    with pytest.raises(MissingDtd):
        tree(BY_PUBLIC_ID.replace("&who;", "<memo>"), site / "docs")


def test_a_catalogued_dtd_lends_its_reach_to_no_declaration_of_the_document(site):
    subset = "<!ENTITY % local '<!ENTITY file SYSTEM \"private.txt\">'>"
    with pytest.raises(OutOfReach):
        tree(
            f'<!DOCTYPE memo PUBLIC "{PUBLIC}" [{subset}]>&file;',
            site / "docs",
            catalogs=(str(site / "catalog"),),
        )


def test_a_rewritten_identifier_stays_in_the_catalogued_folder(site):
    rewrite = '<rewriteSystem systemIdStartString="http://example.invalid/" rewritePrefix="dtds/parts/"/>'
    write_files(site, {"other": XML_CATALOG.format(rewrite)})
    text = including("http://example.invalid/../private.txt")
    assert tree(text, site / "docs", catalogs=(str(site / "other"),)) == "<memo>&file;</memo>"
