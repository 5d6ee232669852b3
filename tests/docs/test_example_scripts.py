"""The scripts of examples/, on the documents beside them."""

import re
import runpy
import sys
from zlib import crc32

import pyarrow.parquet
import pytest
from sqlalchemy import create_engine

from tests.manual import ROOT

EXAMPLES = ROOT / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def run_script(script, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [script, *map(str, arguments)])
        runpy.run_path(EXAMPLES / script)
        return capsys.readouterr().out

    return run_script


def test_articles_become_a_table_of_authors(run):
    run("articles_to_parquet.py", EXAMPLES / "articles.xml", "authors.parquet")
    table = pyarrow.parquet.read_table("authors.parquet").to_pydict()
    assert table["doi"] == ["10.5555/tack", "10.5555/tack", "10.5555/damp"]
    assert dict(zip(table["author"], table["affiliations"], strict=True)) == {
        "Author A": ["School of Printing", "Institute of Paper"],
        "Author B": ["Institute of Paper"],
        "Author C": ["Institute of Paper"],
    }


def test_spoken_words_are_counted_by_character(run):
    printed = run("words_by_character.py", EXAMPLES / "play.xml")
    assert re.findall(r"The (\w+) +(\d+)", printed) == [("Roller", "11"), ("Platen", "10"), ("Sheet", "4")]


def embed(texts):
    """Stands in for a model: a bag of words in which "smudged" means "smeared"."""
    bags = [re.findall(r"\w+", text.lower().replace("smudged", "smeared")) for text in texts]
    return [
        [sum(crc32(word.encode()) % 512 == place for word in bag) for place in range(512)] for bag in bags
    ]


def test_hybrid_search_embeds_only_what_changed(store, db_url):
    example, engine = runpy.run_path(EXAMPLES / "hybrid_search.py"), create_engine(db_url)
    paragraphs = ["Smeared prints come from soft rollers.", "Oil the hinges weekly.", "Keep the paper dry."]

    def update():
        sections = "".join(f"<sect1><title>Tip</title><para>{each}</para></sect1>" for each in paragraphs)
        store.load(f"<chapter>{sections}</chapter>".encode(), name="tips.xml")
        return example["update"](store, engine, embed, length=50)

    def best(question):
        return example["search"](store, engine, embed, question)[0].splitlines()[-1]

    assert update() == 3
    paragraphs[1] = "Oil the hinges daily."
    assert update() == 1
    assert best("smudged") == paragraphs[0]  # only the vectors know that word
    assert best("hinge") == paragraphs[1]  # and only the word index knows its stem
    engine.dispose()
