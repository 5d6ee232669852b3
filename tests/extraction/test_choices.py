"""Examples that fit several rules, of which the pages bear out one."""

import pytest


def each(template, *rows):
    return "".join(template.format(*row) for row in rows)


def test_a_value_is_taken_from_its_own_record_not_from_the_end_of_the_one_before(taught):
    rows = [("open", "1.2"), ("close", "1.2"), ("flush", "1.2"), ("seek", "1.4")]
    filler = "<p>It <i>may</i> <b>fail</b>.</p>" * 3
    page = each(f"<div class=call><h3>{{}}</h3>{filler}<p class=since>{{}}</p></div>", *rows)
    assert taught([page], {"name": "close", "since": "1.2"}, {"name": "flush", "since": "1.2"}) == [rows]


def test_cards_are_the_records_though_a_part_of_each_repeats(taught):
    rows = [("Budget", "May"), ("Roads", "June"), ("Parks", "July")]
    card = "<li><div class=date><div>{1}</div><div>12</div></div><div class=body><h2>{0}</h2></div></li>"
    examples = ({"title": title, "month": month} for title, month in rows[:2])
    assert taught([f"<ul>{each(card, *rows)}</ul>"], *examples) == [rows]


def test_a_list_within_a_definition_is_headed_by_its_term(taught):
    inner = "<dt>{}</dt><dd>{}</dd>"
    page = (
        f"<dl><dt>mode</dt><dd><dl>{each(inner, ('fast', 'No checks.'), ('safe', 'Checks all.'))}</dl></dd>"
        "<dt>help</dt><dd>Prints the options.</dd>"
        f"<dt>log</dt><dd><dl>{each(inner, ('off', 'Is quiet.'), ('full', 'Says it all.'))}</dl></dd></dl>"
    )
    examples = {"option": "mode", "value": "fast"}, {"option": "log", "value": "off"}
    assert taught([page], *examples) == [
        [("mode", "fast"), ("mode", "safe"), ("log", "off"), ("log", "full")]
    ]


def sections(rank, *titles):
    return each(
        f"<h{rank}>{{0}}</h{rank}><ul class=items><li>{{0}} 1</li><li>{{0}} 2</li></ul>", *zip(titles)
    )


def test_a_shared_heading_may_have_another_rank_on_another_page(taught):
    pages = [sections(4, "Nuts", "Bolts"), sections(3, "Pins", "Clips", "Rings")]
    found = taught(pages, {"group": "Nuts", "item": "Nuts 1"}, {"group": "Bolts", "item": "Bolts 1"})
    assert found[1] == [(group, f"{group} {n}") for group in ("Pins", "Clips", "Rings") for n in (1, 2)]


def test_an_undivided_list_does_not_take_the_heading_of_the_whole(taught):
    whole = "<h2>Parts</h2>"
    pages = [
        whole + sections(4, "Nuts", "Bolts"),
        *(f"{whole}<ul class=items><li>Pin {n}</li><li>Clip {n}</li></ul>" for n in range(3)),
    ]
    found = taught(pages, {"group": "Nuts", "item": "Nuts 1"}, {"group": "Bolts", "item": "Bolts 1"})
    assert found[1] == [(None, "Pin 0"), (None, "Clip 0")]


def test_words_of_a_navigation_bar_do_not_rule_pages_out(taught):
    def page(bar, *names):
        rows = each("<tr><td>{}", *zip(names))
        return f"<div id=content><p>{bar}: more</p><table class=menu>{rows}</table></div>"

    pages = [page("Next", f"a{n}", f"b{n}") for n in range(5)] + [page("Previous", "y", "z")]
    assert taught(pages, {"name": "a0"}, {"name": "b0"})[-1] == [("y",), ("z",)]


def test_words_before_a_colon_in_one_value_are_no_label(taught):
    summaries = ["Files: reading and writing.", "A set class.", "Dates and times.", "Pretty printing."]
    template = "<div id=content><h1>m{}</h1><p>{}</p><p>See the index.</p></div>"
    pages = [template.format(*row) for row in enumerate(summaries)]
    assert taught(pages, {"summary": summaries[0]}) == [[(it,)] for it in summaries]


def test_a_label_with_a_number_is_preferred_to_a_position(taught):
    def book(n, *extra):
        facts = [*extra, ("ISBN-10", f"0{n}07269997"), ("ISBN-13", f"978-0{n}07269997")]
        return f"<ul>{each('<li><b>{}:</b> {}', *facts)}</ul>"

    pages = [book(0), book(1, ("Pages", 90)), book(2)]
    assert taught(pages, {"isbn": "978-0007269997"}) == [[(f"978-0{n}07269997",)] for n in range(3)]


def test_a_generated_id_that_two_pages_share_is_not_gone_by(taught):
    template = (
        "<div class=text><h1>Call</h1><p id=par{}>It does job {}.</p><p id=par7>See the index.</p></div>"
    )
    pages = [template.format(number, n) for n, number in enumerate([31, 31, 42, 53, 64])]
    assert taught(pages, {"summary": "It does job 0."}) == [[(f"It does job {n}.",)] for n in range(5)]


def test_a_label_finds_its_value_in_another_kind_of_element(taught):
    calls = ["<pre>open(path)</pre>", "<pre>close(file)</pre>", "<div><p>seek(file)</p></div>"]
    pages = [f"<h2>Syntax:</h2>{call}<h2>Notes:</h2><p>None so far.</p>" for call in calls]
    assert taught(pages, {"syntax": "open(path)"})[2] == [("seek(file)",)]


def test_a_year_that_some_titles_share_stays_in_all(taught):
    films = list(zip("ABCDE", [1994, 1995, 1995, 1980, 2001], strict=True))
    pages = [f"<h1>Film {name} <span>({year})</span></h1>" for name, year in films]
    assert taught(pages, {"title": "Film A (1994)"}) == [[(f"Film {n} ({y})",)] for n, y in films]


def test_a_list_under_headings_is_not_confined_to_headings_like_the_examples(taught):
    def page(n):
        names = [f"Function: f{n}", f"Function: g{n}", f"Macro: m{n}"]
        return each(
            "<div><h3>{0}</h3><ul><li>first<li>second {1}</ul></div>", *zip(names, "xyz", strict=True)
        )

    examples = {"call": "Function: f0", "arg": "second x"}, {"call": "Function: g0", "arg": "second y"}
    assert taught([page(n) for n in range(4)], *examples)[3][-1] == ("Macro: m3", "second z")


def test_the_pages_of_other_sites_give_nothing(taught):
    def page(site, n):
        head = (
            f"<title>{site} {n}</title><link rel=stylesheet href=/{site}.css><div class={site}-top>Home</div>"
        )
        return f"{head}<h1>Item {n}</h1><p class={site}-price>${n}"

    pages = [page(site, n) for site in ("shop", "blog") for n in range(1, 4)]
    found = taught(pages[:3], {"page": "shop 1", "name": "Item 1"}, later=pages[3:])
    assert list(map(len, found)) == [1, 1, 1, 0, 0, 0]


def test_a_table_whose_descriptions_are_all_empty_keeps_its_rows(taught):
    rows = [(f"arg{n}", f"It is number {n}.") for n in range(12)]
    page = "".join(f"<table>{each('<tr><td>{}<td>{}', *it)}</table>" for it in (rows, [("x", ""), ("y", "")]))
    found = taught([page], *({"name": name, "text": text} for name, text in rows[:2]))
    assert found[0][-2:] == [("x", None), ("y", None)]


def test_a_link_that_only_begins_other_values_gives_way_to_the_rest_of_its_line(taught):
    rows = [
        ("name", "<a class=t>Text</a>"),
        ("size", "<a class=t>Int</a>"),
        ("tags", "<a class=t>List</a>[Text]"),
    ]
    page = each("<p class=field><code>{}: {}</code></p>", *rows)
    assert (
        taught([page], {"field": "name", "type": "Text"}, {"field": "size", "type": "Int"})[0][2][1]
        == "List[Text]"
    )


def test_the_first_items_of_two_sections_show_all_items(taught):
    sections = {"Types": ["Set", "Map"], "Calls": ["add", "remove", "clear"]}
    items = {name: each("<div><dt><pre>{}</pre></dt></div>", *zip(it)) for name, it in sections.items()}
    page = each("<div class=part><h2>{}</h2><dl>{}</dl></div>", *items.items())
    found = taught([page], {"part": "Types", "item": "Set"}, {"part": "Calls", "item": "add"})
    assert found == [[(name, item) for name, it in sections.items() for item in it]]


@pytest.mark.parametrize(
    ("line", "shown"), [("<li><b>{}</b> {}", 1), ("<li><b>{}</b> {}", 2), ("<li>{} {}", 2)]
)
def test_one_field_may_lie_inside_another(taught, line, shown):
    terms = [("Ash", "- a pale wood"), ("Box", "- a dense wood"), ("Elm", "- a tough wood")]
    wanted = [(term, f"{term} {text}") for term, text in terms]
    examples = ({"term": term, "line": whole} for term, whole in wanted[:shown])
    index = "<div><div><div><p><a>Ash</a></p><p>See the <a>Box</a>.</p></div></div></div>" + "<hr>" * 30
    assert taught([f"{index}<div><ul>{each(line, *terms)}</ul></div>"], *examples) == [wanted]


def test_a_delimiter_is_not_the_end_of_an_identifier_that_the_examples_share_by_chance(taught):
    rows = [("INK_USED", "0"), ("PAPER_USED", "1"), ("INK_LEFT", "2")]
    page = "<pre>" + each("#define {} {}\n", *rows) + "</pre>"
    assert taught([page], *({"name": name, "value": value} for name, value in rows[:2])) == [rows]


def test_a_row_is_the_record_though_other_cells_hold_several_of_its_first_value(taught):
    rows = [("small", "2"), ("large", "8"), ("real</type>, <type>float", "4"), ("text", "9")]
    row = "<row><entry><type>{}</type></entry><entry>{}</entry></row>"
    page = f"<table><tbody>{each(row, *rows)}</tbody></table>"
    [found] = taught([page], {"type": "small", "size": "2"}, syntax="xml")
    assert [size for _, size in found] == ["2", "8", "4", "9"]


def test_words_that_hold_the_examples_number_are_no_label(taught):
    page = (
        "<h1>Log</h1><p><b>Changes in version {0}.1:</b><p>Some text.<p><b>Changes in version {0}.2:</b></p>"
    )
    found = taught([page.format("3.5")], {"version": "3.5.2"}, later=[page.format("4.0")])
    assert found == [[("3.5.2",)], [("4.0.2",)]]


def test_a_rejected_row_takes_the_tables_without_its_missing_field_and_leaves_the_others(sqlite_store):
    def table(*cells):
        row = "<row><entry><type>int</type></entry><entry>{}</entry></row>"
        return f"<table><tbody>{each(row, *zip(cells))}</tbody></table>"

    names = ["hue", "tack", "cost", "weight", "grain"]
    named = [f"<field>{name}</field>" for name in names]
    page = table(*[""] * 8) + table(*named[:3]) + table(*named[3:]) + table(*[""] * 8)
    sqlite_store.load(f"<book>{page}</book>".encode(), name="book.xml")
    rule = sqlite_store.learn("book.xml", [{"type": "int", "name": name} for name in names[:2]])
    unnamed = sqlite_store.extract(rule)[0]
    assert unnamed["name"] is None
    rule = sqlite_store.rules.refine(rule, wrong=[unnamed])
    assert [record["name"] for record in sqlite_store.extract(rule)] == names
