"""Seeded random documents come back whole from a store, and random bytes never crash a reader."""

import random
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import canonicalize

import pytest
from lxml import etree

from sgmlstore.errors import ReadError
from sgmlstore.readers.markup import Verbatim
from tests.readers.reading import Read, write

WORDS = ["pump", "é", "印刷", "😀", " ", "\n", "\n\n", "\t", "\r\n", "\xa0", ">", "'"]
WORDS += ["&amp;", "&lt;", "&#13;", "&#9;", "]]&gt;"]
ASIDES = ["<!-- a - b -->", "<!---->", "<?target some  data ?>", "<?target?>"]
SUBSET = (
    '<!DOCTYPE a [<!ENTITY e "x &#38;#60; y"><!ENTITY m "<b>&e;</b>"><!ATTLIST c d CDATA "v"><!-- c -->]>'
)


def words(rng, more=()):
    return "".join(rng.choices([*WORDS, *more], k=rng.randrange(4)))


def xml_element(rng, depth):
    name = rng.choice(["a", "b", "c", "p:a", "章", "A"])
    keys = rng.sample(["d", "p:d", "xml:lang", "id"], rng.randrange(3))
    attributes = "".join(f' {key}="{words(rng, ["&e;", "&quot;", "&#10;"])}"' for key in keys)
    attributes += rng.choice(["", "", ' xmlns="urn:d"', ' xmlns=""', ' xmlns:q="urn:q"'])
    attributes += ' xmlns:p="urn:p"' if depth == 0 else ""
    content = "".join(
        xml_element(rng, depth + 1) if rng.random() < 0.4 else words(rng, [*ASIDES, "&m;", "<![CDATA[<&]]>"])
        for _ in range(rng.randrange(6 - depth))
    )
    return f"<{name}{attributes}>{content}</{name}>" if content else f"<{name}{attributes}/>"


def xml_document(rng):
    encoding = rng.choice(["utf-8", "utf-16", "iso-8859-1"])
    prolog = f'<?xml version="1.0" encoding="{encoding}"?>\n{rng.choice(ASIDES)}{SUBSET}\n'
    text = prolog + xml_element(rng, 0) + "\n" + rng.choice(ASIDES)
    return (text.replace("章", "é") if encoding == "iso-8859-1" else text).encode(
        encoding, "xmlcharrefreplace"
    )


def html_content(rng, depth=0):
    """Tags are left out freely, but nothing is misnested in a way that HTML cannot express."""
    inline = ["<br>", '<img alt="a&quot;\n" hidden>', "<b>x</b>", "<!-- c -->", "&nbsp;", "&odd;", "a < b"]
    inline += [
        "<script>a<b&&c</script>",
        "<textarea>\n\n<i></textarea>",
        "<svg><style>&lt;</style><link/></svg>",
    ]
    frames = ["<div>{}</div>", "<ul><li>{}<li></ul>", "<table><td>{}</table>"]
    frames += ["<template>{}</template>", "<o:x @a=1>{}</o:x>"]
    parts = []
    for _ in range(rng.randrange(5 - depth)):
        parts.append(words(rng, inline))
        parts.append(rng.choice(["", f"<P>{words(rng, inline)}</p>", f"<pre>\n{words(rng)}</pre>"]))
        parts.append(rng.choice(frames).format(html_content(rng, depth + 1)))
    return "".join(parts)


def html_document(rng):
    doctype = rng.choice(["", "<!DOCTYPE html>", '<!doctype html public "-//W3C//DTD HTML 3.2 Final//EN">'])
    return f"{doctype}<title>{words(rng)}</title><p><table></table>{html_content(rng)}".encode()


def sgml_document(rng):
    tags = [
        "<A>",
        "</A>",
        "<b>",
        "</B>",
        "<c d=1 e='\"&#10;'>",
        "</c>",
        "<f/>",
        "<g>",
        "<h>",
        "<R&D>",
        "<y and z>",
    ]
    extras = [
        *tags,
        *tags,
        "<!-- -- -->",
        "<?pi>",
        "&",
        "<",
        "&odd;",
        "&#3;",
        "&#146;",
        "\x92",
        "<![CDATA[<A>]]>",
    ]
    records = (
        f"<DOC>{''.join(words(rng, extras) for _ in range(12))}</DOC>\n" for _ in range(rng.randint(1, 3))
    )
    return (rng.choice(["", "HEADER: a -- b\n\n"]) + "".join(records)).encode()


def stored(store, tmp_path, make, suffix):
    rng = random.Random(suffix)
    files = {f"{number}.{suffix}": make(rng) for number in range(150)}
    write(tmp_path, files)
    store.load(tmp_path)
    return [tmp_path / name for name in files]


def test_exported_xml_equals_its_source_under_c14n(store, tmp_path):
    parser = etree.XMLParser(attribute_defaults=True)
    for path in stored(store, tmp_path, xml_document, "xml"):
        exported = store.export(path)
        assert SUBSET in exported
        assert canonicalize(exported, with_comments=True) == canonicalize(from_file=path, with_comments=True)
        etree.fromstring(store.export(path, xml=True).encode(), parser)


@pytest.mark.parametrize(("make", "suffix"), [(html_document, "html"), (sgml_document, "txt")])
def test_an_export_parses_to_the_same_tree_and_can_be_xml(sqlite_store, tmp_path, make, suffix):
    for path in stored(sqlite_store, tmp_path, make, suffix):
        source = Read(path)
        assert Read(sqlite_store.export(path), path.name).content == source.content, path.read_text()
        as_xml = etree.fromstring(sqlite_store.export(path, xml=True).encode())
        elements = sum(isinstance(event, tuple) for event in source.events)
        assert len(list(as_xml.iter("*"))) == elements + (len(source.documents) > 1)


def check_shape(events):
    depth = tops = 0
    for event in events:
        if isinstance(event, tuple):
            assert event[0] and len(event[1]) == 2 * len(set(event[1][::2]))
            tops += depth == 0
            depth += 1
            strings = [event[0], *event[1]]
        elif isinstance(event, Verbatim):
            strings = [event.markup]
        else:
            assert depth and event != ""
            depth -= not event
            strings = [event or ""]
        assert b"\0" not in "".join(strings).encode()
    assert (depth, tops) == (0, 1)


def mutated(rng, content):
    pieces = [
        b"<",
        b">",
        b"</",
        b"/>",
        b"&",
        b";",
        b"&#",
        b'"',
        b"'",
        b"<!--",
        b"-->",
        b"<![",
        b"]]>",
        b"<?",
        b"%",
    ]
    pieces += [
        b"\0",
        b"\xff",
        b"\xef\xbb\xbf",
        b"\r",
        b"<a>",
        b"</a>",
        b"</>",
        b"<!DOCTYPE a>",
        b"<?xml ",
        b"=",
    ]
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(content) + 1)
        stop = start + rng.choice([0, 0, 1, 5, 40, len(content)])
        new = rng.choice([rng.choice(pieces), rng.randbytes(rng.randrange(4)), content[start // 2 : start]])
        content = content[:start] + new + content[stop:]
    return content


@pytest.mark.parametrize("syntax", [None, "xml", "sgml", "html"])
def test_any_bytes_give_documents_or_an_error(syntax, rounds=1_500):
    rng = random.Random(str(syntax))
    awkward = [path.read_bytes() for path in sorted((Path(__file__).parent / "awkward").iterdir())]
    makers = [xml_document, html_document, sgml_document, lambda rng: rng.choice(awkward)]
    documents = 0
    for _ in range(rounds):
        with suppress(ReadError):
            for events in Read(mutated(rng, rng.choice(makers)(rng)), syntax=syntax).documents:
                check_shape(events)
                documents += 1
    assert documents > rounds // 200
