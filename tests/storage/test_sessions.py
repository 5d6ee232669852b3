import pytest
from sqlalchemy import select

from sgmlstore.errors import StoreError
from sgmlstore.storage.database import Database


def test_only_a_creating_write_makes_a_store(db_url):
    database = Database(db_url)
    for session in (database.read, database.write):
        with pytest.raises(StoreError, match="no store"):
            session()
    with database.write(create=True) as session:
        session.copy(database.tables.rule, ["name", "definition"], [("a", "b")])
    rules = database.prepare(select(database.tables.rule))
    with database.read(5) as session:
        assert session.fetch(rules) == [("a", "b")]
        assert list(session.stream(rules)) == [[("a", "b")]]
    database.close()
