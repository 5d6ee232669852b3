"""What the page is told, on every database."""

import os
from xml.etree import ElementTree

import pytest

from sgmlstore import Store
from sgmlstore.web.advice import load_command
from sgmlstore.web.app import create_app
from sgmlstore.web.labels import shortest_labels
from tests.cli.slow import SLOW, slow_url  # noqa: F401
from tests.manual import MANUAL
from tests.web.samples import recipes

ODD_NAMES = """<r xmlns:x="u" from="1" x:from="2" A="3" a="4">
    <select>1</select><Item>2</Item><item>3</item><x:item>4</x:item><a.b>5</a.b><章>6</章><end>7</end></r>"""
# Sections that close many levels at once, and a text that fills pages in which no element starts.
UNEVEN = (
    "<u>"
    + "".join(
        "<s n='1'>" * (n % 7) + f"<p>a &lt; {n} {'word ' * 150}</p><e/>" + "</s>" * (n % 7)
        for n in range(300)
    )
    + f"<s><b>before</b>{'long text ' * 20_000}</s><!-- note --></u>"
)


@pytest.fixture(scope="module")
def stored(module_db_url):
    with Store(module_db_url) as store:
        store.load(MANUAL)
        for name, text in {"odd.xml": ODD_NAMES, "uneven.xml": UNEVEN, **recipes()}.items():
            store.load(text.encode(), name=name)
        yield store


@pytest.fixture(scope="module")
def client(stored):
    return create_app(stored, 60).test_client()


def get(client, route, /, **values):
    response = client.get(f"/api/{route}", query_string=values)
    assert response.status_code == 200, response.text
    return response.json


def root_of(store, name):
    return next(document.root for document in store.documents() if document.name == name)


def test_every_name_and_attribute_starts_a_query_for_just_that(client, stored):
    [top] = [path for path in get(client, "structure")["paths"] if path["name"] == "r"]
    expected = {
        child["id"]: child["sample"]["text"] for child in get(client, "structure", parent=top["id"])["paths"]
    }
    assert list(expected.values()) == list("1234567")
    attributes = stored.element(root_of(stored, "odd.xml")).attributes
    expected |= {each["id"]: attributes[each["name"][1:]] for each in top["attributes"]}
    for path, text in expected.items():
        dql = get(client, "structure/query", path=path)["dql"]
        assert [str(cell) for (cell,) in stored.query(dql)] == [text], dql


def test_the_suggested_queries_and_sections_give_rows(client, stored):
    overview = get(client, "overview")
    assert overview["documents"] == 5
    assert len(overview["queries"]) == 3 and all(stored.query(dql).all() for dql in overview["queries"])
    assert overview["sections"][:2] == ["chapter", "sect1"]
    assert get(client, "search", words="solvent", within="sect1")["hits"][0]["title"] == "Cleaning"


def test_counts_follow_a_load_that_brings_no_new_path(store):
    client = create_app(store, 60).test_client()
    for count in (1, 2):
        store.load(b"<a>text</a>", name=f"copy {count}")
        assert [path["count"] for path in get(client, "structure")["paths"]] == [count]


@pytest.mark.parametrize("toward", ["later", "earlier"])
def test_windows_join_into_the_document_and_each_knows_what_is_open(client, stored, toward):
    [document] = [each for each in stored.documents() if each.name == "uneven.xml"]
    windows, at = [], document.root if toward == "later" else document.last_id
    while at:
        windows.append(get(client, "window", at=at, toward=toward))
        at = windows[-1][toward]
    assert len(windows) > 4
    builder, opened = ElementTree.TreeBuilder(), []
    for window in windows if toward == "later" else reversed(windows):
        assert window["open"] == opened
        for event in window["events"]:
            if isinstance(event, dict):
                opened.append(event)
                builder.start(event["name"], dict(event["attributes"]))
            elif event is None:
                builder.end(opened.pop()["name"])
            else:
                builder.data(event)
    original = ElementTree.fromstring(UNEVEN)
    assert ElementTree.tostring(builder.close()) == ElementTree.tostring(original)


def test_a_long_cell_is_cut_on_the_page_and_whole_in_a_download(client):
    dql = "SELECT s[b] FROM u"
    [[cell]] = client.post("/api/query/rows", json={"dql": dql}).json["rows"]
    assert len(cell["text"]) < 1000 < 200_000 < cell["length"]
    response = client.get("/api/query/download", query_string={"dql": dql, "format": "markup"})
    assert (response.mimetype, response.headers["Content-Disposition"]) == (
        "text/plain",
        "attachment; filename=rows.txt",
    )
    with response:
        assert response.text.count("long text") == 20_000


@pytest.mark.parametrize(
    ("method", "route", "values", "message"),
    [
        ("GET", "structure", {"parent": "-1"}, "parent must be a whole number"),
        ("GET", "structure", {"parent": "9" * 18}, "no stored document has this path"),
        ("GET", "window", {"at": "9" * 30}, "at must be a whole number"),
        ("GET", "window", {"at": 1, "toward": "up"}, "toward must be one of around, earlier, later"),
        ("GET", "search", {}, "words must be text"),
        ("GET", "search", {"words": "a\0"}, "words holds a NUL"),
        ("GET", "query/download", {"dql": "SELECT nothing FROM book"}, "no element named nothing"),
        ("POST", "query/rows", [], "the request must be an object"),
        ("POST", "query/rows", {"dql": "SELECT '\ud800' FROM book"}, "not valid Unicode"),
        ("POST", "query/rows", {"dql": " " * 3_000_000}, "exceeds the capacity limit"),
        ("POST", "query/assist", {"dql": "", "cursor": 1.5}, "cursor must be a whole number"),
        ("POST", "rule/teach", {}, "click a value first"),
        ("POST", "rule/teach", {"examples": [{"values": []}]}, "at least one value"),
        ("POST", "rule/teach", {"examples": [{"values": [1]}]}, "a value must be an object"),
        (
            "POST",
            "rule/teach",
            {"examples": [{"values": [{"field": "f", "element": 2**70}]}]},
            "no stored element",
        ),
        ("POST", "rule/records", {"rule": "{}"}, "not an exported rule"),
        ("POST", "search", {"words": "a", "chosen": [["@id"]]}, "a facet and a value"),
        ("DELETE", "rules", {"name": "unknown"}, "no rule named 'unknown'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_explained(client, method, route, values, message):
    response = client.open(
        f"/api/{route}", method=method, **{"query_string" if method == "GET" else "json": values}
    )
    assert 400 <= response.status_code < 500
    assert message in response.json["error"]


def test_queries_and_searches_stop_at_the_time_limit(slow_url):  # noqa: F811
    with Store(slow_url) as store:
        assert (
            create_app(store, 0.2).test_client().post("/api/query/rows", json={"dql": SLOW}).status_code
            == 504
        )
        assert create_app(store, 1e-9).test_client().get("/api/search?words=1").status_code == 504
        assert store.timeout is None


def teach(client, **fields):
    values = [{"field": field, "element": element} for field, element in fields.items()]
    return client.post("/api/rule/teach", json={"examples": [{"values": values}]}).json["json"]


def test_a_field_named_document_keeps_its_own_column(client, stored):
    [(tofu,)] = stored.query("SELECT ID(a) FROM li WHERE a = 'Tofu'")
    request = {"rule": teach(client, document=tofu), "format": "json"}
    with client.post("/api/rule/download", json=request) as response:
        assert {"_document": "soup.html", "document": "Miso"} in response.json


def test_no_name_in_a_request_is_taken_for_a_file(client, stored, monkeypatch):
    """The store takes a path for the document that came from it. The server has no way to hand one on."""
    path, looked_up = os.path.relpath(MANUAL), []
    assert stored.export(path)
    rule = stored.learn("soup.html", [{"name": "Tofu"}]).to_json().replace("soup.html", path)
    example = {"document": path, "values": [{"field": "f", "element": path, "text": "Inking"}]}
    monkeypatch.setattr(os.path, "realpath", lambda name, **options: looked_up.append(name) or name)
    answers = [
        client.get("/api/element", query_string={"id": path}),
        client.get("/api/window", query_string={"at": path}),
        client.post("/api/rule/records", json={"rule": rule, "within": path}),
        client.post("/api/rule/report", json={"rule": rule}),
        client.post("/api/rule/teach", json={"examples": [example]}),
        client.get("/api/rule", query_string={"name": path}),
    ]
    assert all(400 <= answer.status_code < 500 for answer in answers)
    assert looked_up == []


def test_learning_and_running_a_rule_stop_at_the_time_limit(client, stored):
    [(tofu,)] = stored.query("SELECT ID(a) FROM li WHERE a = 'Tofu'")
    hasty, rule = create_app(stored, 1e-9).test_client(), teach(client, name=tofu)
    request = {"rule": rule, "within": tofu, "examples": [{"values": [{"field": "again", "element": tofu}]}]}
    for route in ("teach", "records", "report"):
        answer = hasty.post(f"/api/rule/{route}", json=request)
        assert answer.status_code == 504
        assert "work on the rule was stopped" in answer.json["error"]
    assert hasty.post("/api/rule/total", json=request).json["is_exact"] is False
    assert client.post("/api/rule/total", json=request).json == {"total": 3, "is_exact": True}


def test_links_the_outline_and_matches_are_found_on_every_database(store):
    page = '<page xmlns="http://projectmallard.org/1.0/" id="{0}"><title>About {0}</title>{1}</page>'.format
    title = "A part whose title is too long for its row"
    section = f'<section id="s"><title>{title}</title><p>An<em>nual</em></p></section>'
    store.load(page("a", '<p><link xref="b#s"/><link xref="c"/></p>').encode(), name="/help/a.page")
    store.load(page("b", section).encode(), name="/help/b.page")
    client, (a, b) = create_app(store, 60).test_client(), (each.root for each in store.documents())
    whole, part = get(client, "outline", at=b)["entries"]
    assert (whole["title"], whole["level"], part["level"]) == ("About b", 1, 2)
    links = [each["link"] for each in get(client, "window", at=a)["events"] if each and "link" in each]
    assert links == [{"at": part["at"], "title": title}, None]
    for words, parts in (("annual", ["An", "nual"]), ("nual", ["nual"])):
        marks = [
            each
            for each in get(client, "window", at=b, words=words)["events"]
            if type(each) is dict and "mark" in each
        ]
        assert [each["mark"] for each in marks] == parts
        assert get(client, "match", at=b, words=words) == {"at": marks[0]["text_id"], "nth": 0}


def test_labels_are_short_and_tell_documents_apart():
    labels = {
        "/a/x/doc/index.html": "x/doc/index.html",
        "/a/y/doc/index.html": "y/doc/index.html",
        "/a/y/doc/other.html": "doc/other.html",
        "doc/index.html": "doc/index.html",
        "https://one.example/a/b/c": "one.example/a/b/c",
        "https://two.example/": "https://two.example/",
        "http://two.example/": "http://two.example/",
    }
    found = shortest_labels(labels)
    assert {name: found[name] for name in labels} == labels


def test_the_advised_command_names_the_database_and_the_schema_but_no_password():
    with Store(
        "postgresql://ada:secret@localhost/docs?sslmode=require&password=secret", schema="old"
    ) as store:
        url = "postgresql://ada:***@localhost/docs?sslmode=require"
        assert load_command(store.database) == f"sgmlstore load --db '{url}' --schema old PATH"
