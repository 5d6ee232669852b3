"""A small store with something of every kind in it."""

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
