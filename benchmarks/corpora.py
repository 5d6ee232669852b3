"""The four corpora, made ready for sgmlstore and for BaseX."""

import gzip
import os
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from html import escape, unescape
from pathlib import Path

from lxml import etree

from benchmarks.questions import kanji, manual, pages, prose


@dataclass(frozen=True)
class Growth:
    """For measuring against size: a tenth of a corpus, and one more document that few queries match."""

    tenth: Callable[[], list[Path]]
    document: str
    queries: tuple[str, ...]


@dataclass(frozen=True)
class Corpus:
    name: str
    sources: list[Path]  # what sgmlstore loads
    xml: Callable[[], Path]  # gives what BaseX loads: a file or a folder
    questions: list
    catalog: tuple[Path, ...] = ()
    growth: Growth | None = None
    xml_suffix: str = ".xml"


def help_pages(folder, work):
    files = sorted(folder.rglob("*.page"))
    growth = Growth(
        lambda: files[::10],
        '<page xmlns="http://projectmallard.org/1.0/" id="zymurgy"><title>Zymurgy</title>'
        "<p>Press <key>Quokka</key> to open the zymurgy panel.</p></page>",
        (
            "SELECT page/title FROM page WHERE p CONTAINS 'zymurgy'",
            "SELECT page/title FROM page WHERE p LIKE '%ymurg%'",
            "SELECT page/title FROM page WHERE key = 'Quokka'",
            "SELECT p FROM page WHERE @id = 'zymurgy'",
        ),
    )
    return Corpus("pages", files, lambda: folder, pages.QUESTIONS, growth=growth, xml_suffix=".page")


def kanjidic(folder, work):
    whole, part = work / "kanjidic2.xml", work / "kanjidic2-tenth.xml"
    if not whole.exists():
        whole.write_bytes(gzip.decompress((folder / "kanjidic2.xml.gz").read_bytes()))

    def tenth():
        root = etree.parse(whole).getroot()
        root[:] = root.findall("character")[::10]
        part.write_bytes(etree.tostring(root, encoding="utf-8"))
        return [part]

    growth = Growth(
        tenth,
        "<kanjidic2><character><literal>〆</literal><misc><freq>9001</freq></misc><reading_meaning><rmgroup>"
        "<meaning>zymurgy</meaning></rmgroup></reading_meaning></character></kanjidic2>",
        tuple(
            f"SELECT literal FROM character WHERE {test}"
            for test in (
                "meaning CONTAINS 'zymurgy'",
                "meaning LIKE '%ymurg%'",
                "meaning = 'zymurgy'",
                "freq > 9000",
            )
        ),
    )
    return Corpus("kanji", [whole], lambda: whole, kanji.QUESTIONS, growth=growth)


def postgresql_manual(folder, work):
    source, catalog = folder / "postgres/postgres.sgml", folder / "_dtd/catalog"
    return Corpus(
        "manual",
        [source],
        lambda: _as_xml(source, catalog, work / "manual.xml"),
        manual.QUESTIONS,
        (catalog,),
    )


def plays(folder, work):
    return Corpus("prose", sorted(folder.rglob("*.xml")), lambda: folder, prose.QUESTIONS)


def _as_xml(source, catalog, xml):
    """BaseX reads no SGML, so OpenSP converts it."""
    options = ["-E0", "-butf-8", "-xlower", "-xno-nl-in-tag"]
    command = ["osx", *options, "-c", catalog, "-D", source.parent, source]
    settings = {"SGML_CATALOG_FILES": "", "SP_CHARSET_FIXED": "1", "SP_ENCODING": "iso-8859-1"}
    converted = subprocess.run(command, env=os.environ | settings, capture_output=True, check=True).stdout
    xml.write_text(re.sub(r"\[(?=[\w ]{6}\])(\w+) *\]", _character, converted.decode()), encoding="utf-8")
    return xml


def _character(found):
    """osx leaves an ISO entity as its name in brackets, padded to six characters."""
    character = unescape(f"&{found[1]};")
    return escape(character) if len(character) == 1 else found[0]


CORPORA = {"pages": help_pages, "kanji": kanjidic, "manual": postgresql_manual, "prose": plays}
