"""Seeded random documents, loaded in tiny batches, against the plain rules."""

import os
import re
from collections import Counter
from itertools import groupby
from random import Random

import pytest

from sgmlstore.readers.markup import events_of
from sgmlstore.readers.options import PAGE_SYNTAXES, Findings, ReadOptions
from sgmlstore.readers.read import read_markup
from sgmlstore.sources.source import Source
from sgmlstore.storage.constants import COUNTS
from sgmlstore.storage.loading import reading
from sgmlstore.storage.maintenance import stored_pages
from sgmlstore.storage.shredding import lookahead, paging, pieces, split_words
from tests.loading import reference
from tests.loading.tables import index_of, pages_of, rows_of

TEXTS = [
    *[
        "print",
        "ing",
        "Ink",
        "a",
        "12",
        "-3.5",
        "e4",
        "é",
        "\u0301",
        "\u00ad",
        "½",
        "㈱",
        "印刷",
        "か",
        "\u3099",
    ],
    *[
        "กำ",
        "ำ",
        "हि",
        "ि",
        "Ж",
        ",",
        ".",
        "&amp;",
        "&lt;",
        "]]&gt;",
        "&#13;",
        "x" * 70,
        "one two three " * 4,
    ],
    *[" ", " ", " ", "\n", "\u00a0", "\u3000", "\u200b"],
]
NAMES = {
    "xml": ["x", "y", "x", "p:d", "em", "em", "sub", "para", "b"],
    "html": ["div", "p", "b", "i", "span", "br", "pre", "script", "style", "template", "svg", "textarea"],
}


def random_text(random):
    return "".join(random.choices(TEXTS, k=random.choice([1, 1, 1, 2, 3, 8])))


def random_element(random, syntax, depth):
    name = random.choice(NAMES[syntax])
    attributes = {
        key: random_text(random) for key in random.sample(["k", "a", "n"], random.choice([0, 0, 1, 3]))
    }
    if name.startswith("p:") or random.random() < 0.1:
        attributes["xmlns:p"] = random.choice(["urn:one", "urn:two"])
    if syntax == "xml" and random.random() < 0.05:
        attributes["break"] = "no"
    text_share, content = random.choice([0, 0.2, 0.6]), ""
    for _ in range(random.randrange(6) if depth else 1):
        if not depth or random.random() < text_share:
            content += random_text(random)
        elif random.random() < 0.15:
            content += random.choice(["<!--c-->", " "])
        else:
            content += random_element(random, syntax, depth - 1)
    spelt = "".join(f' {key}="{value}"' for key, value in attributes.items())
    return f"<{name}{spelt}>{content}</{name}>"


def merged(events):
    return [
        event
        for is_text, run in groupby(events, lambda event: isinstance(event, str))
        for event in (["".join(run)] if is_text else run)
    ]


def read_events(path):
    documents = [""]
    for chunk in read_markup(Source.of_file(path), ReadOptions(encoding="utf-8"), Findings()):
        documents[-1] += chunk.markup.decode()
        documents += [""] * chunk.ends_document
    return [merged(events_of(markup)) for markup in documents[:-1]]


def a_token_at_a_time(*arguments):
    for chunk in read_markup(*arguments):
        tokens = re.findall(b"<[^>]*>|[^< ]+ ?| ", chunk.markup)
        for token in [] if chunk.syntax in PAGE_SYNTAXES else tokens[:-1]:
            yield chunk._replace(markup=token, ends_document=False)
        yield chunk if chunk.syntax in PAGE_SYNTAXES else chunk._replace(markup=b"".join(tokens[-1:]))


SEEDS = range(int(os.environ.get("SGMLSTORE_TEST_SEEDS", "1")) * 4)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_tables_follow_the_rules(store, tmp_path, monkeypatch, seed):
    monkeypatch.setattr(reading, "BATCH_BYTES", [30, 100, 400, 100_000][seed % 4])
    monkeypatch.setattr(reading, "OPENING", 1)
    monkeypatch.setattr(reading, "read_markup", a_token_at_a_time)
    monkeypatch.setattr(pieces, "LONGEST_TEXT", 24)
    monkeypatch.setattr(paging, "PAGE_BYTES", 150)
    monkeypatch.setattr(split_words, "MOST_JOINED", 3)
    monkeypatch.setattr(lookahead, "SPOOLED_IN_MEMORY", 1_000)
    monkeypatch.setattr(stored_pages, "PAGES_AT_ONCE", 1 + seed % 3)
    random = Random(seed)

    def write(number):
        syntax = "html" if number % 3 == 2 else "xml"
        roots = (random_element(random, syntax, 3) for _ in range(random.choice([1, 1, 3])))
        (tmp_path / f"{number}.{syntax}").write_text("".join(roots), "utf-8")

    for number in range(9):
        write(number)
    store.load(tmp_path, encoding="utf-8")
    for number in random.sample(range(9), 3):
        write(number)
    store.load(tmp_path, encoding="utf-8")
    store.delete(random.choice(sorted(tmp_path.iterdir())))

    assert_store_follows_the_rules(store)
    assert store.check() == []


def assert_store_follows_the_rules(store):
    names = {row["id"]: row["name"] for row in rows_of(store, "name")}
    paths, structure = {0: ""}, rows_of(store, "structure")
    for row in structure:
        paths[row["id"]] = f"{paths[row['parent']]}/{'@' * row['is_attribute']}{names[row['name']]}".lstrip(
            "/"
        )
    tags, attributes = (
        [row | {"name": names[row["name"]], "path": paths[row["path"]]} for row in rows_of(store, table)]
        for table in ("tag", "attribute")
    )
    texts, index = rows_of(store, "text"), index_of(store)
    for source, documents in groupby(rows_of(store, "document"), lambda document: document["source"]):
        for document, given in zip(documents, read_events(source), strict=True):
            pages = pages_of(store, document["id"])
            events = [event for page in pages for event in page.events()]
            assert merged(events) == given
            assert_namespaces_are_known(pages, reference.build(events, document["first_id"]))
            rows = (
                [row for row in table if row["document"] == document["id"]]
                for table in (tags, attributes, texts)
            )
            reference.assert_tables_follow_the_rules(events, document, *rows, index)
    assert index.keys() <= {row["id"] for row in texts}
    vocabulary = Counter(term for terms in index.values() for term in terms if term[0] not in "¦·")
    assert {row["word"]: row["count"] for row in rows_of(store, "vocabulary")} == vocabulary
    stored = {paths[row["id"]]: Counter({count: row[count] for count in COUNTS}) for row in structure}
    assert stored == reference.structure_counts(tags, attributes)
    assert set(names) == {row["name"] for row in structure}


def assert_namespaces_are_known(pages, nodes):
    for node in nodes:
        inherited = {
            name: value
            for above in reversed(node.upwards()[1:])
            for name, value in above.attributes.items()
            if name.startswith("xmlns")
        }
        assert next(page for page in pages if page.last_id >= node.id).namespaces(node.id) == inherited
