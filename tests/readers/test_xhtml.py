PAGE = (
    '<html xmlns="http://www.w3.org/1999/xhtml"><body>'
    "<p>one<br/>two<script>if (a &lt; b) hidden()</script></p><pre>\nx</pre></body></html>"
)


def test_xhtml_has_the_text_of_html_and_the_export_of_xml(store):
    store.load(PAGE.encode(), name="page.xhtml")
    assert store.query("SELECT p, script FROM body", elements="text").all() == [
        ("one two", "if (a < b) hidden()")
    ]
    assert store.export("page.xhtml") == PAGE
    assert store.check() == []


def test_it_can_be_read_as_plain_xml(sqlite_store):
    sqlite_store.load(PAGE.encode(), name="page.xhtml", syntax="xml")
    assert [document.syntax for document in sqlite_store.documents()] == ["xml"]
