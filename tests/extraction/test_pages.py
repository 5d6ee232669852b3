"""One record on each page."""

import pytest


def film(title, facts, extra=""):
    rows = "".join(f"<tr><th>{label}<td>{value}" for label, value in facts.items())
    return (
        f"<title>{title} | Films</title><div id=top><a>Home</a><a>Metropolis</a></div>{extra}"
        f"<div id=main><h1>{title}</h1><table class=facts>{rows}</table></div>"
    )


FILMS = [
    film("Metropolis", {"Director": "Fritz Lang", "Year": "1927", "Length": "153 min"}),
    film("Safety Last", {"Directors": "Newmeyer and Taylor", "Length": "73 min"}, "<div><p>Restored!</div>"),
    film("Nosferatu", {"Country": "Germany", "Year": "1922", "Director": "F. W. Murnau", "Length": "94 min"}),
]
WANTED = [
    [("Metropolis", "Fritz Lang", "1927")],
    [("Safety Last", "Newmeyer and Taylor", None)],
    [("Nosferatu", "F. W. Murnau", "1922")],
]


@pytest.mark.parametrize("loaded", [1, 3])
def test_labels_find_rows_that_move_or_are_missing(taught, loaded):
    example = {"title": "Metropolis", "director": "Fritz Lang", "year": "1927"}
    other_kind = "<div id=main><h1>About us</h1><p>We like films.</div>"
    assert taught(FILMS[:loaded], example, later=[*FILMS[loaded:], other_kind]) == [*WANTED, []]


def test_one_labelled_value_is_no_list(taught):
    assert taught(FILMS, {"length": "153 min"}) == [[("153 min",)], [("73 min",)], [("94 min",)]]


@pytest.mark.parametrize(
    ("form", "shown", "other"),
    [
        ("<p class=c>Price: {}</p>", "$9", "$1,200.50"),
        ("<p>Colour: red</p><p>Price: {} (with tax)</p>", "$9", "on request"),
        ("<p><b>Size:</b> 4<br><b>Price:</b> {}<br><b>Stock:</b> 2</p>", "$9", "$12"),
        ("<address>12 High St<br>{}<br>England</address>", "Ely", "St Ives"),
        ("<h1>{}<a class=anchor>#</a></h1>", "Kettle", "Frying pan"),
        ("<p>価格：{}（税込）</p>", "九百円", "時価"),
        ("<p><a class=next href='{}'>Next</a></p>", "/page/2", "/page/3?a=b"),
        ("<p><img class=photo src='/img/{}.jpg'></p>", "4711", "42"),
    ],
)
@pytest.mark.parametrize("loaded", [1, 2])
def test_a_value_may_be_a_part_or_an_attribute(taught, form, shown, other, loaded):
    pages = [form.format(shown), form.format(other)]
    assert taught(pages[:loaded], {"value": shown}, later=pages[loaded:]) == [[(shown,)], [(other,)]]


@pytest.mark.parametrize(
    "typed", ["  Tom's\ncafé  no. 5 ", "Ｔｏｍ’ｓ cafe\u0301\u00a0no.5", "TOM'S CAFÉ NO. 5"]
)
def test_the_spelling_of_an_example_is_forgiven(taught, typed):
    assert taught(["<h1>Tom’s <i>ca&shy;fé</i>&nbsp;no.　５</h1>"], {"name": typed}) == [
        [("Tom’s ca\xadfé no. ５",)]
    ]


def test_a_variant_of_the_template_gets_a_second_route(taught):
    goods = [("Mug", "price", "$4.00"), ("Pan", "sale", "$9.50"), ("Jug", "gone", "Sold out for now")]
    pages = ["<h1>{}</h1><div class=buy><span class={}>{}</span></div>".format(*each) for each in goods]
    found = taught(pages, {"name": "Mug", "price": "$4.00"})
    assert found[1:] == [[("Pan", "$9.50")], [("Jug", None)]]


def test_an_example_from_another_page_refines(sqlite_store):
    sqlite_store.load(b"<h1>Mug</h1><p><b class=price>$4</b> each", name="a", syntax="html")
    sqlite_store.load(
        b"<h1>Pan</h1><div><i class=offer>two for nine</i> today</div>", name="b", syntax="html"
    )
    sqlite_store.learn("a", [{"name": "Mug", "price": "$4"}], name="goods")
    assert sqlite_store.extract("goods", "b") == [{"name": "Pan", "price": None}]
    sqlite_store.rules.refine("goods", "b", [{"name": "Pan", "price": "two for nine"}])
    assert [record["price"] for record in sqlite_store.extract("goods")] == ["$4", "two for nine"]


def test_a_page_marked_wrong_gives_nothing(sqlite_store):
    for name, kind in [("Mug", "product"), ("Pan", "product"), ("Terms", "legal"), ("Privacy", "legal")]:
        sqlite_store.load(
            f"<body class={kind}><div id=m><h1>{name}</h1></div>".encode(), name=name, syntax="html"
        )
    rule = sqlite_store.learn("Mug", [{"name": "Mug"}])
    (terms,) = sqlite_store.extract(rule, "Terms")
    refined = sqlite_store.rules.refine(rule, wrong=[terms])
    assert sqlite_store.extract(refined) == [{"name": "Mug"}, {"name": "Pan"}]


def test_the_main_value_is_preferred_to_its_like_among_related_items(taught):
    def page(name, price, *related):
        items = "".join(f"<li><b>Price:</b> <span class=cost>{each}</span>" for each in related)
        return f"<div><h1>{name}</h1><ul class=related>{items}</ul></div><div><div><p class=buy>{price}"

    pages = [page("Mug", "$4", "$4", "$7"), page("Pan", "$9", "$3", "$5"), page("Jug", "$6", "$8", "$2")]
    assert taught(pages, {"name": "Mug", "price": "$4"})[1:] == [[("Pan", "$9")], [("Jug", "$6")]]
