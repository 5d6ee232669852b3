"""sgmlstore on each database, with the same methods as the class for BaseX."""

import sys
from pathlib import Path

from sqlalchemy import make_url

from benchmarks.answers import normalized
from benchmarks.timing import typical
from sgmlstore import Store
from tests.postgresql_server import administer


class _BenchmarkStore:
    schema = None

    def load(self, sources=None):
        with Store(self.url, schema=self.schema) as store:
            store.load(sources or self.corpus.sources, catalog=self.corpus.catalog)

    def open(self):
        self.store = Store(self.url, schema=self.schema)

    def close(self):
        self.store.close()

    def call(self, question, value, timeout=None):
        """The function that is timed. It reads every row, with elements as text, as BaseX gives them."""
        params = question.params(value)
        return lambda: self.store.query(question.dql, params, timeout=timeout, elements="text").all()

    def ask(self, question, budget):
        """The seconds that a question takes, and its answer for each value."""
        # Only the first run has a time limit. The timed ones have the default settings, as BaseX's do.
        first_runs = (self.call(question, value, self.timeout)() for value in question.values)
        answers = [normalized(rows, question.form) for rows in first_runs]
        return typical([self.call(question, value) for value in question.values], budget), answers


class SqliteStore(_BenchmarkStore):
    title = "SQLite"

    def __init__(self, corpus, work, suffix, timeout):
        self.corpus, self.path, self.timeout = corpus, work / f"{corpus.name}{suffix}.db", timeout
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
        """A command line that asks the question, and its environment."""
        params = [f"--param={name}={given}" for name, given in question.params(value).items()]
        program = Path(sys.executable).with_name("sgmlstore")
        return [program, "query", "--db", self.path, "--format", "csv", *params, question.dql], None


class PostgresqlStore(_BenchmarkStore):
    title = "PostgreSQL"

    def __init__(self, corpus, url, suffix, timeout):
        self.corpus, self.schema, self.timeout = corpus, f"sgmlstore_benchmark_{corpus.name}{suffix}", timeout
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
