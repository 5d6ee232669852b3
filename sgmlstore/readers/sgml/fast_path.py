"""The loop that reads most of a large document: text, and tags that have been met in the same state before.

It does what the scanner, the tree and the output would do, and stops at the first thing that needs them.
"""

from sgmlstore.readers.limits import MAX_DEPTH
from sgmlstore.readers.markup import OMITTED_END
from sgmlstore.readers.sgml.inputs import Input
from sgmlstore.readers.sgml.output import Line, MarkupOutput
from sgmlstore.readers.sgml.states import State, Transition
from sgmlstore.readers.sgml.tags import StartTag
from sgmlstore.readers.sgml.tree import Tree

# A window is split all at once, so a large one wastes time whenever the loop stops early.
_WINDOW = 2_400
_MOST_TAGS_IN_WINDOW = _WINDOW // len("<a>")
_TRANSITIONS_KEPT = 100  # for each state


def read_plain(
    source: Input, tree: Tree, output: MarkupOutput, known: dict[str, StartTag], in_section: bool
) -> None:
    """Reads on from a `<`, in a state where only tags and references are delimiters."""
    while len(tree.outer) + _MOST_TAGS_IN_WINDOW < MAX_DEPTH:
        window = source.text[source.position : source.position + _WINDOW]
        is_whole = len(window) == _WINDOW
        plain = window.partition("&")[0]
        plain = plain.partition("]]")[0].removesuffix("]") if in_section else plain
        goes_on = is_whole and len(plain) == _WINDOW and (last_tag := plain.rfind("<")) > 0
        if goes_on:
            plain = plain[:last_tag]
        length = _read_window(plain, tree, output, known)
        source.position += length
        output.characters += length
        if length < len(plain) or not goes_on:
            return


def _read_window(window: str, tree: Tree, output: MarkupOutput, known: dict[str, StartTag]) -> int:
    """Reads tags, each with the text after it, and gives the number of characters that were read."""
    state, outer, pieces = tree.state, tree.outer, output.pieces
    # In the loop, a line end that is held back stands at the end of the last piece. An end tag removes it.
    if holds_line_end := output.holds_line_end:
        pieces.append("\n")
    after_start, after_data = Line.MARKUP, Line.DATA
    line, ended, unread = output.line, None, 0

    tokens = iter(window.split("<")[1:])
    for token in tokens:
        written, close, text = token.partition(">")
        transition = close and (state.transitions.get(written) or _transition(state, written, known))
        if not transition:
            unread = len("<") + len(token)
            break
        markup, after, child = transition
        if after is None:
            if holds_line_end:
                pieces[-1] = pieces[-1][:-1]
            ended = state
            state, line = outer.pop(), after_data
        elif child is None:
            state, line = after, after_data
        else:
            outer.append(after)
            state, line = child, after_start
        pieces.append(markup)
        holds_line_end = False
        if not text:
            continue
        if after_text := state.after_text:
            state = after_text
            if line is after_start and text[0] == "\n":
                text = text[1:]
                if not text:
                    line = Line.NOTHING
                    continue
            pieces.append(text.replace(">", "&gt;") if ">" in text else text)
            line, holds_line_end = after_data, text[-1] == "\n"
        elif state.is_mixed or text.strip(" \n\t"):
            unread = len(text)
            break

    if holds_line_end:
        pieces[-1] = pieces[-1][:-1]
    length = len(window) - unread - len("<".join(["", *tokens]))
    if length:
        output.line, output.holds_line_end = Line.NOTHING if holds_line_end else line, holds_line_end
        tree.state, tree.takes_stray_text = state, False
    if ended:
        tree.last_ended = ended.scope.name
    return length


def _transition(state: State, written: str, known: dict[str, StartTag]) -> Transition | None:
    """What a tag does in this state, if that is known and simple. `written` lacks the angle brackets."""
    transition: Transition
    if written in state.end_tags:
        transition = state.end_tag, None, None
    elif (tag := known.get(written)) and (move := state.plain_moves.get(tag.name)):
        transition = (tag.markup + OMITTED_END, move.after, None) if tag.is_empty else (tag.markup, *move)
    else:
        return None
    if len(state.transitions) < _TRANSITIONS_KEPT:
        state.transitions[written] = transition
    return transition
