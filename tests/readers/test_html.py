from itertools import pairwise

import pytest

from tests.readers.reading import Read


def read(page):
    return Read(page, "a.html")


@pytest.mark.parametrize(
    ("page", "body"),
    [
        ("<P>a<P>b<UL><LI>c<LI>d</UL>", "p('a') p('b') ul(li('c') li('d'))"),
        ("<table><td>a<td>b</table>", "table(tbody(tr(td('a') td('b'))))"),
        ("<b>a<p>b</b>c", "b('a') p(b('b') 'c')"),
        ("a<template><tr><td>b<template>c</template></template>", "'a' template(tr(td('b' template('c'))))"),
        ("<input checked value=&copy;>", "input[checked=][value=©]"),
        ("<svg viewbox=1><template>a</template></svg>", "svg[viewBox=1](template('a'))"),
        ("a<script>b < c</script><noscript><i>d</i></noscript>", "'a' script('b < c') noscript(i('d'))"),
    ],
)
def test_the_tree_is_a_browsers(page, body):
    assert read(page).tree == f"html(head body({body}))"


def test_only_the_void_elements_of_html_have_no_end_tag():
    events = read("<br><svg><link/><foreignObject><img></foreignObject></svg>").events
    ends = {event[0]: after for event, after in pairwise(events) if isinstance(event, tuple)}
    assert (ends["br"], ends["link"], ends["img"]) == (False, None, False)


def test_the_doctype_and_comments_are_kept_as_written():
    start = '<!-- a --><!DOCTYPE HTML PUBLIC "-//W3C//DTD HTML 3.2 Final//EN">'
    assert read(start + "<p><!--  b  -->").verbatim == start + "<!--  b  -->"


def test_no_nul_gets_through():
    assert "\\x00" not in repr(read("<!doctype \0><?a \0?><p\0 \0=\0>\0<!--\0--><svg><![CDATA[\0]]>").events)


def test_a_large_sloppy_page_is_within_the_limits():
    rows = "".join(f'<tr><td><font color="#{number:06}"><b>{number}' for number in range(3_000))
    assert read(f"<table>{rows}</table>").tree.count("font") == 3_000


@pytest.mark.parametrize("tag", ["<title/>", '<script src="a.js" />', "<textarea/>", "<iframe/>", "<STYLE/>"])
def test_a_tag_that_closes_itself_does_not_swallow_the_page(tag):
    result = read(f"<html>\n{tag}<p>kept<br><script>hidden</script>")
    assert "p('kept' br script('hidden'))" in result.tree
    assert result.notes[0].startswith("a.html:2: a tag that closes itself")


def test_such_a_tag_is_left_alone_in_a_script_in_svg_or_with_an_end_tag():
    result = read("<script src='a'/>$('<iframe/>')</script><!-- <title/> --><svg><title/></svg>")
    assert (result.text, result.verbatim, result.notes) == ("$('<iframe/>')", "<!-- <title/> -->", [])
