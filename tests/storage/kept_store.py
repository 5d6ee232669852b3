"""Keeps a store that the installed release wrote, so that later releases can be tested on it.

    python -m tests.storage.kept_store POSTGRESQL_URL

It needs an empty database, and uses only the public interface. It writes releases/VERSION.db.gz for SQLite,
and releases/VERSION.json.gz with PostgreSQL's tables and with what the store told of itself.
"""

import gzip
import json
import os
import sys
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg

from sgmlstore import Store

RELEASES = Path(__file__).parent / "releases"
SOURCES = {
    "article.xml": """<?xml version="1.0"?><!-- first --><article xmlns:m="urn:m" note="a&gt;b&#10;c"><front>
        <aff><label>1</label><institution>Department of Botany</institution></aff></front>
        <abstract><p>First ends.</p><p>Second <italic>start</italic>s.</p></abstract><m:e/>
        <p>الكِتَابَ donʼt \U00031350 印刷</p><p>{}</p><n>{}</n></article>""".format(
        "long text " * 3_000, "7" * 90
    ),
    "grants.xml": "<grant>one</grant><grant>two</grant>",
    "page.html": "<title>Tea</title><ul><li><b>Sencha</b> <i>4</i><li><b>Assam</b> <i>5</i></ul>"
    "<pre>\n\na<br></pre><script>x < y &amp; z</script><template><p>hidden</template><plaintext>a<b>",
    "page.xhtml": '<html xmlns="http://www.w3.org/1999/xhtml"><body><p>one<br/>two</p></body></html>',
    "memo.sgml": "<!DOCTYPE memo [<!ELEMENT memo - - (p+)><!ELEMENT p - O (#PCDATA|xref)*>"
    "<!ELEMENT xref - O EMPTY><!ATTLIST p id ID #IMPLIED><!ATTLIST xref linkend IDREF #REQUIRED>]>"
    "<memo><p id=First>one<p>see <xref linkend=FIRST></memo>",
    "news.sgml": "header line\n<DOC><DOCNO>1<TEXT>rain</TEXT></DOC>\n<DOC><DOCNO>2<TEXT>sun</TEXT></DOC>",
}


def fill(store):
    store.load(b"<gone>leaves a gap in the ids</gone>", name="gone.xml")
    for name, source in SOURCES.items():
        store.load(source.encode(), name=name)
    store.delete("gone.xml")
    store.learn("page.html", [{"name": "Sencha", "price": "4"}], name="teas")
    settings = store.search_settings
    settings.language = "german"
    settings.set_weights(related=0.25)
    settings.set_rule("*.html", title="title")
    settings.import_synonyms(["tea, chai", "كِتَاب => book"])
    store.snippet("page.html", "assam", save=True)
    return store


def description(store):
    """What an upgrade must not change, as JSON has it."""
    settings = store.search_settings
    names = [document.name for document in store.documents()]
    elements = {
        name: store.query(f"SELECT ID(x), PATH(x) FROM {name} x").all() for name in ("p", "li", "docno")
    }
    found = {
        "documents": [[each.id, each.name, each.syntax, each.root] for each in store.documents()],
        "exports": [store.export(name) for name in names],
        "elements": {name: [list(row) for row in rows] for name, rows in elements.items()},
        "records": [dict(record) for record in store.extract("teas", "page.html")],
        "settings": [settings.language, settings.weights.related, [rule.pattern for rule in settings.rules]],
        "synonyms": [pair for pair in settings.synonyms if pair[0].isascii()],
        "snippets": [[each.document, each.query, each.snippet.text] for each in settings.saved_snippets()],
    }
    return json.loads(json.dumps(found))


def _tables(url):
    """For each table, its columns and its rows as COPY writes them."""
    tables = {}
    with psycopg.connect(url) as connection:
        listing = "SELECT tablename FROM pg_tables WHERE tablename LIKE 'sgmlstore%' ORDER BY 1"
        for (table,) in connection.execute(listing).fetchall():
            with connection.cursor().copy(f"COPY {table} TO STDOUT (FORMAT csv, HEADER)") as rows:
                tables[table] = b"".join(rows).decode()
    return tables


if __name__ == "__main__":
    os.environ.update(SGML_CATALOG_FILES="", XML_CATALOG_FILES="")  # or the store would name the system's
    with TemporaryDirectory() as folder:
        fill(Store(Path(folder, "store.db"))).close()
        on_sqlite = Path(folder, "store.db").read_bytes()
    with Store(sys.argv[1]) as store:
        kept = {"description": description(fill(store)), "postgresql": _tables(sys.argv[1])}
    for suffix, content in (("db", on_sqlite), ("json", json.dumps(kept).encode())):
        (RELEASES / f"{version('sgmlstore')}.{suffix}.gz").write_bytes(gzip.compress(content, mtime=0))
