"""What the words of a search mean, for `search` and MATCH alike."""

import pytest

from sgmlstore import Error, Store
from sgmlstore.ranking.languages import languages, stop_words

PARAGRAPHS = {
    "initdb": "Run initdb -D to name the data directory.",
    "cluster": "A cluster is made by initdb.",
    "dump": "With pg_dump -Fc, or tar -xzf, or rsync --checksum.",
    "vacuum": "The vacuum frees disk space.",
    "auto": "Autovacuum needs space on the other disk, and ssl.",
    "schon": "Das ist schon der König.",
    "schön": "Das ist schön.",
    "schöne": "Die schöne Stadt.",
    "car": "A car is parked.",
    "automobile": "An automobile is parked.",
    "print": "活版印刷の本",
    "paint": "活版と印刷",
}
DOCUMENT = "<d>{}</d>".format("".join(f"<p n='{n}'>{text}</p>" for n, text in PARAGRAPHS.items())).encode()


@pytest.fixture(scope="module")
def library(module_db_url):
    with Store(module_db_url) as store:
        store.load(DOCUMENT, name="d.xml")
        yield store


@pytest.fixture
def own(sqlite_store):
    sqlite_store.load(DOCUMENT, name="d.xml")
    return sqlite_store


def found(store, text, **options):
    return [hit.element.attributes["n"] for hit in store.search(text, within="p", **options)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("initdb -D", ["initdb", "cluster"]),
        ("pg_dump -Fc", ["dump"]),
        ("rsync --checksum", ["dump"]),
        ("tar -xzf", ["dump"]),
        ("disk -ssl", ["vacuum"]),
        ('initdb -"d"', ["cluster"]),
        *((f"{left}disk space{right}", ["vacuum"]) for left, right in ("„“", "»«", "«»", "“”", "＂＂")),
        ("「活版印刷」", ["print"]),
        ("『活版印刷』", ["print"]),
        ("disk\u3000－vacuum", ["auto"]),
        ("＋ssl disk", ["auto"]),
        ("autovac*", ["auto"]),
        ("autovac＊", ["auto"]),
        ("vacum~", ["vacuum"]),
        ("vacum", []),
        ('"disk space"~2', ["vacuum"]),
        ('"disk space"~3', ["vacuum", "auto"]),
        ("the vacuum", ["vacuum"]),
    ],
)
def test_search_and_match_agree(library, text, expected):
    hits = library.search(text, within="p")
    assert [hit.element.attributes["n"] for hit in hits] == expected
    assert all(hit.snippet.spans for hit in hits)
    rows = library.query("SELECT @n, SCORE() FROM p WHERE p MATCH ? ORDER BY 2 DESC", [text])
    assert list(rows.tuples()) == [(name, hit.score) for name, hit in zip(expected, hits, strict=True)]


def test_plain_text_has_no_operators(library):
    assert found(library, '-vacuum "ssl frees" autov*', plain=True) == ["vacuum", "auto"]


def test_an_exact_search_respects_accents_and_inflections(library):
    assert set(found(library, "schön")) == {"schon", "schön"}
    assert found(library, "SCHÖN", exact=True) == ["schön"]
    assert found(library, '"ist schon"', exact=True) == ["schon"]
    assert found(library, "ist -schön", exact=True) == ["schon"]
    assert set(found(library, "schö*", exact=True)) == {"schön", "schöne"}


def test_a_result_says_how_it_was_read(library):
    assert library.search('the +vacuum "disk space"~2 -D auto* -windows').interpretation == (
        'all of: vacuum; ranked higher with: "disk space"~2, D, auto*; none of: windows; ignored: the'
    )


@pytest.mark.parametrize(
    ("text", "suggestion"),
    [
        ('+vacum "disk spcae"', '+vacuum "disk space"'),
        ("der Könik", "der König"),
        ("vacuums -windovs", None),
        ("zzzzzz", None),
    ],
)
def test_a_word_that_is_in_no_document_gets_a_suggestion(library, text, suggestion):
    assert library.search(text).suggestion == suggestion


def test_synonyms_widen_the_search_at_their_weight(own):
    own.search_settings.import_synonyms(["car, automobile", "motor vehicle => automobile", "図書館 => 本"])
    first, second = own.search("cars", within="p")
    assert (second.snippet.html, second.score) == (
        "An <mark>automobile</mark> is parked.",
        pytest.approx(first.score / 2, abs=1e-5),
    )
    assert found(own, "+car") == ["car", "automobile"]
    assert found(own, "motor vehicles") == ["automobile"]
    assert found(own, "図書館") == ["print"]
    assert found(own, '"car"') == found(own, "car", exact=True) == ["car"]
    assert len(own.query("SELECT p FROM p WHERE p MATCH 'car'").all()) == 2
    own.search_settings.set_weights(related=0)
    assert found(own, "car") == ["car"]


def test_stop_words_follow_the_language(own):
    assert len(found(own, "das König")) == 2
    own.search_settings.language = "german"
    assert found(own, "das König") == ["schon"]
    assert len(found(own, "das ist")) == 2


def test_stop_words_come_for_the_stemmers_languages_and_spare_nouns():
    assert {language for language in languages() if not stop_words(language)} <= {
        "nepali",
        "tamil",
        "yiddish",
    }
    assert {"der", "für"} <= stop_words("german") and not {"gott", "mensch", "zeit"} & stop_words("german")


def test_an_exact_search_reads_joined_words_as_a_phrase(library):
    assert set(found(library, "disk-space")) == {"vacuum", "auto"}
    assert found(library, "disk-space", exact=True) == ["vacuum"]
    assert found(library, "disk_sp*", exact=True) == ["vacuum"]
    assert library.search("o'clock a/b, c", exact=True).interpretation == """any of: "o'clock", "a/b", "c\""""


@pytest.mark.parametrize(
    ("language", "forms"),
    [
        ("german", "Söhne Soehne Sohn"),
        ("russian", "идет идёт"),
        ("french", "appliquer applications"),
        ("dutch", "apparaat apparaten"),
        ("indonesian", "buka membuka dibuka"),
        ("serbian", "датотека датотеке"),
    ],
)
def test_every_inflection_is_found_wherever_the_stemmer_changes_it(store, language, forms):
    forms = forms.split()
    paragraphs = "".join(f"<p n='{form}'>{form}</p>" for form in [*forms, "other"])
    store.load(f"<d>{paragraphs}</d>".encode(), name="d.xml")
    store.search_settings.language = language
    for form in forms:
        assert [hit.snippet.html for hit in store.search(form, within="p")] == [
            f"<mark>{each}</mark>" for each in forms
        ]


def test_a_search_says_where_except_belongs(library):
    with pytest.raises(Error, match="a concordance takes EXCEPT"):
        library.search("disk", within="d EXCEPT p")
