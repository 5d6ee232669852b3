"""What a CommonMark parser makes of Markdown."""

import lxml.html
from markdown_it import MarkdownIt

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def parsed(markdown):
    return lxml.html.fragment_fromstring(PARSER.render(markdown), create_parent="div")


def shown_text(markdown):
    return " ".join(parsed(markdown).text_content().split())
