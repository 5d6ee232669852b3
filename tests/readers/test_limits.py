"""Input past a limit is refused, in a process whose memory and processor time are capped."""

import resource
import subprocess
import sys

import pytest

from sgmlstore.errors import LoadError
from sgmlstore.readers.limits import MAX_DEPTH, MAX_NAME_LENGTH, MAX_TOKEN_LENGTH
from tests.readers.reading import Read, write

PROGRAM = """
import sys
from sgmlstore.errors import ReadError
from sgmlstore.readers.options import Findings, ReadOptions
from sgmlstore.readers.read import read_markup
from sgmlstore.sources.source import Source

try:
    for _ in read_markup(Source.of_file(sys.argv[1]), ReadOptions(xinclude=True), Findings()):
        pass
except ReadError as error:
    print(error)
"""
LONG_NAME = "n" * (MAX_NAME_LENGTH + 1)
INCLUDE = '<include xmlns="http://www.w3.org/2001/XInclude" href="{}.xml"/>'


def entities(count, width):
    return (
        "".join(f'<!ENTITY e{n} "{f"&e{n + 1};" * width}">' for n in range(count)) + f'<!ENTITY e{count} "x">'
    )


def xml(subset, body):
    return {"a.xml": f"<!DOCTYPE a [{subset}]><a>{body}</a>"}


CASES = {
    "nested entities": (lambda: xml(entities(10, 10), "&e0;"), "entities expand"),
    "one large entity": (
        lambda: xml(f'<!ENTITY e "{"x" * 10**6}">', f'<b c="{"&e;" * 999}"/>'),
        "entities expand",
    ),
    "a large default": (
        lambda: xml(f'<!ATTLIST b c CDATA "{"x" * 10**6}">', "<b/>" * 9_999),
        "entities expand",
    ),
    "a chain of entities": (lambda: xml(entities(100, 1), "&e0;"), "nested more than"),
    "a chain declared from its end": (
        lambda: xml("<!".join(["", *entities(100, 1).split("<!")[:0:-1]]), "&e0;"),
        "nested more than",
    ),
    "a chain of parameter entities": (
        lambda: xml(
            "".join(f'<!ENTITY % p{n} "&#37;p{n + 1};">' for n in range(99)) + '<!ENTITY % p99 "">%p0;', ""
        ),
        "nested more than",
    ),
    "a longer chain": (
        lambda: xml(entities(50_000, 1) + '<!ATTLIST a b CDATA "&e0;">', ""),
        "refer to other",
    ),
    "one file again and again": (
        lambda: xml('<!ENTITY e SYSTEM "e.ent">', "&e;" * 9_999) | {"e.ent": "x" * 10**6},
        "entities expand",
    ),
    "nested includes": (
        lambda: (
            {f"{n}.xml": f"<a>{INCLUDE.format(n + 1) * 10}{' ' * 9_999}</a>" for n in range(9)}
            | {"9.xml": "<a/>"}
        ),
        "entities expand",
    ),
    "deep XML that may be SGML": (lambda: {"a.txt": "<a>" * 10**6}, "nested more than"),
    "deep SGML": (lambda: {"a.txt": "h\n" + "<a>" * 10**4 + "</a>" * 10**4}, "nested more than"),
    "deep HTML": (lambda: {"a.html": "<div>" * 300_000}, "nested more than"),
    "deep HTML in a table": (lambda: {"a.html": "<table>" + "<div>" * 300_000}, "nested more than"),
    "a name in SGML": (lambda: {"a.txt": f"h\n<a><{LONG_NAME}></a>"}, "name is longer"),
    "a token in XML": (lambda: {"a.xml": '<a b="' + "x" * 5 * MAX_TOKEN_LENGTH}, "is longer"),
    "a whole tag in XML": (lambda: {"a.xml": f'<a b="{"x" * MAX_TOKEN_LENGTH}"/>'}, "is longer"),
    "a whole tag in SGML": (lambda: {"a.txt": f'h\n<a b="{"x" * MAX_TOKEN_LENGTH}"></a>'}, "is longer"),
    "names in SGML": (
        lambda: {"a.txt": "h\n<a>" + "".join(f"<b{n}/>" for n in range(100_000)) + "</a>"},
        "100,000 element names",
    ),
    "a token in SGML": (lambda: {"a.txt": "h\n<a><!--" + "x" * 2 * MAX_TOKEN_LENGTH}, "is longer"),
    "attributes in HTML": (
        lambda: {"a.html": f"<p {' '.join(f'a{n}' for n in range(10**5))}>"},
        "attributes",
    ),
    "copies in HTML": (
        lambda: {"a.html": "<p>" + "".join(f"<b id={n}>" for n in range(1_500)) + "<p>x" * 9_000},
        "formatting elements",
    ),
}


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (800 << 20, 800 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


@pytest.mark.parametrize("case", CASES)
def test_refusal(tmp_path, case):
    files, cause = CASES[case]
    command = [sys.executable, "-c", PROGRAM, write(tmp_path, files())]
    result = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap, check=True)
    assert cause in result.stdout


@pytest.mark.parametrize("syntax", ["xml", "sgml", "html"])
def test_depth_up_to_the_limit_is_read(syntax):
    depth = MAX_DEPTH - 2
    events = Read("<div>" * depth + "x" + "</div>" * depth, syntax=syntax).events
    assert events.count(("div", [])) == depth


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xml", "<a>" * (MAX_DEPTH + 1) + "</a>" * (MAX_DEPTH + 1), "nested more than"),
        ("a.html", "<div>" * MAX_DEPTH, "nested more than"),
        ("a.xml", f'<a {LONG_NAME}=""/>', "name is longer"),
        ("a.html", f"<{LONG_NAME}>", "name is longer"),
    ],
    ids=["deep XML", "deep HTML", "a name in XML", "a name in HTML"],
)
def test_the_loader_checks_what_the_readers_only_copy(sqlite_store, name, content, cause):
    with pytest.raises(LoadError, match=f"{name}: .*{cause}"):
        sqlite_store.load(content.encode(), name=name)
