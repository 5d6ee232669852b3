"""sgmlstore beside BaseX, lxml and PostgreSQL's xpath(): `python -m benchmarks.compare --help`.

Prints Markdown, and exits with 1 if any answers differ.
"""

import argparse
import json
import os
import platform
import shutil
import sys
import tempfile
from contextlib import ExitStack
from functools import cached_property
from glob import glob
from pathlib import Path

from benchmarks import parts
from benchmarks.basex import BaseX, running_basex
from benchmarks.corpora import CORPORA
from benchmarks.report import OURS, Report
from benchmarks.systems import Lxml, OnPostgresql, OnSqlite, PostgresqlXpath
from benchmarks.timing import timed
from tests.postgresql_server import running_server

SYSTEMS = ["sqlite", "postgresql", "basex", "lxml", "xpath"]
PARTS = ["load", "queries", "unseen", "cold", "dialect", "growth"]


def arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--pages", type=Path, metavar="FOLDER", help="gnome-user-docs: usr/share/help")
    add("--kanji", type=Path, metavar="FOLDER", help="kanjidic-xml: the folder of kanjidic2.xml.gz")
    add("--manual", type=Path, metavar="FOLDER", help="holds postgres/postgres.sgml and _dtd/catalog")
    add("--systems", nargs="+", choices=SYSTEMS, default=SYSTEMS)
    add("--parts", nargs="+", choices=PARTS, default=PARTS, help="without load, kept stores are used again")
    add("--only", default="", metavar="TEXT", help="ask only the queries whose kind holds this text")
    add("--seconds", type=float, default=0.4, help="how long each system repeats each query")
    add("--keep", type=Path, metavar="FOLDER", help="keep the SQLite and BaseX stores here")
    add("--postgresql", metavar="URL", help="keep stores in this database, in schemas sgmlstore_benchmark_*")
    options = parser.parse_args()
    if not any(getattr(options, name) for name in CORPORA):
        parser.error("give at least one of --pages, --kanji and --manual")
    return options


class Run:
    def __init__(self, options, stack):
        self.options, self.stack, self.report = options, stack, Report()
        self.work = (options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))).resolve()
        self.work.mkdir(parents=True, exist_ok=True)

    @cached_property
    def postgresql(self):
        if self.options.postgresql:
            return self.options.postgresql
        path = os.pathsep.join([*os.get_exec_path(), *glob("/usr/lib/postgresql/*/bin")])
        return self.stack.enter_context(running_server(shutil.which("initdb", path=path)))

    @cached_property
    def basex(self):
        return self.stack.enter_context(running_basex(self.work / "basex"))

    def system(self, name, corpus, suffix=""):
        match name:
            case "sqlite":
                return OnSqlite(corpus, self.work, suffix)
            case "postgresql":
                return OnPostgresql(corpus, self.postgresql, suffix)
            case "basex":
                return BaseX(corpus, self.basex, self.work / "basex")
            case "lxml":
                return Lxml(corpus)
        return PostgresqlXpath(corpus, self.postgresql)

    def load(self, system):
        """The seconds that the load took, now or in the run that kept the store."""
        note = self.work / f"{system.corpus.name}-{system.title}.json"
        if "load" in self.options.parts or not (system.exists() and note.exists()):
            note.unlink(missing_ok=True)
            system.clear()
            note.write_text(json.dumps({"load": timed(system.load)[0], "size": system.size()}))
        figures = json.loads(note.read_text())
        for figure, value in figures.items():
            self.report.add(figure, system.title, value)
        return figures["load"]

    def measure(self, corpus):
        options, report = self.options, self.report
        report.corpus = corpus.name
        systems = {name: self.system(name, corpus) for name in options.systems}
        loads = {name: self.load(system) for name, system in systems.items() if hasattr(system, "load")}
        questions = [question for question in corpus.questions if options.only in question.kind]
        quick = corpus.questions[0]
        if "cold" in options.parts:
            for system in systems.values():
                if hasattr(system, "command"):
                    parts.cold(system, quick, report)
        with ExitStack() as opened:
            for system in systems.values():
                if system.title in OURS or "queries" in options.parts:
                    system.open()
                    opened.callback(system.close)
            if "queries" in options.parts:
                parts.queries(list(systems.values()), questions, options.seconds, report)
            for name, system in systems.items():
                if system.title not in OURS:
                    continue
                if "unseen" in options.parts:
                    parts.unseen(system, questions, report)
                if "dialect" in options.parts:
                    parts.dialect(system, quick, options.seconds, report)
                if "growth" in options.parts and corpus.growth:
                    parts.growth(
                        system, self.system(name, corpus, "_tenth"), loads[name], options.seconds, report
                    )


def main():
    options = arguments()
    corpora = [name for name in CORPORA if getattr(options, name)]
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    with ExitStack() as stack:
        run = Run(options, stack)
        for name in corpora:
            run.measure(CORPORA[name](getattr(options, name).resolve(), run.work))
    run.report.print(corpora)
    return 1 if run.report.disagreements else 0


if __name__ == "__main__":
    sys.exit(main())
