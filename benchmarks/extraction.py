"""Record F1 of extraction by example, before and after corrections, and the time that it takes.

    python -m benchmarks.extraction FOLDER... [--other-examples SEED] [--one-store] [--corrections 3]

A FOLDER has a folder for each task, with `pages/` and a `task.json` of `kind`, `train` (a page), `examples`
and `truth` (each page's records). --autoscraper needs `pip install autoscraper 'beautifulsoup4==4.12.*'`.
"""

import argparse
import json
import random
import re
import tempfile
import time
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean

from sgmlstore import Error, Store


@dataclass
class Outcome:
    scores: list[float] = field(default_factory=list)  # at the first try, then after each correction
    learning: float = 0  # CPU seconds of the slowest learning or correction
    extraction: float = 0  # CPU seconds for all pages
    refusal: str = ""

    @property
    def is_lowered(self):
        return any(later < earlier for earlier, later in zip(self.scores, self.scores[1:], strict=False))


def pairs(record):
    """Texts are compared after NFKC and without white space, and an empty field is an absent one."""
    texts = {
        name: "".join(unicodedata.normalize("NFKC", text or "").split()) for name, text in record.items()
    }
    return frozenset(pair for pair in texts.items() if pair[1])


def counted(records):
    return Counter(filter(None, map(pairs, records)))


def record_f1(task, found):
    """A record is right if all its fields are. The examples earn nothing; other sites' records are wrong."""
    right = total = 0
    for page in task["truth"].keys() | found.keys():
        given = counted(task["examples"] if page == task["train"] else ())
        wanted, got = counted(task["truth"].get(page, ())) - given, counted(found.get(page, ())) - given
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
    draw = random.Random(f"{seed} {task['train'].partition('/')[2]}")
    page = draw.choice([page for page, records in complete.items() if len(records) >= count])
    places = sorted(draw.sample(range(len(complete[page])), count))
    return {**task, "train": page, "examples": [complete[page][place] for place in places]}


def surplus(records, others):
    """The records, in order, that have no equal among the others."""
    left = counted(others)
    for record in records:
        left[pairs(record)] -= 1
        if left[pairs(record)] < 0:
            yield record


def first_correction(task, found):
    """What a user does about the first wrong record: the page, the examples to add and the records to reject.

    A record with a wrong value is typed as it should be. One that resembles no missing record is rejected.
    """
    fields = dict.fromkeys(name for example in task["examples"] for name in example)
    for page in {**task["truth"], **found}:
        truth, got = task["truth"].get(page, []), found.get(page, [])
        missing, wrong = list(surplus(truth, got)), next(surplus(got, truth), None)
        if wrong is not None:
            shared = counted([dict([pair]) for record in truth for pair in pairs(record)])
            missing = [
                record
                for record in missing
                if task["kind"] == "detail"
                or any(shared[frozenset([pair])] == 1 for pair in pairs(record) & pairs(wrong))
                or 2 * len(pairs(record) & pairs(wrong)) > len(fields)
            ]
            missing.sort(key=lambda record: -len(pairs(record) & pairs(wrong)))
        if missing:
            # If the page already has such a record, only the rejection says which one is meant.
            return page, [fields | missing[0]], [wrong] if wrong and pairs(missing[0]) in counted(got) else []
        if wrong is not None:
            return page, [], [wrong]
    return None


def load(store, folder, pages):
    for page in pages:
        store.load(folder / "pages" / page.partition("/")[2], name=page)


def extracted(store, rule, task):
    found = defaultdict(list)
    for record in store.extract(rule):
        if not record.document.startswith(task.get("unlabelled", ())):
            found[record.document].append(record)
    return found


def measure(store, folder, task, corrections=0, alone=False):
    outcome = Outcome()

    def timed(function, *arguments):
        started = time.process_time()
        try:
            return function(*arguments)
        finally:
            outcome.learning = max(outcome.learning, time.process_time() - started)

    load(store, folder, [task["train"]] if alone else task["truth"])
    try:
        rule = timed(store.learn, task["train"], task["examples"])
        load(store, folder, task["truth"])
        while True:
            started = time.process_time()
            found = extracted(store, rule, task)
            outcome.extraction = time.process_time() - started
            outcome.scores.append(record_f1(task, found))
            if len(outcome.scores) > corrections or not (correction := first_correction(task, found)):
                break
            rule = timed(store.rules.refine, rule, *correction)
    except Error as error:
        outcome.refusal = str(error)
        outcome.scores = outcome.scores or [0.0]
    return outcome


def autoscraper_seconds(folder, task):
    from autoscraper import AutoScraper

    pages = {
        page: (folder / "pages" / page.partition("/")[2]).read_text("utf-8", "replace")
        for page in task["truth"]
    }
    wanted = {name: [example[name] for example in task["examples"]] for name in task["examples"][0]}
    scraper = AutoScraper()
    scraper.build(html=pages[task["train"]], wanted_dict=wanted)
    started = time.process_time()
    for page in pages.values():
        scraper.get_result_similar(html=page, group_by_alias=True)
    return time.process_time() - started


def read_tasks(*folders):
    """Each page is named TASK/PAGE, so that several tasks can share a store."""
    tasks = {}
    for file in (file for folder in folders for file in sorted(folder.glob("*/task.json"))):
        task, name = json.loads(file.read_text("utf-8")), file.parent.name
        truth = {f"{name}/{page}": records for page, records in task["truth"].items()}
        tasks[file.parent] = {**task, "train": f"{name}/{task['train']}", "truth": truth}
    return tasks


def site_of(folder):
    """Tasks whose names begin with the same word are of one site; SWDE's name theirs in full."""
    return folder.name if folder.name.startswith("swde") else folder.name.partition("-")[0]


def outcomes(tasks, stores, options):
    if options.one_store:
        with Store(stores / "all.db") as store:
            for folder, task in tasks.items():
                load(store, folder, task["truth"])
    for folder, task in tasks.items():
        if not re.search(options.only, folder.name):
            continue
        task = with_other_examples(task, options.other_examples) if options.other_examples else task
        with Store(stores / f"{'all' if options.one_store else folder.name}.db") as store:
            if options.one_store:
                # Another task's pages of the same site have records that nobody labelled.
                same_site = tuple(
                    f"{it.name}/" for it in tasks if it != folder and site_of(it) == site_of(folder)
                )
                task = {**task, "unlabelled": same_site}
            yield folder, task, measure(store, folder, task, options.corrections, options.alone)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", metavar="FOLDER", type=Path, nargs="+")
    parser.add_argument("--only", metavar="REGEX", default="", help="run the tasks with such names")
    parser.add_argument("--other-examples", metavar="SEED", help="draw the examples from the true records")
    parser.add_argument("--corrections", metavar="N", type=int, default=0, help="fix up to N wrong records")
    parser.add_argument("--autoscraper", action="store_true", help="time autoscraper on the same pages")
    parser.add_argument("--one-store", action="store_true", help="load all tasks' pages into one store")
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--alone", action="store_true", help="learn before the other pages are loaded")
    group.add_argument("--keep", metavar="FOLDER", type=Path, help="keep the stores here for later runs")
    options = parser.parse_args()
    if not (tasks := read_tasks(*options.folders)):
        parser.error("these folders have no */task.json")
    by_kind, pages, theirs = defaultdict(list), 0, 0.0
    with tempfile.TemporaryDirectory() as scratch:
        for folder, task, outcome in outcomes(tasks, options.keep or Path(scratch), options):
            by_kind[task["kind"]].append(outcome)
            pages += len(task["truth"])
            theirs += autoscraper_seconds(folder, task) if options.autoscraper else 0
            scores = " ".join(f"{score:.3f}" for score in outcome.scores)
            note = outcome.refusal or "LOWERED" * outcome.is_lowered
            print(
                f"{folder.name:36} {task['kind']:7} {outcome.learning:.2f} s  F1 {scores}  {note}", flush=True
            )
    for kind, each in sorted(by_kind.items()):
        first, last = (mean(it.scores[place] for it in each) for place in (0, -1))
        corrected = f", corrected {last:.3f}" * bool(options.corrections)
        print(f"{kind:7} {len(each)} tasks, mean F1 {first:.3f}{corrected}")
    every = [outcome for each in by_kind.values() for outcome in each]
    if options.corrections:
        low, refused = sum(it.scores[-1] < 0.99 for it in every), sum(bool(it.refusal) for it in every)
        print(f"{low} below 0.99, {refused} refused, {sum(it.is_lowered for it in every)} lowered")
    ours = sum(outcome.extraction for outcome in every)
    print(f"slowest learning {max(it.learning for it in every):.2f} s")
    print(f"extraction {pages / ours:.0f} pages/s")
    if theirs:
        print(f"autoscraper {pages / theirs:.0f} pages/s; ratio {theirs / ours:.1f}")


if __name__ == "__main__":
    main()
