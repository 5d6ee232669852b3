"""Many records on a page."""

import subprocess
import sys

import pytest

from tests.manual import ROOT

RECIPES = ROOT / "examples" / "recipes.html"
CURRY, FISH = "Lentil curry", "Mackerel with grated radish"
INGREDIENTS = [
    (CURRY, "Red lentils", "250 g"), (CURRY, "Curry paste", "2 tbsp"), (CURRY, "Carrots", "2"),
    (CURRY, "Onions", "2"), (CURRY, "Coconut milk", "1 tin"), (FISH, "Mackerel", "2 fillets"),
    (FISH, "Salt", None), (FISH, "Radish", "150 g"), (FISH, "Soy sauce", "2 tbsp"),
]  # fmt: skip
OTHER_KIND = (
    "<h2>Contact</h2><ul><li>Phone</li><li>Post</li></ul><table><tr><td>a</td></tr></table><p>Write.</p>"
)


def records(fields, *rows):
    return [dict(zip(fields.split(), row, strict=True)) for row in rows]


def table(*rows):
    return "<table>" + "".join("<tr>" + "".join(f"<td>{it}" for it in row) for row in rows) + "</table>"


@pytest.mark.parametrize("shown", [(0, 1), (0, 2), (2, 3), (0, 4), (1, 8), (5, 7), (4, 0), (0,), (0, 1, 5)])
def test_any_examples_give_every_ingredient_of_every_recipe(taught, shown):
    examples = records("recipe name amount", *(INGREDIENTS[at] for at in shown))
    assert taught([RECIPES.read_text("utf-8")], *examples, later=[OTHER_KIND]) == [INGREDIENTS, []]


def test_the_example_program_runs():
    run = subprocess.run(
        [sys.executable, RECIPES.with_suffix(".py")], capture_output=True, text=True, check=True
    )
    assert run.stdout.splitlines()[-1].split() == f"{FISH} Soy sauce 2 tbsp".split()


def test_japanese_with_width_forgiven_and_the_heading_given_once(taught):
    page = (
        "<h1>肉じゃが</h1><dl><dt>豚肉<dd>１５０ｇ<dt><img src=a.jpg>じゃがいも<dd>３個"
        "<dt>みりん<dd>大さじ２</dl>"
        "<h1>ｻﾗﾀﾞ</h1><dl><dt>レタス<dd>１／２玉</dl>"
    )
    found = taught(
        [page], {"dish": "肉じゃが"}, *records("name amount", ("豚肉", "150g"), ("じゃがいも", "3 個"))
    )
    assert found[0][2:] == [("肉じゃが", "みりん", "大さじ２"), ("ｻﾗﾀﾞ", "レタス", "１／２玉")]


def test_a_step_that_one_example_lacks_is_optional(sqlite_store):
    page = (
        "<ul><li><b>a</b><i>1</i><li><a><b>b</b><u>!</u></a><i>2</i>"
        "<li><b>c</b><i>3</i><li><a><b>d</b><u>!</u></a></ul>"
    )
    sqlite_store.load(page.encode(), name="p", syntax="html")
    rule = sqlite_store.learn("p", records("k v", "a1", "b2"))
    assert "li/a?/b" in str(rule)
    assert sqlite_store.extract(rule) == records("k v", "a1", "b2", "c3", ("d", None))


def test_a_step_whose_name_differs_is_a_wildcard(sqlite_store):
    page = b"<r><i><a><k>a</k><z>.</z></a></i><i><b><k>b</k><z>.</z></b></i><i><c><k>c</k></c></i></r>"
    sqlite_store.load(page, name="p", syntax="xml")
    rule = sqlite_store.learn("p", [{"k": "a"}, {"k": "b"}])
    assert "*" in str(rule)
    assert [record["k"] for record in sqlite_store.extract(rule)] == ["a", "b", "c"]


def test_empty_cells_shift_nothing_and_equal_rows_are_kept(taught):
    rows = [("Bolt", "M4", "12"), ("Nut", "M5", "30"), ("Pin", "", "7"), ("", "M8", "1"), ("Nut", "M5", "30")]
    page = table(("<b>Part</b>", "<b>Size</b>", "<b>Stock</b>"), *rows)
    assert taught([page], *records("part size stock", *rows[:2])) == [
        [tuple(it or None for it in row) for row in rows]
    ]


def test_cells_that_span_rows_and_columns(taught):
    page = (
        "<table><tr><th>Day<th>Time<th>Talk<tr><td rowspan=2>Mon<td>9:00<td>Tags<tr><td>11:00<td>Trees"
        "<tr><td colspan=3>Break<tr><td>Tue<td>9:30<td>Joins</table>"
    )
    wanted = [("Mon", "9:00", "Tags"), ("Mon", "11:00", "Trees"), ("Tue", "9:30", "Joins")]
    assert taught([page], *records("day time talk", wanted[0], wanted[2])) == [wanted]


def test_columns_are_found_by_their_headers(taught):
    pages = [
        "<table><tr><th>Name<th>Town<th>Age<tr><td>Ann<td>Ely<td>31<tr><td>Bo<td>Rye<td>45</table>",
        "<table><tr><th>Name<th>Age<th>Town<tr><td>Cy<td>28<td>Hove<tr><td>Di<td>52<td>Bath</table>",
    ]
    found = taught(pages, *records("name town", ("Ann", "Ely"), ("Bo", "Rye")))
    assert found[1] == [("Cy", "Hove"), ("Di", "Bath")]


def test_cards_with_optional_parts_stripes_and_extra_classes(taught):
    def card(classes, name, price, was=""):
        old = was and f"<span class=was>{was}</span>"
        title = f"<h3><a href=/{name}>{name}</a></h3>"
        return f"<div class='item {classes}'>{title}{old}<span class=now>{price}</span></div>"

    cards = [("odd sale", "Kettle", "$20", "$25"), ("even", "Mug", "$4"), ("odd sale", "Pan", "$9", "$12")]
    page = f"<div id=shop>{''.join(card(*it) for it in cards)}</div><div id=side><h3>Help</h3></div>"
    found = taught(
        [page],
        *records("name link price was", ("Kettle", "/Kettle", "$20", "$25"), ("Pan", "/Pan", "$9", "$12")),
    )
    assert found[0][1] == ("Mug", "/Mug", "$4", None)
    assert len(found[0]) == 3


def test_fields_are_told_apart_by_their_labels(taught):
    def entry(name, **facts):
        lines = "".join(f"<li><b>{label}:</b> {value}" for label, value in facts.items())
        return f"<div class=e><h2>{name}</h2><ul>{lines}</ul></div>"

    page = (
        entry("Oak", Height="30 m", Age="900")
        + entry("Yew", Height="15 m", Age="2000")
        + entry("Elm", Age="300")
    )
    found = taught([page], *records("tree height age", ("Oak", "30 m", "900"), ("Yew", "15 m", "2000")))
    assert found[0][2] == ("Elm", None, "300")


@pytest.mark.parametrize("groups", [(0, 0), (0, 2)])
@pytest.mark.parametrize(
    "form",
    [
        "<h2>{}</h2><ul>{}</ul>",
        "<section><header><h2>{}</h2></header><ul>{}</ul></section>",
        "<ul><li>{}<ul>{}</ul></li></ul>",
        "<ul><li class=head>{}</li>{}</ul>",
        "<ul><li><h3>{}</h3></li>{}</ul>",
        "<ul><li><b>{}</b></li>{}</ul>",
    ],
)
def test_a_heading_is_shared_by_the_records_under_it(taught, form, groups):
    kinds = {"Fruit": ["Fig", "Plum"], "Nuts": ["Pecan", "Hazel", "Cashew"], "Herbs": ["Dill"]}
    page = "".join(
        form.format(kind, "".join(f"<li>{it}</li>" for it in items)) for kind, items in kinds.items()
    )
    wanted = [(kind, item) for kind, items in kinds.items() for item in items]
    assert taught([page], *records("kind item", wanted[0], wanted[groups[1] or 1])) == [wanted]


def test_a_record_before_the_first_heading_has_none(taught):
    page = "<div class=parts><ul><li>Salt</ul><h3>Dough</h3><ul><li>Flour<li>Water</ul></div>"
    found = taught([page], *records("group item", ("Dough", "Flour"), ("Dough", "Water")))
    assert found == [[(None, "Salt"), ("Dough", "Flour"), ("Dough", "Water")]]


def test_a_heading_and_its_first_paragraph(taught):
    page = (
        "<h2>Ash</h2><p>A pale wood.<p>It bends well.<h2>Box</h2><p>A dense wood."
        "<h2>Fir</h2><h2>Elm</h2><p>Tough.<p>Rare."
    )
    found = taught([page], *records("name text", ("Ash", "A pale wood."), ("Box", "A dense wood.")))
    assert found[0][2:] == [("Fir", None), ("Elm", "Tough.")]


def test_a_value_of_several_paragraphs(taught):
    page = "<h2>Ash</h2><p>Pale.<p>Bends.<h2>Box</h2><p>Dense.<h2>Elm</h2><p>Tough.<ul><li>Rare.</ul>"
    assert taught([page], *records("name text", ("Ash", "Pale. Bends."), ("Box", "Dense.")))[0][2] == (
        "Elm",
        "Tough. Rare.",
    )


def test_terms_in_a_row_share_a_definition(taught):
    page = (
        "<dl><dt>-a<dd>Show all the files.<dt>-l<dd>Use a long listing."
        "<dt>-q<dt>--quiet<dd>Say nothing at all.</dl>"
    )
    found = taught(
        [page], *records("option text", ("-a", "Show all the files."), ("-l", "Use a long listing."))
    )
    assert found[0][2:] == [("-q", "Say nothing at all."), ("--quiet", "Say nothing at all.")]


def test_records_in_running_text(taught):
    page = "<p><b>Ann</b> 555-0101<br><b>Bo</b> 555-0102<br><b>Cy</b> <i>ex</i> 555-0103</p>"
    found = taught([page], *records("name phone", ("Ann", "555-0101"), ("Bo", "555-0102")))
    assert found[0][2:] == [("Cy", "ex 555-0103")]


def test_several_fields_in_one_text(taught):
    page = (
        "<ol><li>Emma (1815) - Jane Austen<li>Kim (1901) - Rudyard Kipling"
        "<li>Moby-Dick (1851) - H. Melville<li>Beowulf</ol>"
    )
    examples = records(
        "title year author", ("Emma", "1815", "Jane Austen"), ("Kim", "1901", "Rudyard Kipling")
    )
    assert taught([page], *examples)[0][2:] == [("Moby-Dick", "1851", "H. Melville"), ("Beowulf", None, None)]


def test_a_number_without_its_unit(taught):
    page = table(("Beef", "200g"), ("Leek", "1本"), ("Stock", "1.5 l"))
    assert taught([page], *records("name n", ("Beef", "200"), ("Leek", "1")))[0][2] == ("Stock", "1.5")


def test_other_pages_tell_the_template_from_the_data(taught):
    def page(*items):
        lists = (["Home", "About"], items)
        return "".join(f"<div><ul>{''.join(f'<li>{it}' for it in each)}</ul></div>" for each in lists)

    pages = [page("Ash", "Box", "Elm"), page("Fir"), page("Oak", "Yew")]
    assert taught(pages, {"tree": "Ash"}, {"tree": "Box"})[1:] == [[("Fir",)], [("Oak",), ("Yew",)]]


def test_a_heading_of_the_template_picks_the_list(taught):
    def page(parts, tools):
        return f"<h2>Tools</h2><ul><li>{tools}</ul><h2>Parts</h2><ul><li>{'<li>'.join(parts)}</ul>"

    pages = [page(["Bolt", "Nut"], "Wrench"), page(["Peg"], "Mallet"), page(["Nail", "Tack"], "Hammer")]
    assert taught(pages, {"part": "Bolt"}, {"part": "Nut"})[1:] == [[("Peg",)], [("Nail",), ("Tack",)]]


def test_xml_with_attributes_and_an_enclosing_value(taught):
    page = (
        '<api><call name="open"><arg id="path" type="str"/><arg id="mode" type="int"/></call>'
        '<call name="close"><arg id="file" type="int"/></call><event name="eof"><arg id="at"/></event></api>'
    )
    wanted = [("open", "path", "str"), ("open", "mode", "int"), ("close", "file", "int")]
    assert taught([page], *records("call id type", wanted[0], wanted[2]), syntax="xml") == [wanted]


def test_xml_fields_named_by_an_attribute(taught):
    page = (
        '<t><r><f n="a">1</f><f n="b">x</f></r><r><f n="a">2</f><f n="b">y</f></r>'
        '<r><f n="b">z</f><f n="a">3</f></r><r><f n="a">4</f></r></t>'
    )
    assert taught([page], *records("a b", "1x", "2y"), syntax="xml")[0][2:] == [("3", "z"), ("4", None)]


def test_sgml_with_omitted_tags(taught):
    page = (
        "<!DOCTYPE menu [<!ELEMENT menu - - (dish+)><!ELEMENT dish - O (name, cost?)>"
        "<!ELEMENT (name|cost) O O (#PCDATA)>]>"
        "<menu><dish>Soup<cost>4<dish>Tea<dish>Pie<cost>6<dish>Ham<cost>4</menu>"
    )
    found = taught([page], *records("dish cost", ("Soup", "4"), ("Pie", "6")), syntax="sgml")
    assert found == [[("Soup", "4"), ("Tea", None), ("Pie", "6"), ("Ham", "4")]]


@pytest.mark.parametrize(
    ("page", "wanted"),
    [
        ("<ul><li>Ash<li>Box<li class=ad>Buy<li>Elm<li class=ad>Sell</ul>", "Ash Box Elm"),
        ("<h2>Trees</h2><ul><li>Ash<li>Box<li>Elm</ul><h2>Shop</h2><ul><li>Buy<li>Sell</ul>", "Ash Box Elm"),
        ("<ul><li>Ash<li>Box<li>Buy<li>Elm</ul>", "Ash Box Elm"),
    ],
)
def test_a_wrong_record_takes_its_kind_with_it(taught, page, wanted):
    found = taught([page], {"tree": "Ash"}, {"tree": "Box"}, wrong=[{"tree": "Buy"}])
    assert found == [[(tree,) for tree in wanted.split()]]


def test_a_higher_heading_ends_a_lower_one(taught):
    page = "<h2>2020</h2><h3>Jan</h3><ul><li>a<li>b</ul><h2>2021</h2><ul><li>c</ul><h3>Mar</h3><ul><li>d</ul>"
    found = taught([page], *records("year month item", ("2020", "Jan", "a"), ("2020", "Jan", "b")))
    assert found[0][2:] == [("2021", None, "c"), ("2021", "Mar", "d")]


@pytest.mark.parametrize("form", ["<p>{}<p>{}", "<table><tr><td>{}<tr><td>{}</table>"])
def test_siblings_that_take_turns(taught, form):
    people = [("Ann", "31"), ("Bo", "45"), ("Cy", "28"), ("Di", "52")]
    page = "".join(form.format(*it) for it in people).replace("</table><table>", "")
    assert taught([page], *records("name age", *people[:2])) == [people]


def test_each_tag_of_a_post_is_a_record(taught):
    posts = {"One": "xy", "Two": "zwv", "Three": "x"}
    links = {title: " ".join(f"<a class=tag>{tag}</a>" for tag in tags) for title, tags in posts.items()}
    page = "".join(
        f"<div class=post><h2>{title}</h2><div>Tags: {it}</div></div>" for title, it in links.items()
    )
    wanted = [(title, tag) for title, tags in posts.items() for tag in tags]
    assert taught([page], *records("title tag", wanted[0], wanted[2])) == [wanted]


def test_either_field_may_be_missing(taught):
    rows = [("A", "1"), ("B", "2"), (None, "3"), ("D", None)]
    page = "".join(
        f"<div class=row>{f'<b>{a}</b>' if a else ''}{f'<i>{b}</i>' if b else ''}</div>" for a, b in rows
    )
    assert taught([page], *records("name number", *rows[:2])) == [rows]


def test_items_that_only_a_class_marks(taught):
    dishes = {
        "Slaw": ["two red apples, cut into thin sticks", "salt"],
        "Mayo": ["an egg"],
        "Bun": ["flour", "yeast"],
    }
    page = "".join(
        f"<div class=title>{dish}</div>" + "".join(f"<div class=item>{it}</div>" for it in items)
        for dish, items in dishes.items()
    )
    wanted = [(dish, item) for dish, items in dishes.items() for item in items]
    assert taught([page], *records("dish item", wanted[0], wanted[2])) == [wanted]


@pytest.mark.parametrize("syntax", ["html", "xml"])
def test_one_example_gives_a_list_whose_items_have_ids(taught, syntax):
    rows = [("Tofu", "150", "g"), ("Miso", "2", "spoons"), ("Nori", "1", "sheet")]
    page = "".join(f'<li id="of-{name}"><b>{name}</b> <i>{n} {unit}</i></li>' for name, n, unit in rows)
    found = taught([f"<ul>{page}</ul>"], {"name": "Miso", "unit": "spoons"}, syntax=syntax)
    assert found == [[(name, unit) for name, _, unit in rows]]
