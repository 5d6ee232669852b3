"""A small store with something of every kind in it. Running this module keeps it for later releases."""

import gzip
import os
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from sgmlstore import Store

RELEASES = Path(__file__).parent / "releases"
SOURCES = {
    "book.xml": """<book lang="en" note="{}"><title>On <em>print</em>ing</title><price>12.5</price>
        <p>Zebra</p><p>apple</p><p>Äpfel</p><p>...</p><p>_under</p><p>印刷の本</p>
        <p>a phrase <b>across</b> tags</p></book>""".format("long " * 30),
    "grants.xml": "<grant>one</grant><grant>two</grant>",
    "page.html": "<title>Tea</title><ul><li><b>Sencha</b> <i>4</i>"
    "<li><b>Assam</b> <i>5</i></ul><script>x</script>",
    "memo.sgml": "<!DOCTYPE memo [<!ELEMENT memo - - (p+)><!ELEMENT p - O (#PCDATA)>]>"
    "<memo><p>one<p>two</memo>",
}


def fill(store):
    store.load(b"<gone>leaves a gap in the ids</gone>", name="gone.xml")
    for name, source in SOURCES.items():
        store.load(source.encode(), name=name)
    store.delete("gone.xml")
    store.learn("page.html", [{"name": "Sencha", "price": "4"}], name="teas")
    store.search_settings.language = "german"
    return store


if __name__ == "__main__":
    os.environ.update(SGML_CATALOG_FILES="", XML_CATALOG_FILES="")  # or the store would name the system's
    with TemporaryDirectory() as folder:
        fill(Store(Path(folder, "store.db"))).close()
        content = gzip.compress(Path(folder, "store.db").read_bytes(), mtime=0)
    (RELEASES / f"{version('sgmlstore')}.db.gz").write_bytes(content)
