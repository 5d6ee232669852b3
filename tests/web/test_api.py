"""What the page is told, on every database."""

import os
from xml.etree import ElementTree

import pytest

from sgmlstore import Store
from sgmlstore.web.app import create_app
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
    expected |= {each["id"]: attributes[each["name"]] for each in top["attributes"]}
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
    assert "Content-Length" not in response.headers  # it streams
    assert (response.mimetype, response.headers["Content-Disposition"]) == (
        "text/plain",
        "attachment; filename=rows.txt",
    )
    assert response.text.count("long text") == 20_000


def test_a_field_named_document_keeps_its_own_column(client, stored):
    [(tofu,)] = stored.query("SELECT ID(a) FROM li WHERE a = 'Tofu'")
    lesson = {"examples": [{"values": [{"field": "document", "element": tofu}]}]}
    draft = client.post("/api/extract/learn", json=lesson).json["draft"]
    assert {"_document": "soup.html", "document": "Miso"} in get(
        client, "extract/download", draft=draft, format="json"
    )


def test_no_name_in_a_request_is_taken_for_a_file(client, stored, monkeypatch):
    """The store takes a path for the document that came from it. The server has no way to hand one on."""
    path, looked_up = str(MANUAL), []
    assert stored.export(os.path.relpath(path))
    rule = stored.learn("soup.html", [{"name": "Tofu"}]).to_json().replace("soup.html", path)
    draft = client.post(
        "/api/extract/learn", json={"base": stored.learn("soup.html", [{"name": "Tofu"}], name="r").name}
    )
    example = {"document": path, "values": [{"field": "f", "element": path, "text": "Inking"}]}
    monkeypatch.setattr(os.path, "realpath", lambda name, **options: looked_up.append(name) or name)
    answers = [
        client.get("/api/element", query_string={"id": path}),
        client.get("/api/window", query_string={"at": path}),
        client.get("/api/extract/records", query_string={"draft": draft.json["draft"], "within": path}),
        client.get("/api/extract/download", query_string={"draft": rule}),
        client.post("/api/extract/learn", json={"examples": [example]}),
        client.post("/api/extract/learn", json={"base": path}),
        client.put("/api/rules", json={"name": "other", "draft": rule}),
    ]
    assert [answer.status_code for answer in answers] == [400, 400, 400, 404, 400, 404, 404]
    assert looked_up == []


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
        ("POST", "extract/learn", {}, "click a value first"),
        ("POST", "extract/learn", {"examples": [{"values": []}]}, "at least one value"),
        ("POST", "extract/learn", {"examples": [{"values": [1]}]}, "a value must be an object"),
        (
            "POST",
            "extract/learn",
            {"wrong": [{"values": [{"field": "f", "element": 2**70}]}]},
            "no stored element",
        ),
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


def test_learning_and_running_a_rule_stop_at_the_time_limit(sqlite_store):
    sqlite_store.load(b"<ul><li>Ash<li>Box<li>Elm</ul>", name="trees.html")
    ids = [element.id for (element,) in sqlite_store.query("SELECT li FROM li")]
    lesson = {"examples": [{"values": [{"field": "tree", "element": each}]} for each in ids[:2]]}
    app = create_app(sqlite_store, 60)
    client = app.test_client()
    shown = {"draft": client.post("/api/extract/learn", json=lesson).json["draft"], "within": ids[0]}
    assert len(client.get("/api/extract/records", query_string=shown).json["records"]) == 3
    app.extensions["store"].timeout = 1e-9
    for answer in (
        client.post("/api/extract/learn", json=lesson),
        client.get("/api/extract/records", query_string=shown),
    ):
        assert answer.status_code == 504
        assert "work on the rule was stopped" in answer.json["error"]
    assert (
        len(sqlite_store.extract(sqlite_store.learn("trees.html", [{"tree": "Ash"}, {"tree": "Box"}]))) == 3
    )
