import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sgmlstore import Store
from sgmlstore.dql.syntax.completion import complete
from sgmlstore.dql.syntax.lexemes import lexemes, statements

BOOK = """<book xmlns:dc="urn:dc"><dc:creator/><INTU.BID/>
  <chapter id="a" lang="en"><title/><para><em/></para><para/><table><desc/></table><章/></chapter>
  <index><entry key="k"><see/></entry><order/></index>
</book>"""
IN_CHAPTER = ["para", "title", "table", "章", "@id", "@lang"]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with Store(tmp_path_factory.mktemp("completion") / "store.db") as store:
        store.load(BOOK.encode(), name="book.xml")
        yield store


def offered(store, marked):
    return complete(marked.replace("¦", ""), marked.index("¦"), store.structure())


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("¦", ["SELECT", "EXPLAIN"]),
        ("SELECT a FROM b; se¦", ["select"]),
        ("SELECT chapter/¦", IN_CHAPTER),
        ("SELECT CHAPTER.¦ FROM book", IN_CHAPTER),
        ("SELECT chapter/t¦ FROM book", ["title", "table"]),
        ("SELECT chapter/t¦itle FROM book", ["title", "table"]),
        ("SELECT chapter//e¦ FROM book", ["em"]),
        ("SELECT chapter/@¦ FROM book", ["@id", "@lang"]),
        ("SELECT chapter/*/¦ FROM book", ["em", "desc"]),
        ("SELECT @l¦ FROM chapter", ["@lang"]),
        ("SELECT ¦ FROM entry", ["entry", "see", "@key"]),
        ("SELECT e¦ FROM chapter", ["em"]),
        ("SELECT //en¦ FROM chapter", ["entry"]),
        ("SELECT /¦ FROM chapter", ["book"]),
        ("SELECT title FROM ch¦", ["chapter"]),
        ("SELECT c.¦ FROM chapter AS c", IN_CHAPTER),
        ("SELECT entry[¦] FROM book", ["entry", "see", "@key"]),
        ("SELECT chapter[para[em] AND @id = ']']/¦ FROM book", IN_CHAPTER),
        ("SELECT NEXT(title, table)/¦ FROM chapter", ["desc"]),
        ("SELECT COUNT(pa¦) FROM chapter", ["para", "path("]),
        ("SELECT title / e¦ FROM chapter", ["em"]),
        ("SELECT title FROM chapter WHERE title IN (SELECT @¦ FROM entry)", ["@key"]),
        ("SELECT title FROM chapter WHERE title IN (SELECT see FROM entry) AND @i¦", ["@id"]),
        ("SELECT title FROM chapter wh¦", ["where", "when"]),
        ("SELECT title FROM chapter OR¦", ["OR", "ORDER BY"]),
        ("SELECT desc FROM table ORDER BY de¦", ["desc"]),
        ("SELECT book/cr¦", ["dc:creator"]),
        ("SELECT book/int¦", ['"INTU.BID"']),
        ('SELECT book/"cha¦', ['"chapter"']),
        ("SELECT /* a comment */ chapter/¦", IN_CHAPTER),
        ("SELECT title FROM chapter WHERE para = 'chapter/¦", []),
        ("SELECT title -- chapter/¦", []),
        ("SELECT title AS t¦", []),
        ("SELECT nothing/¦", []),
    ],
)
def test_what_is_offered(store, marked, expected):
    assert [completion.text for completion in offered(store, marked)] == expected


def test_a_completion_says_what_it_replaces_and_how_many_there_are(store):
    (found,) = offered(store, "SELECT chapter/pa¦ FROM book")
    assert (found.start, found.kind, found.count) == (len("SELECT chapter/"), "element", 2)


def test_every_name_offered_makes_a_query_that_finds_it(store):
    found = offered(store, "SELECT book//¦ FROM book")
    elements = [completion for completion in found if completion.kind == "element"]
    assert len(elements) == 13
    for element in elements:
        assert store.query(f"SELECT COUNT(book//{element.text}) FROM book").all() == [(element.count,)]


PIECES = [*"/.[]()@\"';*, ", "//", "/*", "--", "SELECT ", " FROM ", "chapter", " AS ", "NOT ", "1", ":p"]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_can_be_completed_anywhere(store, text):
    structure = store.structure()
    for cursor in range(len(text) + 1):
        assert all(0 <= completion.start <= cursor for completion in complete(text, cursor, structure))


def test_a_keyword_is_a_name_where_only_a_name_can_stand():
    kinds = [lexeme.kind for lexeme in lexemes("SELECT desc FROM order ORDER BY desc DESC")]
    assert kinds == ["keyword", "name", "keyword", "name", "keyword", "keyword", "name", "keyword"]


@pytest.mark.parametrize(
    ("text", "ended", "rest"),
    [
        ("a; b;\n-- done", ["a", "b"], ""),
        ("a ';' \";\" /* ; */ -- ;\nb", [], "a ';' \";\" /* ; */ -- ;\nb"),
        ("a ESCAPE '\\'; b/*; c", ["a ESCAPE '\\'", "b/*"], "c"),
        (";; /* open ;", [], "/* open ;"),
    ],
)
def test_statements_end_at_semicolons(text, ended, rest):
    assert statements(text) == (ended, rest)
