"""Record F1 of extraction by example, the time to learn, and pages a second beside autoscraper.

    python -m benchmarks.extraction FOLDER [--autoscraper] [--other-examples SEED] [--alone]

FOLDER has a folder for each task, with `pages/` and a `task.json` of `kind`, `train` (a page), `examples`
and `truth` (each page's records). --autoscraper needs `pip install autoscraper 'beautifulsoup4==4.12.*'`.
"""

import argparse
import json
import random
import tempfile
import time
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from sgmlstore import Error, Store

ROUNDS = 3


class Outcome(NamedTuple):
    f1: float
    learning: float  # seconds
    extraction: float  # seconds for all pages


def counted(records):
    """Records as a multiset. Texts are compared after NFKC and without white space; empty ones are absent."""

    def pairs(record):
        texts = {
            name: "".join(unicodedata.normalize("NFKC", text or "").split()) for name, text in record.items()
        }
        return frozenset(pair for pair in texts.items() if pair[1])

    return Counter(filter(None, map(pairs, records)))


def record_f1(task, found):
    """A record is right if all its fields are. The examples earn nothing."""
    right = total = 0
    for page, truth in task["truth"].items():
        given = counted(task["examples"] if page == task["train"] else ())
        wanted, got = counted(truth) - given, counted(found.get(page, ())) - given
        right += (wanted & got).total()
        total += wanted.total() + got.total()
    return 2 * right / total if total else 0.0


def with_other_examples(task, seed):
    """As many examples, with the same fields, drawn from any one page."""
    count, fields = len(task["examples"]), task["examples"][0].keys()
    complete = {
        page: list({json.dumps(it): it for it in records if all(map(it.get, fields))}.values())
        for page, records in task["truth"].items()
    }
    draw = random.Random(f"{seed} {task['train']}")
    page = draw.choice([page for page, records in complete.items() if len(records) >= count])
    places = sorted(draw.sample(range(len(complete[page])), count))
    return {**task, "train": page, "examples": [complete[page][place] for place in places]}


def quickest(run):
    """The CPU time of the quickest of some runs, and what it gave."""
    times = []
    for _ in range(ROUNDS):
        started = time.process_time()
        result = run()
        times.append(time.process_time() - started)
    return min(times), result


def measure(folder, task, alone=False):
    with tempfile.TemporaryDirectory() as scratch, Store(Path(scratch) / "store.db") as store:
        for page in [task["train"]] if alone else task["truth"]:
            store.load(folder / "pages" / page, name=page)
        started = time.process_time()
        try:
            rule = store.learn(task["train"], task["examples"])
        except Error as error:
            print(f"{folder.name}: {error}")
            return Outcome(0, time.process_time() - started, 0)
        learning = time.process_time() - started
        for page in task["truth"] if alone else ():
            store.load(folder / "pages" / page, name=page)
        seconds, found = quickest(lambda: {page: list(store.extract(rule, page)) for page in task["truth"]})
    return Outcome(record_f1(task, found), learning, seconds)


def autoscraper_seconds(folder, task):
    from autoscraper import AutoScraper

    pages = {page: (folder / "pages" / page).read_text("utf-8", "replace") for page in task["truth"]}
    wanted = {name: [example[name] for example in task["examples"]] for name in task["examples"][0]}
    scraper = AutoScraper()
    scraper.build(html=pages[task["train"]], wanted_dict=wanted)
    return quickest(
        lambda: [scraper.get_result_similar(html=it, group_by_alias=True) for it in pages.values()]
    )[0]


def read_tasks(folder):
    return {file.parent: json.loads(file.read_text("utf-8")) for file in sorted(folder.glob("*/task.json"))}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--autoscraper", action="store_true", help="time autoscraper on the same pages")
    parser.add_argument("--other-examples", metavar="SEED", help="draw the examples from the true records")
    parser.add_argument("--alone", action="store_true", help="learn before the other pages are loaded")
    options = parser.parse_args()
    by_kind, pages, theirs = defaultdict(list), 0, 0.0
    if not (tasks := read_tasks(options.folder)):
        parser.error(f"{options.folder} has no */task.json")
    for folder, task in tasks.items():
        task = with_other_examples(task, options.other_examples) if options.other_examples else task
        outcome = measure(folder, task, options.alone)
        by_kind[task["kind"]].append(outcome)
        line = f"{folder.name:32} {task['kind']:7} F1 {outcome.f1:.3f}  learnt in {outcome.learning:.2f} s"
        if outcome.extraction:
            pages += len(task["truth"])
            line += f"  {len(task['truth']) / outcome.extraction:5.0f} pages/s"
        if outcome.extraction and options.autoscraper:
            theirs += (seconds := autoscraper_seconds(folder, task))
            line += f"  {seconds / outcome.extraction:4.1f} times autoscraper"
        print(line, flush=True)
    for kind, outcomes in sorted(by_kind.items()):
        print(f"{kind:7} mean record F1 {mean(it.f1 for it in outcomes):.3f} over {len(outcomes)} tasks")
    outcomes = [outcome for each in by_kind.values() for outcome in each]
    ours = sum(outcome.extraction for outcome in outcomes)
    print(
        f"slowest learning {max(it.learning for it in outcomes):.2f} s; extraction {pages / ours:.0f} pages/s"
    )
    if theirs:
        print(f"autoscraper {pages / theirs:.0f} pages/s; ratio {theirs / ours:.1f}")


if __name__ == "__main__":
    main()
