"""Stores on Citus. The first test needs no Citus: it reads the SQL that would be sent there."""

import re
from random import Random

from sqlalchemy import text

from sgmlstore import Store
from sgmlstore.errors import QueryError
from sgmlstore.storage import citus
from tests.dql.random_queries import random_query
from tests.dql.reference import Collection
from tests.dql.test_cases import CASES, DOCUMENTS

DISTRIBUTED = ["attribute", "document", "page", "saved_snippet", "tag", "text"]
TABLE = re.compile(rf"sgmlstore_({'|'.join(DISTRIBUTED)}) AS (t\d+)")
ANSWERED = [case for case in CASES if case["rows"] is not None]


def select_around(sql, place):
    """The innermost SELECT around a place, with its subqueries."""
    edges = []
    for step, opening in ((-1, ")"), (1, "(")):
        at, depth = place, 0
        while 0 <= at < len(sql) and depth >= 0 and (depth or not sql.startswith("UNION ALL", at)):
            depth += (1 if sql[at] == opening else -1) * (sql[at] in "()")
            at += step
        edges.append(max(at, 0))
    return sql[edges[0] : edges[1]]


def joins_and_those_without_document(sql):
    """The distributed tables that are read by the ids of a row before or outside them."""
    sql = re.sub("'[^']*'", "''", sql)
    joined, loose = [], []
    for found in TABLE.finditer(sql):
        table, alias = found.groups()
        scope = select_around(sql, found.start())
        outside = set(re.findall(r"(t\d+)\.(?:id|document)\b", scope)) - set(re.findall(r"AS (t\d+)", scope))
        if outside or sql[: found.start()].endswith("JOIN "):
            joined.append(alias)
            column = "id" if table == "document" else "document"
            if not re.search(rf"\b{alias}\.{column} = t\d+\.document\b", scope):
                loose.append(alias)
    return joined, loose


def test_every_join_of_distributed_tables_includes_the_document(postgresql_url, monkeypatch):
    with Store(postgresql_url) as store:
        store.load(DOCUMENTS)
        monkeypatch.setattr(citus, "has_citus", lambda _: True)
        for case in ANSWERED:
            assert [list(row) for row in store.query(case["query"], elements="text")] == case["rows"]
        collection, random = Collection({path.name: path.read_bytes() for path in DOCUMENTS}), Random(0)
        queries = [(case["query"], None) for case in ANSWERED]
        queries += [random_query(random, collection) for _ in range(60)]
        joins = 0
        for query in queries:
            try:
                sql = store.explain(*query).sql
            except QueryError:
                continue
            joined, loose = joins_and_those_without_document(sql)
            assert not loose, f"{query}\n{sql}"
            assert not joined or joins_and_those_without_document(sql.replace(" = t", " <= t"))[1]
            joins += len(joined)
    assert joins > 300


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


def test_joins_run_on_the_workers(citus_url, monkeypatch):
    plans = []

    def explaining(session, statement, params):
        plans.append(str(session.fetch(statement.prefixed("EXPLAIN"), params)))
        return iter(())

    with Store(citus_url) as store:
        store.load(DOCUMENTS)
        for case in ANSWERED:
            store.query(case["query"]).all()  # so that only the query itself is streamed below
            with monkeypatch.context() as patch:
                patch.setattr("sgmlstore.storage.session.Session.stream", explaining)
                store.query(case["query"]).all()
            assert "Citus Adaptive" in plans[-1]
            assert "MapMerge" not in plans[-1]
            # What an inner query returns, and the rows of several aggregates, meet on the coordinator.
            if not re.search(r"IN \(SELECT|COUNT\(.*COUNT\(", case["query"]):
                assert "Distributed Subplan" not in plans[-1], case["query"]
