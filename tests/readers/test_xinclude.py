import pytest

from sgmlstore.errors import ReadError
from tests.readers.reading import Read, write

XI = "http://www.w3.org/2001/XInclude"
FILES = {
    "parts/one.xml": f'<?xml version="1.0"?><one><include xmlns="{XI}" href="two.xml"/></one>',
    "parts/two.xml": "<!DOCTYPE two><two>2</two>",
    "code.txt": "a < b",
    "many.xml": '<m xmlns:n="urn:n"><p xml:id="x">1</p><p id="y">2</p><n:q>3</n:q></m>',
}


def included(tmp_path, content, **options):
    path = write(tmp_path, {"a.xml": f'<a xmlns:xi="{XI}">{content}</a>', **FILES})
    return Read(path, **{"xinclude": True, "allow": (str(tmp_path),)} | options).tree.removeprefix(
        f"a[xmlns:xi={XI}]"
    )


@pytest.mark.parametrize(
    ("content", "tree"),
    [
        ('<xi:include href="parts/one.xml"/>', "(one(two('2')))"),
        ('<xi:include href="code.txt" parse="text"/>', "('a < b')"),
        ('<xi:include href="gone.xml"><xi:fallback>none</xi:fallback></xi:include>!', "('none!')"),
        ('<xi:include href="http://example.invalid/a"><xi:fallback/></xi:include>', ""),
        ('<xi:include href="many.xml" xpointer="x"/>', "(p[xml:id=x][xmlns:n=urn:n]('1'))"),
        ('<xi:include href="many.xml" xpointer="element(/1/2)"/>', "(p[id=y][xmlns:n=urn:n]('2'))"),
        ('<xi:include href="many.xml" xpointer="xpointer(id(\'y\')/text())"/>', "('2')"),
        (
            '<xi:include href="many.xml" xpointer="xmlns(z=urn:n) xpointer(//z:q)"/>',
            "(n:q[xmlns:n=urn:n]('3'))",
        ),
        ('<b id="b">1</b><xi:include xpointer="xpointer(//b/text())"/>', "(b[id=b]('1') '1')"),
        ('<b xmlns="urn:b"><xi:include href="parts/two.xml"/></b>', "(b[xmlns=urn:b](two[xmlns=]('2')))"),
        ('<include href="code.txt"/>', "(include[href=code.txt])"),
    ],
)
def test_includes(tmp_path, content, tree):
    assert included(tmp_path, content) == tree


def test_files_of_which_only_a_part_is_taken_are_told_apart(tmp_path):
    content = '<xi:include href="parts/two.xml"/><xi:include href="many.xml" xpointer="x"/>'
    path = write(tmp_path, {"a.xml": f'<a xmlns:xi="{XI}">{content}</a>', **FILES})
    assert Read(path, xinclude=True).findings.excerpted == {str(tmp_path / "many.xml")}


def test_includes_are_followed_only_on_request(tmp_path):
    assert (
        included(tmp_path, '<xi:include href="code.txt"/>', xinclude=False) == "(xi:include[href=code.txt])"
    )


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ('href="gone.xml"', "gone.xml finds nothing"),
        ('href="many.xml" xpointer="z"', "z in many.xml finds nothing"),
        ('href="many.xml" xpointer="xpointer(p[)"', "cannot be followed"),
        ('href="many.xml" xpointer="xpointer(//*[//*[//*]])"', "search the whole file"),
        ('href="a.xml"', "includes itself"),
        ('xpointer="element(/1)"', "nested more than"),
        ('href="../outside.xml" parse="text"', "--allow"),
        ('href="code.txt"', r"code\.txt:1:\d+: not well-formed"),
    ],
)
def test_an_include_that_fails_refuses_the_document(tmp_path, attributes, message):
    with pytest.raises(ReadError, match=message):
        included(tmp_path, f"<xi:include {attributes}/>")
