"""Plans that only wide documents get."""

from concurrent.futures import ThreadPoolExecutor

from tests.dql.reference import Collection, evaluate

SIBLINGS = 500


def test_paths_and_meetings_in_a_wide_nest(store):
    inner = "".join(f"<div><h>t{n}</h><p><b>in</b></p></div><p><b>out</b></p>" for n in range(SIBLINGS))
    store.load(f"<div><h>top</h>{inner}</div>".encode(), name="wide.xml")
    assert store.query("SELECT PATH(b) FROM p LIMIT 2 OFFSET 998").all() == [
        ("/div/div[500]/p/b",),
        ("/div/p[500]/b",),
    ]
    dql = "SELECT b, COUNT(*) FROM div WHERE h = 't7' GROUP BY b"
    assert store.query(dql).all() == [("out", SIBLINGS), ("in", 1)]


def test_a_filter_finds_the_enclosing_element_among_many(store):
    items = "".join(f'<d k="item" n="{n}"><d k="name"><a>{n}</a></d></d>' for n in range(SIBLINGS))
    store.load(f"<r>{items}<d><a>loose</a></d></r>".encode(), name="shop.xml")
    dql = "SELECT a, d[@k = 'item']/@n FROM r LIMIT 2 OFFSET 499"
    assert store.query(dql, elements="text").all() == [("499", "499"), ("loose", None)]


def test_many_columns_keep_the_rows_that_differ_only_in_a_neighbour(store):
    attributes = " ".join(f'a{n}="{n}"' for n in range(30))
    store.load(f"<l><b>before</b><l><i {attributes}>x</i></l></l>".encode(), name="l.xml")
    columns = ", ".join(f"i/@a{n}" for n in range(30))
    found = store.query(f"SELECT i, PREVIOUS(i, b), {columns} FROM l", elements="text")
    assert [row[:2] for row in found] == [("x", "before"), ("x", None)]


def test_a_word_search_on_one_of_many_columns(store):
    store.load(f"<r><i>{''.join(f'<c{n}>{n}</c{n}>' for n in range(30))}</i><i/></r>".encode(), name="r.xml")
    columns = ", ".join(f"c{n}" for n in range(30))
    for operator in ("CONTAINS", "MATCH"):
        assert len(store.query(f"SELECT {columns} FROM i WHERE NOT c7 {operator} '8'").all()) == 1


def test_equal_paths_are_joined_through_the_value_index(store):
    targets = "".join(f'<s id="s{n}" n="{n}.0"/>' for n in range(SIBLINGS))
    links = '<x to="s7"/><x to="gone"/><x to="9"/>'
    store.load(f"<r>{targets}{links}</r>".encode(), name="a.xml")
    store.load(b'<r><x to="s8"/></r>', name="b.xml")
    for condition, found in [
        ("@to = //s/@id", ["s7"]),
        ("@to = //s/@n", ["9"]),
        ("@to = //s[@n > 7]/@id", []),
        ("@to = //s/@id AND //s/@n = 8", []),
        ("NOT @to = //s/@*", ["gone", "s8"]),
    ]:
        assert [to for (to,) in store.query(f"SELECT @to FROM x WHERE {condition}")] == found


def test_threads_plan_one_query_at_once(rows):
    dql = "SELECT chapter/@id FROM magazine WHERE price = :p OR paragraph LIKE :p LIMIT 77"
    answers = {9: [("c1",)], "15": [("c2",)], "%Rag%": [("c2",)], None: [], "x" * 200: []}
    values = [*answers] * 8
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(lambda p: rows(dql, {"p": p}), values)) == [answers[p] for p in values]


def test_two_filters_tell_many_namesakes_apart(store):
    acts = "".join(f'<d k="act" n="{n}"><d k="scene" n="{n}.1"/></d>' for n in range(60))
    store.load(
        f"<r><play>{acts}</play><play>{acts}<d k='scene' n='loose'/></play></r>".encode(), name="p.xml"
    )
    found = store.query("SELECT d[@k = 'act']/@n, d[@k = 'scene']/@n FROM play").all()
    assert found[:60] == [(str(n), f"{n}.1") for n in range(60)]
    assert found[60:] == [(str(n), scene) for n in range(60) for scene in (f"{n}.1", "loose")]


def test_equal_references_are_followed_once_in_each_document(store):
    def play(*names):
        cast = "".join(f'<p id="p{n}" k="{n % 2}"><name>{name}</name></p>' for n, name in enumerate(names))
        whos = ['who="#p2 #p0"', 'who="#p1"', "", 'who="#gone"', 'who="#p0 p0"', 'who="#p1"', 'who="p2"']
        speeches = "".join(f"<sp {who}>{'<l/>' * (n % 4)}</sp>" for n, who in enumerate(whos * 5))
        return f"<r>{cast}{speeches}</r>"

    documents = {"a.xml": play("Ann", "Bo", "Cy"), "b.xml": play("Di", "Ann")}
    for name, xml in documents.items():
        store.load(xml.encode(), name=name)
    for dql in [
        "SELECT REF(@who)/name, COUNT(*) FROM sp GROUP BY 1",
        "SELECT DISTINCT REF(@who)/name FROM sp",
        "SELECT REF(@who)/@k, COUNT(*), COUNT(l) FROM sp GROUP BY 1",
        "SELECT REF(@who)/name, COUNT(l) FROM sp WHERE REF(@who)/@k = 0 GROUP BY 1",
    ]:
        if store.database.backend == "sqlite":
            assert "equal attributes" in store.explain(dql).plan
        assert store.query(dql, elements="text").all() == evaluate(Collection(documents), dql)
