"""Each kind of damage is noticed."""

import pytest

from tests.loading.tables import run

FIRST_PAGE = "id = (SELECT min(id) FROM sgmlstore_page)"
DAMAGE = {
    "DELETE FROM sgmlstore_tag WHERE value = 'print'": "a.xml: the tag table",
    "UPDATE sgmlstore_tag SET span = span + 1 WHERE up = 0 AND document = 2": "b.html: the tag table",
    "UPDATE sgmlstore_attribute SET number = 8": "a.xml: the attribute table",
    "UPDATE sgmlstore_text SET text = 'Ink' WHERE text = 'ink'": "b.html: the text table",
    "UPDATE sgmlstore_document SET elements = 9 WHERE id = 1": "a.xml: the document table",
    "DELETE FROM sgmlstore_document WHERE id = 1": "rows of a document that is not stored",
    f"DELETE FROM sgmlstore_page WHERE {FIRST_PAGE}": "a.xml: its pages are damaged",
    f"UPDATE sgmlstore_page SET content = substr(content, 1, 20) WHERE {FIRST_PAGE}": "a.xml: its pages",
    "UPDATE sgmlstore_structure SET repeated = 1 WHERE depth = 1": "the structure table disagrees",
    "UPDATE sgmlstore_structure SET lineage = '[]' WHERE id = 2": "at the paths with ids 2",
    "INSERT INTO sgmlstore_name VALUES (99, 'stray')": "names that no path has: 'stray'",
    "UPDATE sgmlstore_vocabulary SET count = 5 WHERE word = 'ink'": "the documents, at 'ink'",
    "UPDATE sgmlstore_vocabulary SET word = 'inc' WHERE word = 'ink'": "the trigram index",
    "DELETE FROM sgmlstore_source WHERE name = 'a.xml'": "a.xml: it is missing from the source table",
    "UPDATE sgmlstore_source SET names = '[]'": "lacks some of its names",
    "UPDATE sgmlstore_state SET next_id = 3": "ids that are in use",
    "DROP INDEX sgmlstore_tag_value": "sgmlstore_tag_value is missing",
}


def fill(store):
    store.load(b"<a n='7'><b><i>print</i>ing press</b></a>", name="a.xml")
    store.load(b"<p>ink</p><script>1 < 2</script>", name="b.html")


def test_damage_is_named(store):
    fill(store)
    assert store.check() == []
    for sql, complaint in DAMAGE.items():
        with store.database.engine.connect() as connection:
            connection.exec_driver_sql("UPDATE sgmlstore_state SET id = id")
            connection.exec_driver_sql(sql)
            assert complaint in "\n".join(type(store)(connection).check()), sql
            connection.rollback()


@pytest.mark.parametrize(
    ("sql", "complaint"),
    [
        ("INSERT INTO sgmlstore_words (sgmlstore_words) VALUES ('delete-all')", "a.xml: the word index"),
        (
            "INSERT INTO sgmlstore_words (rowid, words) VALUES (999, 'x')",
            "the word index has rows of a document",
        ),
    ],
)
def test_damage_to_sqlites_word_index_is_named(sqlite_store, sql, complaint):
    fill(sqlite_store)
    run(sqlite_store, sql)
    assert complaint in "\n".join(sqlite_store.check())


def test_a_copy_mends_damaged_rows(sqlite_store, tmp_path):
    fill(sqlite_store)
    for sql, complaint in DAMAGE.items():
        if any(table in complaint for table in ("tag table", "attribute table", "text table", "'ink'")):
            run(sqlite_store, sql)
    sqlite_store.copy_to(tmp_path / "mended.db")
    with type(sqlite_store)(tmp_path / "mended.db") as mended:
        assert (len(mended.documents()), mended.check()) == (2, [])


def test_a_document_with_damaged_pages_can_be_deleted(store):
    fill(store)
    run(store, f"DELETE FROM sgmlstore_page WHERE {FIRST_PAGE}")
    store.delete("a.xml")
    assert store.check() == []
