"""Matches and scores from the index must be those that reading every text gives."""

import random
from collections import Counter
from math import inf, log, sqrt

import pytest

from sgmlstore import QueryError, Store
from sgmlstore.ranking import match_elements, match_texts
from sgmlstore.ranking.arrays import ints
from sgmlstore.ranking.languages import stem
from sgmlstore.ranking.stored_elements import elements_around
from sgmlstore.storage.structure import structure_of
from sgmlstore.text.words import words

VOCABULARY = [
    "ink ",
    "inks ",
    "paper ",
    "press ",
    "pressed ",
    "lead ",
    "type, ",
    "<b>ink</b> ",
    "<i/>",
    "印刷 ",
]


@pytest.fixture(scope="module")
def library(module_db_url):
    chance = random.Random(6)

    def text():
        return " " + "".join(chance.choices(VOCABULARY, k=chance.randint(0, 6)))

    def div(depth):
        inner = "".join(div(depth - 1) for _ in range(chance.randint(0, depth)))
        return f"<div>{text()}<p>{text()}</p>{inner}{text()}</div>"

    with Store(module_db_url) as store:
        for number in range(12):
            rare = f"<p>quoin {'<i/>' * 40} , {'<i/>' * 40} frisket</p>" * (number == 7)
            store.load(f"<doc>{div(3)} {rare}</doc>".encode(), name=f"{number}.xml")
        yield store


@pytest.fixture(autouse=True, params=[0, inf], ids=["all elements", "those around the words"])
def reading(request, library, monkeypatch):
    monkeypatch.setattr("sgmlstore.ranking.stored_elements.PARTIAL_READS_SHARE", request.param)
    library.search_settings.language = "english"  # a write, so that nothing is kept from the last test


def scores_of(store, search, name):
    with store.database.read() as session:
        found = match_elements(session, search, [structure_of(session).elements[name][0].name_id])
        return dict(zip(found.ids.tolist(), found.scores.tolist(), strict=True))


def ids_and_texts(store, name):
    return zip(*store.query(f"SELECT ID(x), x FROM {name} x", elements="text"), strict=True)


def bm25(texts, query):
    counts = [Counter(stem(word, "english") for word in words(text)) for text in texts]
    average = sum(count.total() for count in counts) / len(counts)
    scores = Counter()
    for term in {stem(word, "english") for word in query.split()}:
        holders = {number: count[term] for number, count in enumerate(counts) if count[term]}
        rarity = log(1 + (len(texts) - len(holders) + 0.5) / (len(holders) + 0.5))
        weight = rarity * sqrt((sum(holders.values()) + 1) / (len(holders) + 1))
        for number, tf in holders.items():
            scores[number] += (
                weight * tf * 2.5 / (tf + 1.5 * (0.25 + 0.75 * counts[number].total() / average))
            )
    return scores


@pytest.mark.parametrize("name", ["p", "div", "doc"])
def test_scores_are_those_of_the_formula(library, name, monkeypatch):
    monkeypatch.setattr("sgmlstore.ranking.elements.MANY_ELEMENTS", 20)
    monkeypatch.setattr("sgmlstore.ranking.elements.MANY_PLACES", 30)
    ids, texts = ids_and_texts(library, name)
    for query in "quoin", "inks", "pressing paper pressed", "ink lead type", "ink":
        expected = {ids[number]: score for number, score in bm25(texts, query).items()}
        assert scores_of(library, query, name) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("name", ["p", "div"])
@pytest.mark.parametrize(
    "search",
    [
        '"ink paper"',
        '"paper ink ink" lead',
        '"quoin frisket"',
        "pres* -lead",
        "+papr~ +type ink",
        "印刷",
        '"印刷 ink"',
    ],
)
def test_the_index_and_the_texts_give_the_same_matches(library, name, search):
    ids, texts = ids_and_texts(library, name)
    with library.database.read() as session:
        read = {
            id: score for id, score in zip(ids, match_texts(session, search, texts), strict=True) if score
        }
    indexed = scores_of(library, search, name)
    assert indexed.keys() == read.keys() and (read or name == "div")
    if '"' not in search and search.isascii():  # the index counts a phrase once in each text row
        assert indexed == pytest.approx(read, abs=1e-5)


@pytest.mark.parametrize("name", ["p", "div"])
@pytest.mark.parametrize("gap", [0, 1, 4])
def test_near_words_are_found_across_tags_but_within_the_element(library, name, gap):
    def is_near(found):
        return any({"lead", "paper"} <= set(found[at : at + 2 + gap]) for at in range(len(found)))

    expected = {id for id, text in zip(*ids_and_texts(library, name), strict=True) if is_near(words(text))}
    assert set(scores_of(library, f'"lead paper"~{gap}', name)) == expected != set()


def test_what_another_process_commits_is_found(store, db_url):
    store.load(b"<p>ink</p>", name="a.xml")
    assert len(scores_of(store, "ink", "p")) == 1
    with Store(db_url) as other:
        other.load(b"<p>inks</p>", name="b.xml")
        assert len(scores_of(store, "ink", "p")) == 2
        other.delete("a.xml")
        assert len(scores_of(store, "ink", "p")) == 1


def test_a_script_matches_although_it_is_not_indexed(store):
    store.load(b"<!DOCTYPE html><p>ink<script>mix(inks)</script><script>paper</script>", name="a.html")
    assert (len(scores_of(store, "ink", "script")), len(scores_of(store, "mix", "p"))) == (1, 0)


def test_a_word_that_a_tag_runs_through_is_found_whole_and_in_parts(store):
    store.load(b"<d><p>An<b>nual</b> yield<sup>b</sup> rose</p></d>", name="a.xml")
    searches = "annual", "yield", '"annual yield"', '"yield b rose"', '"rose annual"~2', "annu*"
    with store.database.read() as session:
        assert all(match_texts(session, each, ["An|nual| yield|b| rose"], "|")[0] for each in searches)
    assert all(scores_of(store, each, "p") for each in searches)
    assert [len(store.search("ANNUAL", within=name, exact=True)) for name in ("p", "b")] == [1, 0]


def test_too_many_terms_are_refused(library):
    with pytest.raises(QueryError, match="the limit is 300"):
        scores_of(library, " ".join(f"w{number}" for number in range(301)), "p")


def test_elements_of_several_names_are_ranked_together(library):
    ids, texts = ids_and_texts(library, "(div | p | b)")
    with library.database.read() as session:
        names = [structure_of(session).elements[name][0].name_id for name in ("div", "p", "b")]
        found = match_elements(session, "quoin ink", names)
    expected = {ids[number]: score for number, score in bm25(texts, "quoin ink").items()}
    assert dict(zip(found.ids.tolist(), found.scores.tolist(), strict=True)) == pytest.approx(
        expected, abs=1e-5
    )


def test_all_elements_are_read_once_the_partial_reads_have_cost_enough(sqlite_store, monkeypatch):
    monkeypatch.undo()
    sqlite_store.load(f"<d>{'<p>ink</p>' * 20_000}<p><p>quoin</p></p></d>".encode(), name="a.xml")
    sqlite_store.load(f"<d>{'<q>ink</q>' * 20_000}</d>".encode(), name="b.xml")
    with sqlite_store.database.read() as session:
        names, places = (structure_of(session).elements["p"][0].name_id,), ints([60_004, 120_000])
        found = [elements_around(session, names, lambda: places) for _ in range(4)]
    assert [each and each.ids.tolist() for each in found] == [*[[60_002, 60_003]] * 3, None]
