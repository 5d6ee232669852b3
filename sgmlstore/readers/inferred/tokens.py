"""The tags and text of SGML that has no DTD. Whatever is not plainly markup is text."""

import re
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from sgmlstore.errors import ReadError
from sgmlstore.readers import limits
from sgmlstore.readers.decoding.line_ends import with_plain_line_ends

START, EMPTY, END, TEXT, LITERAL, OTHER, CUT_SHORT = range(7)
# The kind; the name of a tag; the markup as written; the text up to the next token; the line.
# EMPTY is `<a/>`, LITERAL a CDATA section, OTHER a comment or the like, TEXT only carries more text.
Token: TypeAlias = tuple[int, str, str, str, int]

_NAME = r"[^\W\d][\w.:-]*+(?:&\w++)?"  # as in <R&D>, which no DTD could declare
# A quote that nobody closes must not swallow the lines of markup that follow.
_QUOTED = r""""(?:[^"\n]++|\n(?!<))*+(?:"|\Z)|'(?:[^'\n]++|\n(?!<))*+(?:'|\Z)"""
_UNQUOTED = r"(?:[^\s<>/]|/(?!>))*+"
ATTRIBUTE = re.compile(rf"""(?:[\s,;]|(?<=["']))[\s,;]*+(\w[\w.:-]*+)(?:\s*+=\s*+({_QUOTED}|{_UNQUOTED}))?""")
_ANY_ATTRIBUTE = rf"""(?:[\s,;]|(?<=["']))[\s,;]*+\w[\w.:-]*+(?:\s*+=\s*+(?:{_QUOTED}|{_UNQUOTED}))?"""
# Each form may also end at the end of the buffer, which means that more input is needed.
_MARKUP = re.compile(
    rf"""<(?:
        (?P<start>{_NAME})(?:{_ANY_ATTRIBUTE}){{0,1000}}+[\s,;]*+/?
      | /(?P<end>{_NAME}\s*+|)
      | (?P<comment>!--)(?:[^<-]++|-(?!->)|<(?!!--))*+(?:--)?
      | (?P<literal>!\[(?i:CDATA)\[)(?:[^<\]]++|\](?!\]>)|<(?!!\[(?i:CDATA)\[))*+(?:\]\])?
      | !\[\s*+(?i:IGNORE)\s*+\[(?:[^<\]]++|\](?!\]>)|<(?!!\[))*+(?:\]\])?
      | !(?i:DOCTYPE)\s[^<>\[]*+\[(?=\s*+(?:<[!?]|%|<?\Z))(?:[^\]]++|\](?!\s*+>))*+(?:\]\s*+)?
      | (?:\?|!\[?)[A-Za-z][^<>]*+
      | (?:[?!][^<>]{{0,9}})?\Z
    )(?:(?P<close>>)|\Z)""",
    re.VERBOSE,
)
_TEXT_PIECE = 1 << 20
_UUENCODED_START = re.compile(r"^begin [0-7]{3} .+\n", re.MULTILINE)
_UUENCODED_LINES = re.compile(r"(?:M[ -`]{0,61}\n)*+(?:[!-L][ -`]{0,61}\n(?=[ `]?\nend\b))?")


def tokens(chunks: Iterable[str], file: str) -> Iterator[Token]:
    """The tokens in order. The first is TEXT: whatever stands before the first markup."""
    pieces = _shielding_uuencoded(_whole_lines(with_plain_line_ends(chunks)))
    kind, name, markup, line = TEXT, "", "", 1
    buffer, scanned, is_last = "", 0, False
    while not is_last:
        # What is unfinished is scanned again, so the buffer at least doubles.
        parts, wanted = [buffer], len(buffer) - scanned
        while wanted >= 0 and not is_last:
            piece = next(pieces, None)
            is_last = piece is None
            parts.append(piece or "")
            wanted -= len(parts[-1])
        buffer, position = "".join(parts), 0
        scanned_from, scanned = scanned, len(buffer)
        for match in _MARKUP.finditer(buffer, scanned_from):
            start, end, _, literal, close = match.groups()
            if close is None and not is_last:
                scanned = match.start()
                break
            text = buffer[position : match.start()]
            yield kind, name, markup, text, line
            line += markup.count("\n") + text.count("\n")
            markup, position = match[0], match.end()
            if len(markup) > limits.MAX_TOKEN_LENGTH:
                raise ReadError(limits.TOKEN_TOO_LONG, file, line)
            if close is None:
                kind, name = CUT_SHORT, ""
            elif start is not None:
                kind, name = EMPTY if markup[-2] == "/" else START, start
                if len(name) > limits.MAX_NAME_LENGTH:
                    raise ReadError(limits.NAME_TOO_LONG, file, line)
            elif end is not None:
                kind, name = END, end.rstrip()
            else:
                kind, name = LITERAL if literal else OTHER, ""
        if len(buffer) - scanned > limits.MAX_TOKEN_LENGTH:
            line += markup.count("\n") + buffer.count("\n", position, scanned)
            raise ReadError(limits.TOKEN_TOO_LONG, file, line)
        if is_last or scanned - position > _TEXT_PIECE:
            reference = -1 if is_last else buffer.rfind("&", scanned - limits.MAX_NAME_LENGTH, scanned)
            stop = scanned if reference < 0 else reference
            text = buffer[position:stop]
            yield kind, name, markup, text, line
            line += markup.count("\n") + text.count("\n")
            kind, name, markup, position = TEXT, "", "", stop
        buffer, scanned = buffer[position:], scanned - position


def _whole_lines(chunks: Iterable[str]) -> Iterator[str]:
    """The text cut at line ends, unless a line is very long."""
    rest = ""
    for chunk in chunks:
        text = rest + chunk
        cut = text.rfind("\n") + 1 or len(text)
        rest = text[cut:]
        yield text[:cut]
    yield rest


def _shielding_uuencoded(pieces: Iterator[str]) -> Iterator[str]:
    """Attachments are uuencoded in place, in an alphabet that has `<` and `&`."""
    is_inside = False
    for piece in pieces:
        position = 0
        while is_inside or "begin " in piece:
            if not is_inside:
                start = _UUENCODED_START.search(piece, position)
                if start is None:
                    break
                yield piece[position : start.end()]
                position = start.end()
            block = _UUENCODED_LINES.match(piece, position)
            assert block
            yield block[0].replace("&", "&amp;").replace("<", "&lt;")
            position = block.end()
            is_inside = position == len(piece)
            if is_inside:
                break
        yield piece[position:]
