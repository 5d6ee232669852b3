"""Stores on Citus. The first test needs no Citus: it runs the SQL that would be sent there."""

import json
import re

import pytest
from sqlalchemy import text

from sgmlstore import Store
from sgmlstore.storage.maintenance import transfer
from sgmlstore.storage.maintenance.stored_pages import stored_documents
from tests.dql.test_cases import CASES

DISTRIBUTED = ["attribute", "document", "page", "posting", "saved_snippet", "tag", "text"]
DOCUMENTS = sorted(CASES.glob("*.xml"))
LISTED = map(json.loads, (CASES / "cases.jsonl").read_text("utf-8").splitlines())
ANSWERED = [case for case in LISTED if case["rows"] is not None]


def test_the_sql_for_citus_gives_the_listed_rows_on_one_server(postgresql_url, monkeypatch):
    with Store(postgresql_url) as store:
        store.load(DOCUMENTS)
        monkeypatch.setattr("sgmlstore.dql.emit.emitter.has_citus", lambda _: True)
        for case in ANSWERED:
            assert [list(row) for row in store.query(case["query"], elements="text")] == case["rows"]
            # Citus would apply an OFFSET inside FROM on its coordinator.
            assert not re.search(r"OFFSET 0\) t\d", " ".join(store.explain(case["query"]).sql.split()))


def test_tables_are_distributed_together_or_copied_to_every_node(citus_url):
    with Store(citus_url) as store:
        store.load(DOCUMENTS)
        with store.database.read() as session:
            rows = session.connection.execute(
                text(
                    "SELECT relname, partmethod, colocationid FROM pg_class "
                    "LEFT JOIN pg_dist_partition ON logicalrelid = oid "
                    "WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace ORDER BY relname"
                )
            ).all()
    assert [name for name, method, _ in rows if method != "n"] == [
        f"sgmlstore_{name}" for name in DISTRIBUTED
    ]
    assert len({(method, group) for _, method, group in rows}) == 2


def test_no_load_commits_while_a_copy_reads(citus_url, tmp_path, monkeypatch):
    class Waited(Exception):
        pass

    def give_up():
        raise Waited

    def try_to_write(session):
        with pytest.raises(Waited):
            store.database.write(on_wait=give_up)
        return stored_documents(session)

    monkeypatch.setattr(transfer, "stored_documents", try_to_write)
    with Store(citus_url) as store:
        store.load(b"<a/>", name="a.xml")
        assert store.copy_to(tmp_path / "copy.db") == 1


def test_joins_run_on_the_workers(citus_url, monkeypatch):
    plans = []

    def explaining(session, statement, params):
        plans.append(str(session.fetch(statement.prefixed("EXPLAIN"), params)))
        yield from ()

    with Store(citus_url) as store:
        store.load(DOCUMENTS)
        for case in ANSWERED:
            store.query(case["query"]).all()  # so that only the query itself is streamed below
            with monkeypatch.context() as patch:
                patch.setattr("sgmlstore.storage.session.Session.stream", explaining)
                store.query(case["query"]).all()
            assert "Citus Adaptive" in plans[-1]
            assert "MapMerge" not in plans[-1]
            # What an inner query returns, and each worker's groups, meet on the coordinator.
            if not re.search(r"IN \(SELECT|COUNT\(", case["query"]):
                assert "Distributed Subplan" not in plans[-1], case["query"]
