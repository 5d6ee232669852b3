"""How many words each character of a TEI play speaks, without speakers' names and stage directions.

python examples/words_by_character.py examples/play.xml
"""

import sys

from sgmlstore import Store

# A speech whose `who` lists several characters gives a row for each of them.
SPEECHES = "SELECT REF(@who)/persName AS character, TEXT(sp EXCEPT speaker, stage) AS spoken FROM sp"

# With missing="null", the query also runs on a play without stage directions.
with Store(":memory:", missing="null") as store:
    store.load(sys.argv[1])
    speeches = store.query(SPEECHES).to_pandas()
speeches["words"] = speeches.spoken.str.count(r"\w+")
print(speeches.groupby("character").words.sum().sort_values(ascending=False).to_string(header=False))
