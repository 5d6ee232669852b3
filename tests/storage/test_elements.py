import pytest
from lxml import etree
from sqlalchemy import func, select

from sgmlstore.errors import Error, NotFound, StoreError
from sgmlstore.storage.documents.lookup import find_document, find_documents, list_documents
from sgmlstore.storage.elements.element import Element
from sgmlstore.storage.elements.markup import MarkupReader
from sgmlstore.storage.elements.tree import read_tree, read_trees

LONG = "a word or two " * 200
BOOK = f"""<?xml version="1.0"?>
<!-- before -->
<book id="b" note="a  &lt;b&gt;"><title>On <em>print</em>ing</title>
  <chapter><title>One</title><para>{LONG}</para></chapter>
  <chapter><title>Two</title><br/></chapter>
</book>
<!-- after -->"""


def root_of(store, name):
    with store.database.read() as session:
        return store.element(find_document(session, name).root)


def walk(node):
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.children)


def test_an_element_knows_itself_and_its_family(store):
    store.load(b"<first/>", name="first.xml")
    store.load(BOOK.encode(), name="book.xml")
    book = root_of(store, "book.xml")
    title, one, two = book.children
    assert (book.name, book.document, book.parent) == ("book", "book.xml", None)
    assert book.attributes == {"id": "b", "note": "a  <b>"}
    assert (str(title), f"{title:>12}") == ("On printing", " On printing")
    assert title.markup == "<title>On <em>print</em>ing</title>"
    assert one.text == f"One {LONG.strip()}"
    assert [element.path for element in (book, title, *two.children)] == [
        "/book",
        "/book/title",
        "/book/chapter[2]/title",
        "/book/chapter[2]/br",
    ]
    assert (two.children[1].markup, two.children[1].text, two.children[1].children) == ("<br/>", "", [])
    assert {title.parent, two.parent} == {book}
    assert repr(title) == f"<Element {title.id} 'On printing'>"


def test_only_an_elements_id_gives_an_element(store):
    store.load(b"<a>text</a>", name="a.xml")
    root = root_of(store, "a.xml").id
    for wrong in (root + 1, root + 2, root + 3, 0, -1, 2**70, "1", None, True):
        with pytest.raises(NotFound):
            store.element(wrong)


def test_an_element_of_a_replaced_document_is_not_found(store):
    store.load(b"<a><b>old</b></a>", name="a.xml")
    old = root_of(store, "a.xml")
    store.load(b"<a><b>new</b></a>", name="a.xml")
    for fact in ("text", "markup", "name", "attributes", "path", "document", "parent", "children"):
        with pytest.raises(NotFound, match="deleted or replaced"):
            getattr(Element(store.database, old.id), fact)
    with pytest.raises(NotFound):
        old.markup  # noqa: B018


def test_a_fragment_declares_the_namespaces_that_it_needs(store):
    source = (
        '<r xmlns="urn:d" xmlns:a="urn:a&amp;" xmlns:b="urn:b" xmlns:unused="urn:u">'
        '<a:x b:y="1"><z/></a:x><own xmlns="urn:o"><in/></own><none xmlns=""><in>b</in></none>'
        f'<a:again xmlns:a="urn:other">{"<a:far>filler</a:far>" * 1500}</a:again><a:last/></r>'
    )
    store.load(source.encode(), name="n.xml")
    with store.database.read() as session:
        nodes = list(walk(read_tree(session, find_document(session, "n.xml").root)))
        reader = MarkupReader(session)
        markups = [reader.markup(node.id, node.last_id, 1) for node in nodes]

    def names(element):
        return [(each.tag, dict(each.attrib)) for each in element.iter()]

    expected = [names(element) for element in etree.fromstring(source).iter()]
    assert [names(etree.fromstring(markup)) for markup in markups] == expected
    assert markups[1] == '<a:x xmlns="urn:d" xmlns:a="urn:a&amp;" xmlns:b="urn:b" b:y="1"><z/></a:x>'


def test_markup_in_any_order_over_many_pages_and_documents(store, tmp_path):
    items = [[f"<item>{number}-{n} {'x' * 900}</item>" for n in range(number)] for number in range(1, 40)]
    for number, own in enumerate(items):
        (tmp_path / f"{number:02}.xml").write_text(f"<list>{''.join(own)}</list>")
    store.load(tmp_path)
    store.delete(tmp_path / "20.xml")
    del items[20]
    with store.database.read() as session:
        trees = list(read_trees(session, list_documents(session)))
        places = [(node.id, node.last_id, document.id) for document, tree in trees for node in walk(tree)]
        expected = [markup for own in items for markup in (f"<list>{''.join(own)}</list>", *own)]
        for step in (1, -1, 7, 97):
            reader = MarkupReader(session)
            assert [reader.markup(*place) for place in places[::step]] == expected[::step]


def test_a_tree_agrees_with_its_elements(store):
    store.load(BOOK.encode(), name="book.xml")
    store.load(b"<p>one<br>two <b>three</b><script>x</script></p>", name="page.html")
    with store.database.read() as session:
        (_, book), (_, page) = read_trees(session, list_documents(session))
        chapter = read_tree(session, book.children[1].id)
    for node in walk(book):
        element = store.element(node.id)
        assert (node.name, node.attributes, node.text) == (element.name, element.attributes, element.text)
        assert all(child.parent is node for child in node.children)
    assert (book.parent, chapter.parent, chapter.text) == (None, None, book.children[1].text)
    [paragraph] = page.children[1].children
    assert [getattr(part, "name", part) for part in paragraph.content] == ["one", "br", " two", "b", "script"]
    assert store.element(paragraph.children[-1].id).text == "x"


def test_depth_needs_no_recursion(store):
    source = "<d>" * 1000 + "bottom" + "</d>" * 1000
    store.load(source.encode(), name="deep.xml")
    with store.database.read() as session:
        *_, bottom = walk(read_tree(session, find_document(session, "deep.xml").root))
    assert (bottom.text, store.element(bottom.id).path) == ("bottom", "/d" * 1000)
    assert store.export("deep.xml") == source


def test_documents_are_found_by_name_or_any_path(store, tmp_path, monkeypatch):
    (tmp_path / "grants.xml").write_text("<g>1</g><g>2</g>")
    (tmp_path / "link.xml").symlink_to("grants.xml")
    monkeypatch.chdir(tmp_path)
    store.load("grants.xml")
    store.load(b"<n/>", name="note")
    whole = str(tmp_path.resolve() / "grants.xml")
    with store.database.read() as session:
        for path in (whole, "grants.xml", "./link.xml"):
            assert [found.name for found in find_documents(session, path)] == [f"{whole}#1", f"{whole}#2"]
        assert find_document(session, "grants.xml#2").name == f"{whole}#2"
        assert find_document(session, "note").root_name == "n"
        with pytest.raises(Error, match="holds 2 documents"):
            find_document(session, "grants.xml")
        with pytest.raises(NotFound, match=r"did you mean .*grants\.xml"):
            find_documents(session, "elsewhere/grant.xml")
        for odd in ("", "a\0b", "\udcff"):
            with pytest.raises(NotFound):
                find_documents(session, odd)


def test_a_damaged_page_is_an_error_of_ours(store):
    store.load(b"<a/>", name="a.xml")
    with store.database.write() as session:
        session.connection.execute(store.database.tables.page.update().values(content=b"noise"))
    with pytest.raises(StoreError, match="damaged"):
        store.export("a.xml")


def test_markup_from_a_missing_page_is_an_error(store):
    store.load(f"<r>{'<z>some text</z>' * 3000}</r>".encode(), name="r.xml")
    page = store.database.tables.page
    with store.database.write() as session:
        last = session.connection.scalar(select(func.max(page.c.id)))
        session.connection.execute(page.delete().where(page.c.id == last))
    with pytest.raises(NotFound):
        store.query("SELECT MARKUP(z) FROM r").all()
