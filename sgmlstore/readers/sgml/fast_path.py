"""The loop that reads most of a large document: text, and tags that have been met in the same state before.

It does what the scanner, the tree and the output would do, and stops at the first thing that needs them.
"""

import re

from sgmlstore.readers.limits import MAX_DEPTH
from sgmlstore.readers.markup import OMITTED_END
from sgmlstore.readers.sgml.inputs import Input
from sgmlstore.readers.sgml.output import Line, Output
from sgmlstore.readers.sgml.tags import Tag
from sgmlstore.readers.sgml.tree import Tree

# A tag and the text after it, which needs no escaping. The empty alternative keeps matches from skipping.
_TOKEN = re.compile(r"<([^<>]{1,300})>([^<>&]*)|")
_TOKEN_IN_SECTION = re.compile(r"<([^<>]{1,300})>([^<>&\]]*)|")
_WINDOW = 200_000


def read_plain(source: Input, tree: Tree, output: Output, known: dict[str, Tag], in_section: bool) -> None:
    """Reads on from a `<`, in a state where only tags and references are delimiters."""
    place, outer, pieces = tree.place, tree.outer, output.pieces
    start = source.position
    pattern = _TOKEN_IN_SECTION if in_section else _TOKEN
    written = source.text[start + 1 : start + 302].partition(">")[0]
    if written not in place.end_tags and not (written in known and known[written].name in place.plain_moves):
        return
    # In the loop, a line end that is held back stands at the end of the last piece. An end tag removes it.
    if holds_line_end := output.holds_line_end:
        pieces.append("\n")
    after_start, after_data = Line.MARKUP, Line.DATA
    line, ended = output.line, None

    for match in pattern.finditer(source.text, start, start + _WINDOW):
        written, text = match.groups()
        if written in place.end_tags:
            if holds_line_end:
                pieces[-1], holds_line_end = pieces[-1][:-1], False
            pieces.append(place.end_tag)
            ended, place, line = place, outer.pop(), after_data
        else:
            tag = known.get(written)
            move = tag and place.plain_moves.get(tag.name)
            if not tag or not move or len(outer) >= MAX_DEPTH:
                position = match.start()
                break
            holds_line_end = False
            pieces.append(tag.markup)
            if tag.is_empty:
                pieces.append(OMITTED_END)
                place, line = move[0], after_data
            else:
                outer.append(move[0])
                place, line = move[1], after_start
        if not text:
            continue
        if after_text := place.after_text:
            place = after_text
            if line is after_start and text[0] == "\n":
                text = text[1:]
                if not text:
                    line = Line.NOTHING
                    continue
            pieces.append(text)
            line, holds_line_end = after_data, text[-1] == "\n"
        elif place.is_mixed or text.strip(" \n\t"):
            position = match.start(2)
            break

    if holds_line_end:
        pieces[-1] = pieces[-1][:-1]
    output.line, output.holds_line_end = Line.NOTHING if holds_line_end else line, holds_line_end
    output.characters += position - start
    source.position = position
    tree.place, tree.takes_stray_text = place, False
    if ended:
        tree.last_ended = ended.scope.name
