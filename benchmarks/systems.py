"""sgmlstore on each database, and the two XPath engines. BaseX has a file of its own.

A system's `call(question, value)` gives the function that is timed, which returns all the rows.
"""

import sys
from pathlib import Path

import psycopg
from lxml import etree
from sqlalchemy import make_url

from benchmarks.questions.question import with_literals
from sgmlstore import Store
from tests.postgresql_server import administer


class _Sgmlstore:
    schema = None

    def load(self, sources=None):
        with Store(self.url, schema=self.schema) as store:
            store.load(sources or self.corpus.sources, catalog=self.corpus.catalog)

    def open(self):
        self.store = Store(self.url, schema=self.schema)

    def close(self):
        self.store.close()

    def call(self, question, value):
        """Elements come as text, as the other systems give them."""
        params = question.params(value)
        return lambda: self.store.query(question.dql, params, elements="text").all()


class OnSqlite(_Sgmlstore):
    title = "SQLite"

    def __init__(self, corpus, work, suffix=""):
        self.corpus, self.path = corpus, work / f"{corpus.name}{suffix}.db"
        self.url, self.dialect_url = f"sqlite:///{self.path}", f"sgmlstore:///{self.path}"

    def _files(self):
        return list(self.path.parent.glob(f"{self.path.name}*"))

    def exists(self):
        return self.path.exists()

    def clear(self):
        for path in self._files():
            path.unlink()

    def size(self):
        return sum(path.stat().st_size for path in self._files())

    def command(self, question, value):
        params = [f"--param={name}={given}" for name, given in question.params(value).items()]
        program = Path(sys.executable).with_name("sgmlstore")
        return [program, "query", "--db", self.path, "--format", "csv", *params, question.dql], None


class OnPostgresql(_Sgmlstore):
    title = "PostgreSQL"

    def __init__(self, corpus, url, suffix=""):
        self.corpus, self.schema = corpus, f"sgmlstore_benchmark_{corpus.name}{suffix}"
        self.url = make_url(url).set(drivername="postgresql+psycopg")
        self.dialect_url = self.url.set(drivername="sgmlstore+postgresql").update_query_dict(
            {"schema": self.schema}
        )

    def exists(self):
        return self.size() > 0

    def clear(self):
        administer(self.url, f"DROP SCHEMA IF EXISTS {self.schema} CASCADE; CREATE SCHEMA {self.schema}")

    def size(self):
        sizes = "SELECT pg_total_relation_size(relid) FROM pg_stat_user_tables"
        return sum(size for (size,) in administer(self.url, f"{sizes} WHERE schemaname = '{self.schema}'"))


def _finished(question, rows):
    return (
        [(sum(int(count) for (count,) in rows),)] if question.xpath.counted else question.xpath.finish(rows)
    )


class Lxml:
    title = "lxml"

    def __init__(self, corpus):
        self.corpus = corpus

    def open(self):
        self.roots = list(self.corpus.trees())

    def close(self):
        del self.roots

    def call(self, question, value):
        xpath = question.xpath
        rows = with_literals(f"count({xpath.rows})" if xpath.counted else xpath.rows, value)
        find = etree.XPath(rows, smart_strings=False)
        columns = [etree.XPath(f"string({column})", smart_strings=False) for column in xpath.columns]

        def cells(node):
            if question.markup:
                return (etree.tostring(node, encoding="unicode", with_tail=False),)
            return (node,) if isinstance(node, str) else tuple(column(node) for column in columns)

        if xpath.counted:
            return lambda: _finished(question, [(find(root),) for root in self.roots])
        return lambda: _finished(question, [cells(node) for root in self.roots for node in find(root)])


class PostgresqlXpath:
    """An `xml` column, asked with `xpath()`, or with its sibling XMLTABLE where text is wanted."""

    title = "xpath()"

    def __init__(self, corpus, url):
        self.corpus, self.url = corpus, make_url(url).set(drivername="postgresql")

    def open(self):
        self.connection = psycopg.connect(self.url.render_as_string(hide_password=False), autocommit=True)
        self.connection.execute("CREATE TEMPORARY TABLE documents (body xml)")
        with self.connection.cursor().copy("COPY documents FROM STDIN") as copy:
            for root in self.corpus.trees():
                copy.write_row([etree.tostring(root, encoding="unicode")])

    def close(self):
        self.connection.close()

    def call(self, question, value):
        xpath = question.xpath
        rows = with_literals(xpath.rows, value)
        if xpath.counted or question.markup:
            sql = "SELECT unnest(xpath(%s, body))::text FROM documents"
            params = [f"count({rows})" if xpath.counted else rows]
        else:
            columns = ", ".join(f"c{number} text PATH %s" for number in range(len(xpath.columns)))
            sql = f"SELECT found.* FROM documents, XMLTABLE(%s PASSING body COLUMNS {columns}) AS found"
            params = [rows, *(f"string({column})" for column in xpath.columns)]
        return lambda: _finished(question, self.connection.execute(sql, params).fetchall())
