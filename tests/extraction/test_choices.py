"""Examples that fit several rules, of which the pages bear out one."""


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
