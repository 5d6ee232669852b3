"""sgmlstore beside BaseX: query speed, load speed and size. Prints Markdown.

Exits with 1 if a query fails or any answers differ. With --keep, a later run uses the loaded stores
and BaseX's times and answers again, so that one corpus, database or question takes only seconds.
"""

import argparse
import json
import os
import platform
import signal
import sys
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from benchmarks import measurements
from benchmarks.basex import BaseX, running_basex
from benchmarks.corpora import CORPORA
from benchmarks.report import Report
from benchmarks.stores import PostgresqlStore, SqliteStore
from benchmarks.timing import timed
from benchmarks.workspace import running_postgresql, work_folder

SYSTEMS = ["basex", "sqlite", "postgresql"]
PARTS = ["queries", "unseen", "cold", "dialect", "growth"]


def arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--pages", type=Path, metavar="FOLDER", help="gnome-user-docs: usr/share/help")
    add("--kanji", type=Path, metavar="FOLDER", help="kanjidic-xml: the folder of kanjidic2.xml.gz")
    add("--manual", type=Path, metavar="FOLDER", help="holds postgres/postgres.sgml and _dtd/catalog")
    add("--prose", type=Path, metavar="FOLDER", help="the TEI files of DraCor's GerDraCor")
    add("--systems", nargs="+", choices=SYSTEMS, default=SYSTEMS)
    add("--parts", nargs="*", choices=PARTS, default=["queries"], help="what to measure besides the loads")
    add("--only", nargs="+", default=[""], metavar="TEXT", help="ask only questions with this in their name")
    add("--seconds", type=float, default=0.4, help="how long each system repeats each question")
    add("--timeout", type=float, default=20, help="the seconds after which one of sgmlstore's queries fails")
    add("--keep", type=Path, metavar="FOLDER", help="keep the stores, and BaseX's times and answers, here")
    add("--basex", type=Path, metavar="FOLDER", help="keep BaseX's part here instead, to share it")
    add("--reload", nargs="+", choices=SYSTEMS, default=[], help="load and ask these anew, though kept")
    add("--postgresql", metavar="URL", help="use this database, in schemas sgmlstore_benchmark_*")
    options = parser.parse_args()
    if not any(getattr(options, name) for name in CORPORA):
        parser.error("give at least one of --pages, --kanji, --manual and --prose")
    return options


class Run:
    def __init__(self, options, stack):
        self.options, self.stack, self.report = options, stack, Report()
        self.work = stack.enter_context(work_folder(options.keep))
        self.basex_home = (options.basex or self.work / "basex").resolve()

    @cached_property
    def postgresql_url(self):
        return self.options.postgresql or self.stack.enter_context(
            running_postgresql(self.work / "postgresql")
        )

    @cached_property
    def basex_client(self):
        return self.stack.enter_context(running_basex(self.basex_home))

    def system(self, name, corpus, suffix=""):
        if name == "basex":
            return BaseX(corpus, self.basex_home, lambda: self.basex_client)
        if name == "sqlite":
            return SqliteStore(corpus, self.work, suffix, self.options.timeout)
        return PostgresqlStore(corpus, self.postgresql_url, suffix, self.options.timeout)

    def load(self, name, system):
        """The seconds that the load took, now or in the run that kept the store."""
        kept = (self.basex_home if name == "basex" else self.work) / f"{system.corpus.name}-{name}.json"
        if name in self.options.reload or not (kept.exists() and system.exists()):
            kept.unlink(missing_ok=True)
            system.clear()
            kept.write_text(json.dumps({"load": timed(system.load)[0], "size": system.size()}))
        figures = json.loads(kept.read_text())
        for figure, value in figures.items():
            self.report.add(figure, system.title, value)
        return figures["load"]

    def measure(self, corpus):
        options, report = self.options, self.report
        report.corpus = corpus.name
        systems = {name: self.system(name, corpus) for name in SYSTEMS if name in options.systems}
        loads = {name: self.load(name, system) for name, system in systems.items()}
        stores = {name: system for name, system in systems.items() if name != "basex"}
        questions = [each for each in corpus.questions if any(text in each.name for text in options.only)]
        quick = corpus.questions[0]
        if "cold" in options.parts:
            for name in systems.keys() & {"sqlite", "basex"}:
                measurements.cold(systems[name], quick, report)
        with ExitStack() as opened:
            for store in stores.values():
                store.open()
                opened.callback(store.close)
            if "queries" in options.parts:
                measurements.queries(list(systems.values()), questions, options.seconds, report)
            for name, store in stores.items():
                if "unseen" in options.parts:
                    measurements.unseen(store, questions, report)
                if "dialect" in options.parts:
                    measurements.dialect(store, quick, options.seconds, report)
                if "growth" in options.parts and corpus.growth:
                    tenth = self.system(name, corpus, "_tenth")
                    measurements.growth(store, tenth, loads[name], options.seconds, report)


def main():
    options = arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    corpora = [name for name in CORPORA if getattr(options, name)]
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    with ExitStack() as stack:
        run = Run(options, stack)
        for name in corpora:
            run.measure(CORPORA[name](getattr(options, name).resolve(), run.work))
    run.report.print(corpora)
    return 1 if run.report.problems else 0


if __name__ == "__main__":
    sys.exit(main())
