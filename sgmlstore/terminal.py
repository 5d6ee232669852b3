"""Text on a terminal: how wide it is, and which characters would act instead of showing."""

import re

# C0 but for tab and newline, DEL, C1, the line and paragraph separators, and the overrides of direction.
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202d\u202e]")
_LINE_BREAKS = re.compile("[\t\n\r]+")
# Latin, Greek and Cyrillic letters and their punctuation all take one column. Looking up each character's
# width would take most of the time of printing a table of prose.
_MAY_BE_WIDE_OR_COMBINING = re.compile(r"[^\x20-\x7e\xa0-\xac\xae-\u02ff\u0370-\u0482\u2010-\u2027]")


def harmless(text: str) -> str:
    """The text with each control character written as an escape sequence, such as `\\x1b`."""
    return CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    """`harmless`, with spaces for tabs and line breaks."""
    return text if text.isprintable() else harmless(_LINE_BREAKS.sub(" ", text))


def cell_width(line: str) -> int:
    """The columns that a line takes: two for a wide character, none for a combining mark."""
    if line.isascii() or not _MAY_BE_WIDE_OR_COMBINING.search(line):
        return len(line)
    from rich.cells import cell_len

    return cell_len(line)


def wrapped(line: str, width: int, most: int) -> list[str]:
    """A line broken at spaces where it can be. An ellipsis ends the last of `most` lines if more follow."""
    lines: list[str] = []
    while cell_width(line[: 4 * width]) > width or len(line) > 4 * width:
        from rich.cells import chop_cells

        last = len(lines) == most - 1
        head = chop_cells(line[: 4 * width], max(2, width - last))[0]
        if last:
            return [*lines, head + "…"]
        space = line.rfind(" ", 0, len(head) + 1)
        # A space early in the line, as in Japanese, is no good place to break.
        end = space if space > len(head) // 3 else len(head)
        lines.append(line[:end])
        line = line[end:].lstrip(" ")
    return [*lines, line]
