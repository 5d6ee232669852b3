from collections import defaultdict
from statistics import mean

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchmarks.extraction import measure, read_tasks
from sgmlstore import Store


def test_the_shared_tasks(shared, tmp_path):
    scores = defaultdict(list)
    for folder, task in read_tasks(shared / "extraction" / "tasks", shared / "extraction" / "harder").items():
        with Store(tmp_path / f"{folder.name}.db") as store:
            scores[task["kind"]].append(measure(store, folder, task).scores[0])
    assert {kind: mean(each) >= 0.95 for kind, each in scores.items()} == {
        "detail": True,
        "list": True,
        "nested": True,
    }


WORDS = st.sampled_from(["ash", "box", "Elm:", "4", "4.5", "(yew)", "oak, fir", "木", "-", " ", "\n"])
NAMES = st.sampled_from(["div", "div class=a", "p", "b", "a href=ash", "ul", "li", "dl", "dt", "dd",
                         "h2", "br", "pre", "table", "tr", "td", "td rowspan=2", "span class=b"])  # fmt: skip
MARKUP = st.recursive(
    WORDS,
    lambda inner: st.builds(
        lambda name, parts: f"<{name}>{' '.join(parts)}</{name.split()[0]}>",
        NAMES,
        st.lists(inner, max_size=4),
    ),
    max_leaves=25,
)
PAGES = st.lists(st.lists(MARKUP, min_size=2, max_size=5).map("".join), min_size=1, max_size=3)


@settings(derandomize=True, max_examples=150, deadline=None, suppress_health_check=list(HealthCheck))
@given(pages=PAGES, data=st.data())
def test_on_any_page_a_rule_gives_its_examples(sqlite_store, pages, data):
    for number, page in enumerate(pages):
        sqlite_store.load(f"<body>ash {page}".encode(), name=str(number), syntax="html")
    present = [
        word for word in ("ash", "box", "Elm", "4", "yew", "oak", "fir", "木") if word in f"ash {pages[0]}"
    ]
    fields = st.fixed_dictionaries(
        dict.fromkeys(data.draw(st.sampled_from(["a", "ab"])), st.sampled_from(present))
    )
    examples = data.draw(st.lists(fields, min_size=1, max_size=3))
    rule = sqlite_store.learn("0", examples)
    found = sqlite_store.extract(rule, "0")
    assert all(example in found for example in examples)
    assert sqlite_store.extract(rule) == sqlite_store.extract(
        rule, [it.name for it in sqlite_store.documents()]
    )
