"""Each input is read in a process of its own, under a cap on memory and on CPU time."""

import re
import resource
import subprocess
import sys
from itertools import chain, islice, repeat

import pytest

from sgmlstore.errors import ReadError
from sgmlstore.readers import limits
from sgmlstore.readers.options import Findings, ReadOptions
from sgmlstore.readers.sgml.document import read_sgml
from sgmlstore.sources.source import Source

MEMORY, SECONDS = 250_000_000, 20


def doctype(subset=""):
    return f"<!DOCTYPE a [<!ELEMENT a O O (#PCDATA | a | b)*><!ELEMENT b - - (#PCDATA | b)*>{subset}]>"


def laughs(declaration, reference):
    """Ten levels of entities, each ten of the one below."""
    levels = (declaration.format(level + 1, reference.format(level) * 10) for level in range(10))
    return declaration.format(0, "") + "".join(levels)


def endless(start, piece):
    return chain([start], repeat(piece * (100_000 // len(piece))))


def megabytes(number, start, piece, end=""):
    return chain(islice(endless(start, piece), 1 + number * 10), [end])


GENERAL = laughs('<!ENTITY e{} "{}">', "&e{};")
REFUSED = {
    "nested entities": (lambda: [doctype(GENERAL) + "&e10;"], "entities expand"),
    "nested entities in an attribute": (lambda: [doctype(GENERAL) + '<b c="&e10;">'], "entities expand"),
    "nested parameter entities": (
        lambda: [doctype(laughs('<!ENTITY % e{} "{}">', "&#37;e{};") + "<!ELEMENT c %e10; ANY>")],
        "entities expand",
    ),
    "one large entity many times": (
        lambda: [doctype(f'<!ENTITY e CDATA "{"x" * 100_000}">') + "&e;" * 50_000],
        "entities expand",
    ),
    "one large default many times": (
        lambda: [doctype(f'<!ATTLIST b c CDATA "{"x" * 100_000}">') + "<b></b>" * 50_000],
        "entities expand",
    ),
    "an entity in itself": (lambda: [doctype('<!ENTITY e "&e;">') + "&e;"], "refers to itself"),
    "a chain of entities": (
        lambda: [doctype("".join(f'<!ENTITY e{n} "&e{n + 1};">' for n in range(99))) + "&e0;"],
        "nested more than 64",
    ),
    "depth": (lambda: [doctype() + "<b>" * limits.MAX_DEPTH], "nested more than 2,000"),
    "a name": (lambda: [doctype() + f"<{'b' * 1001}>"], "a name is longer"),
    "a comment": (lambda: endless(doctype() + "<!--", "x"), "longer than 10,000,000"),
    "a literal": (lambda: endless(doctype() + '<b c="', "x"), "longer than 10,000,000"),
    "attributes": (lambda: endless(doctype() + "<b", " c"), "more than 1,000 attributes"),
    "a wide model": (lambda: [doctype(f"<!ELEMENT c - - ({'b,' * 2000}b)>")], "more than 2,000 names"),
    "a deep model": (lambda: [doctype(f"<!ELEMENT c - - {'(' * 5000}b>")], "nested more than 100"),
    "inclusions": (
        lambda: [doctype(f"<!ELEMENT c - - ANY +({'|'.join(f'c{n}' for n in range(1001))})>") + "<c>"],
        "more than 1,000 inclusions",
    ),
    "stray tags deep down": (lambda: endless(doctype() + "<b>" * 1900, "</c>"), "too many misplaced tags"),
}
READ = {
    "depth": (lambda: [doctype() + "<b>" * (limits.MAX_DEPTH - 1)], limits.MAX_DEPTH),
    "more text than memory": (lambda: megabytes(300, doctype(), f"<b>{'x' * 4993}</b>"), 60_001),
    "one run of text": (lambda: megabytes(300, doctype(), "x"), 1),
    "one CDATA section": (lambda: megabytes(300, doctype() + "<![CDATA[", "x", "]]>"), 1),
    "delimiters that are data": (lambda: megabytes(5, doctype(), "< & ]]"), 1),
    "all names different": (
        lambda: chain([doctype()], (f"<c{n} d={n}></c{n}>" for n in range(30_000))),
        30_001,
    ),
}


def count_elements(chunks):
    found = read_sgml(chunks, Source("doc"), "utf-8", ReadOptions(), Findings())
    return sum(len(re.findall(b"<[^/!]", chunk.markup)) for chunk in found)


def outcome(table, name):
    run = subprocess.run([sys.executable, __file__, table, name], capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
    return run.stdout.strip()


@pytest.mark.parametrize("name", REFUSED)
def test_input_past_a_limit_is_refused(name):
    assert REFUSED[name][1] in outcome("REFUSED", name)


@pytest.mark.parametrize("name", READ)
def test_input_within_the_limits_is_read(name):
    assert outcome("READ", name) == str(READ[name][1])


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
    try:
        print(count_elements(globals()[sys.argv[1]][sys.argv[2]][0]()))
    except ReadError as error:
        print(error)
