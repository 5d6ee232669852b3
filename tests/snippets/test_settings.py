"""Language, weights, synonyms, path rules and saved snippets."""

import pytest

from sgmlstore import Error, NotFound, ReadError, Store
from sgmlstore.ranking.synonyms import parse_synonyms
from sgmlstore.storage.settings import set_setting

TRAVEL = (
    b"<d><p>Trains leave the town hourly.</p><p>An automobile is slower.</p><p>No car is needed here.</p></d>"
)
PAGE = b"""<!DOCTYPE html><title>Site</title><div id="teaser"><p>Apples are on offer.</p></div>
<div id="story"><h2>Harvest</h2><p class="ad">Buy apples.</p><p>This year the apples ripened late.</p>
</div>"""


def test_solr_synonyms():
    lines = ["# a comment", "", "Couch, sofa", r"i-pod, i\,pod => iPod", "lone"]
    assert set(parse_synonyms(lines)) == {("couch", "sofa"), ("sofa", "couch"), ("i pod", "ipod")}


@pytest.mark.parametrize("line", ["a => b => c", "a =>", ",".join(map(str, range(300))), "a, " + "b " * 200])
def test_a_wrong_line_is_refused_with_its_place(line):
    with pytest.raises(ReadError, match=r"^words.txt:2: "):
        list(parse_synonyms(["a, b", line], "words.txt"))


def test_related_words_count_for_less_unless_the_weights_say_otherwise(store, tmp_path):
    store.load(TRAVEL, name="travel.xml")
    file = tmp_path / "synonyms.txt"
    file.write_text("car, automobile\r\nmotor vehicle => automobile\r\n", encoding="utf-8-sig")
    assert [store.search_settings.import_synonyms(file) for _ in range(2)] == [3, 3]

    def best(query):
        return store.snippet("travel.xml", query, length=30).html

    assert best("motor vehicles") == "An <mark>automobile</mark> is slower."
    assert best("cars") == "No <mark>car</mark> is needed here."
    store.search_settings.set_weights(related=5)
    assert best("cars") == "An <mark>automobile</mark> is slower."
    store.search_settings.clear_synonyms()
    assert best("motor vehicles") == "Trains leave the town hourly."


def test_wrong_settings_change_nothing(sqlite_store, tmp_path):
    sqlite_store.load(TRAVEL, name="travel.xml")
    settings = sqlite_store.search_settings
    settings.import_synonyms(["a, b"])
    (tmp_path / "latin.txt").write_bytes(b"a, c\ncaf\xe9, bar\n")
    with pytest.raises(ReadError, match=r"latin.txt:2: .*UTF-8"):
        settings.import_synonyms(tmp_path / "latin.txt", replace=True)
    with pytest.raises(Error, match="entity weight"):
        settings.set_weights(query=2, entity=float("nan"))
    with pytest.raises(Error, match="german"):
        settings.language = "klingon"
    with pytest.raises(Error, match="column 8"):
        settings.set_rule("*", content="div[@a=]")
    with pytest.raises(Error, match="ends at an element"):
        settings.set_rule("*", title="div/@title")
    with pytest.raises(NotFound):
        settings.remove_rule("*")
    assert (len(settings.synonyms), settings.weights.query, settings.language) == (2, 1, "english")


def test_the_language_is_kept_in_the_store(store, db_url):
    store.load("<p>Die Häuser sind alt.</p>".encode(), name="de.xml")
    assert store.snippet("de.xml", "Haus").spans == []
    with Store(db_url) as other:
        other.search_settings.language = "german"
    assert store.snippet("de.xml", "Haus").spans == [(4, 10)]


def test_path_rules_hold_for_the_names_that_fit(store):
    for name in "news/a.html", "shop/a.html":
        store.load(PAGE, name=name)
    settings = store.search_settings
    settings.set_rule("*.html", content="//article")
    settings.set_rule("news/*.html", content="/html/body/div[@id='story']", stop="div[2]/P[@class]")
    assert store.snippet("news/a.html", "apples").text == "Harvest … This year the apples ripened late."
    assert "on offer" in store.snippet("shop/a.html", "apples").text
    settings.remove_rule("news/*.html")
    assert "on offer" in store.snippet("news/a.html", "apples").text


def test_a_rule_takes_any_filter_of_dql(sqlite_store):
    sqlite_store.load(PAGE, name="a.html")
    sqlite_store.search_settings.set_rule("*", stop="(p | div)[@class LIKE 'a%' OR @id = 'teaser']")
    assert "apples ripened" in (text := sqlite_store.snippet("a.html", "apples", length=400).text)
    assert "Buy" not in text and "offer" not in text


def test_a_rule_that_the_first_release_saved_still_holds(store):
    store.load(b"""<TEI.2><p n="it's">Old ink.</p><p>New ink.</p><p.s>Red ink.</p.s></TEI.2>""", name="a.xml")
    saved = {"pattern": "*", "title": None, "content": [], "stop": ['/tei.2/p[@n="it\'s"]', "P.S[1]"]}
    with store.database.write() as session:
        set_setting(session, "snippet_rules", [saved])
    assert store.snippet("a.xml", "ink").text == "New ink."
    store.search_settings.set_rule("other", stop="p")
    assert store.search_settings.rules[0].stop == ("""/"TEI.2"/p[@n='it''s']""", '"p.s"[1]')


def test_saved_snippets_go_with_their_document(store):
    store.load(TRAVEL, name="travel.xml")
    store.load(PAGE, name="page.html")
    settings = store.search_settings
    store.snippet("travel.xml", "unsaved")
    store.snippet("travel.xml", "car", length=10, save=True)
    car = store.snippet("travel.xml", "car", save=True)
    apples = store.snippet("page.html", "apples", save=True)
    assert settings.saved_snippets() == [("travel.xml", "car", car), ("page.html", "apples", apples)]
    assert settings.saved_snippets("page.html", "car") == []
    store.load(TRAVEL.replace(b"car", b"bus"), name="travel.xml")
    store.delete("page.html")
    with store.database.read() as session:
        assert session.connection.execute(store.database.tables.saved_snippet.select()).all() == []


def test_saved_snippets_can_be_forgotten(store):
    store.load(TRAVEL, name="travel.xml")
    for query in "car", "trains\0":
        store.snippet("travel.xml", query, save=True)
    assert store.search_settings.forget_snippets("travel.xml", "trains\0") == 1
    assert [saved.query for saved in store.search_settings.saved_snippets()] == ["car"]


@pytest.mark.parametrize("wrong", [{"pattern": None}, {"title": ["h1"]}, {"stop": None}, {"content": [1]}])
def test_a_rule_of_the_wrong_types_is_not_stored(sqlite_store, wrong):
    sqlite_store.load(b"<a>ink</a>", name="a.xml")
    with pytest.raises(Error, match="must be strings"):
        sqlite_store.search_settings.set_rule(**{"pattern": "*", **wrong})
    assert sqlite_store.snippet("a.xml", "ink").text == "ink"
