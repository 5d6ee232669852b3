"""The loop that reads most of a large document: tags and transitions that have been met before, and text.

It does what the scanner, the tree and the output would do, and stops at the first thing that needs them.
"""

import re

from sgmlstore.readers.limits import MAX_DEPTH
from sgmlstore.readers.sgml.inputs import Input
from sgmlstore.readers.sgml.output import Line, Output
from sgmlstore.readers.sgml.tags import Tag
from sgmlstore.readers.sgml.tree import Tree

# A tag and the text after it. The empty alternative keeps the matches from skipping anything.
_TOKEN = re.compile(r"<([^<>]{1,300})>([^<&]*)|")
_TOKEN_IN_SECTION = re.compile(r"<([^<>]{1,300})>([^<&\]]*)|")
_WINDOW = 200_000


def read_plain(source: Input, tree: Tree, output: Output, known: dict[str, Tag], in_section: bool) -> None:
    """Read on from a `<` in a plain place, for as long as that is simple."""
    place, outer, events = tree.place, tree.outer, output.events
    start = source.position
    pattern = _TOKEN_IN_SECTION if in_section else _TOKEN
    written = source.text[start + 1 : start + 302].partition(">")[0]
    if written not in place.end_tags and not (written in known and known[written].name in place.plain_moves):
        return
    if output.waiting:
        held = "".join(output.pieces) + "\n"  # text that ends in a line end, which an end tag would drop
    else:
        held = ""
        output.flush()
    after_start, after_data = Line.MARKUP, Line.DATA
    line, ended = output.line, None

    for match in pattern.finditer(source.text, start, start + _WINDOW):
        written, text = match.groups()
        if written in place.end_tags:
            if held:
                if held != "\n":
                    events.append(held[:-1])
                held = ""
            events.append(None)
            ended, place, line = place, outer.pop(), after_data
        else:
            tag = known.get(written)
            move = tag and place.plain_moves.get(tag[1])
            if not tag or not move or len(outer) >= MAX_DEPTH:
                position = match.start()
                break
            if held:
                events.append(held)
                held = ""
            events.append(tag[0])
            if tag[2]:
                events.append(False)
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
            line = after_data
            if text[-1] == "\n":
                held = text
            else:
                events.append(text)
        elif place.is_mixed or text.strip(" \n\t"):
            position = match.start(2)
            break

    output.pieces.clear()
    if not held and events and isinstance(last := events[-1], str):
        output.pieces.append(last)  # a reference may go on with it
        events.pop()
    elif held:
        output.pieces.append(held[:-1])
    output.line, output.waiting = Line.NOTHING if held else line, bool(held)
    output.characters += position - start
    source.position = position
    tree.place, tree.takes_stray_text = place, False
    if ended:
        tree.last_ended = ended.scope.name
