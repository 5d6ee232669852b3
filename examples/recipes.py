"""Show a title and two ingredients, and get every ingredient of every recipe."""

import tempfile
from pathlib import Path

from sgmlstore import Store

PAGE = Path(__file__).with_name("recipes.html")

with tempfile.TemporaryDirectory() as folder, Store(Path(folder) / "recipes.db") as store:
    store.load(PAGE)
    rule = store.learn(
        PAGE,
        [
            {"recipe": "Lentil curry", "ingredient": "Red lentils", "amount": "250 g"},
            {"ingredient": "Curry paste", "amount": "2 tbsp"},
        ],
    )
    print(rule, end="\n\n")
    for record in store.extract(rule):
        print(f"{record['recipe']:30}{record['ingredient']:15}{record['amount'] or '-'}")
