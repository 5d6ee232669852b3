"""How often a snippet holds the answer to a question, with default settings.

    python -m benchmarks.snippets FOLDER

FOLDER has a folder for each set, with `docs/` and `questions.jsonl`. The weights in sgmlstore/snippets were
chosen on every second document by name, from the first; the others are reported apart as held out.
"""

import argparse
import json
import re
import tempfile
import unicodedata
from pathlib import Path
from statistics import mean

from sgmlstore import Store

BUDGETS = {"squad-en": (160, 300), "jaquad-ja": (80, 150), "covid-en": (160, 300)}


def folded(text):
    return unicodedata.normalize("NFKC", text).casefold()


def holds(snippet, answer, japanese):
    snippet, answer = folded(snippet), folded(answer)
    if japanese:
        return "".join(answer.split()) in "".join(snippet.split())
    return re.search(rf"(?<!\w){re.escape(answer)}(?!\w)", snippet) is not None


def measure(store, folder, budget):
    """For each question: whether its document is held out, whether it is a hit, and the pieces."""
    held_out = sorted(path.name for path in (folder / "docs").iterdir())[1::2]
    for line in (folder / "questions.jsonl").read_text(encoding="utf-8").splitlines():
        question = json.loads(line)
        text = store.snippet(folder / "docs" / question["doc"], question["query"], length=budget).text
        if len(text) > budget:
            raise AssertionError(f"{len(text)} characters for a budget of {budget}: {text}")
        hit = any(holds(text, answer, folder.name.endswith("-ja")) for answer in question["answers"])
        yield question["doc"] in held_out, hit, text.strip("…").count("…") + 1


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--db", help="an empty database; by default a temporary SQLite file")
    arguments = parser.parse_args()
    print("set        length  questions  hits %  held out %     pieces")
    with tempfile.TemporaryDirectory() as scratch, Store(arguments.db or Path(scratch, "store.db")) as store:
        for name, budgets in BUDGETS.items():
            store.load(arguments.folder / name / "docs")
            for budget in budgets:
                results = list(measure(store, arguments.folder / name, budget))
                hits = 100 * mean(hit for _, hit, _ in results)
                unseen = 100 * mean(hit for held_out, hit, _ in results if held_out)
                pieces = mean(count for _, _, count in results)
                print(f"{name:10} {budget:6} {len(results):10} {hits:7.1f} {unseen:11.1f} {pieces:10.1f}")


if __name__ == "__main__":
    main()
