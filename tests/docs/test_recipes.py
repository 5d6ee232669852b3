"""The queries in the tables of docs/recipes.md."""

import re

import pytest
from lxml import etree

from sgmlstore import Store
from tests.manual import ROOT

PAGE = (ROOT / "docs" / "recipes.md").read_text("utf-8").replace("\\|", "|")
FILES = [ROOT / "examples" / name for name in ("articles.xml", "play.xml")]


@pytest.fixture(scope="module")
def samples():
    with Store("sqlite://") as store:
        store.load(FILES)
        yield store


def found_by_xpath(expression):
    # XPath's id() needs to be told which attributes are ids, and its names need no default namespace.
    texts = (
        file.read_text("utf-8").replace(' id="', ' xml:id="').replace(" xmlns=", " ns=") for file in FILES
    )
    trees = [etree.fromstring(text.encode()) for text in texts]
    found = [tree.xpath(expression.replace("@id", "@xml:id")) for tree in trees]
    return [sum(found)] if expression.startswith("count") else [*found[0], *found[1]]


def comparable(value):
    return value if isinstance(value, int | float) else "".join("".join(value.itertext()).split())


@pytest.mark.parametrize(
    ("xpath", "dql"), re.findall(r"^\| `(.+?)`.* \| `(SELECT .+)` \|$", PAGE.split("## From XQ")[0], re.M)
)
def test_a_query_finds_what_its_xpath_does(samples, xpath, dql):
    cells = [cell for (cell,) in samples.query(dql) if cell is not None]
    ours = {cell if isinstance(cell, int) else comparable(cell.to_lxml()) for cell in cells}
    assert ours == set(map(comparable, found_by_xpath(xpath))) != set()
