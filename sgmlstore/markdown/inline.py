"""The text of one paragraph, heading or cell, with its spans: emphasis, code and links.

A paragraph is first gathered as a draft: the document's own text, with a marker where a span opens or closes.
Markers are lone surrogates, which stored text never holds. Whether a character needs escaping, and whether
CommonMark will honour a `*`, depends on its neighbours, so both are decided on the whole draft.
"""

import re
import unicodedata
from itertools import chain, pairwise
from typing import NamedTuple
from urllib.parse import quote

from sgmlstore.text.sentences import sentence_ends


class Span(NamedTuple):
    start: str
    end: str


EMPHASIS, STRONG, CODE = Span("\ud800", "\ud801"), Span("\ud802", "\ud803"), Span("\ud804", "\ud805")
LINK = Span("\ud806", "\ud807")  # only keeps a link in one piece when its paragraph is split
_SYNTAX = Span("\ud808", "\ud809")  # Markdown that is written as it stands
BREAK = "\ud80a"
JOIN = "\ud80b"  # swallows the white space on both sides
GAP = "\ud80c"  # a space, unless punctuation or another space stands beside it
NOTE = "\ud80d"  # stands before a footnote's number until `number_notes` has run

_STARS = {EMPHASIS.start: "*", STRONG.start: "**"}
_MARKERS = "\ud800-\ud80b"
_NEEDS_WORK = re.compile(rf"[\\`*_\[\]<&~{_MARKERS}]")
# A code span, syntax, or a character to escape. Beginning with a set of characters makes it quick.
_TOKEN = re.compile(
    rf"""[\\`*\[\]~<&_!(:{CODE.start}{_SYNTAX.start}](?:
        (?<={CODE.start}) (?P<code>.*?) {CODE.end}
      | (?<={_SYNTAX.start}) (?P<syntax>.*?) {_SYNTAX.end}
      | (?<=[\\`*\[\]~])
      | (?<=<) (?!\ )                                   # a tag or an autolink
      | (?<=&) (?=[#\w]*(?:;|$|[{_MARKERS}]))           # an entity
      | (?<=_) (?:(?<![^\W_]_)|(?![^\W_]))              # an underscore at the edge of a word
      | (?<=!) (?=[{LINK.start}{_SYNTAX.start}])        # would make a link an image
      | (?<=\]{_SYNTAX.end}[(:])                        # would make a footnote's mark a link
    )""",
    re.VERBOSE,
)
_EMPHASISED = re.compile(f"([{EMPHASIS.start}{STRONG.start}])(.*?)[{EMPHASIS.end}{STRONG.end}]")
_BREAKS = re.compile(f"[ {BREAK}]*{BREAK}[ {BREAK}]*")
_JOINS = re.compile(f" ?{JOIN} ?")
_NEEDLESS_GAPS = re.compile(
    rf"(?:^|(?<=[ (\[“{BREAK}])){GAP}+|{GAP}+(?=$|[ .,;:!?)\]”{BREAK}{_SYNTAX.start}])"
)
_BLOCK_START = re.compile(r"\d{1,9}(?=[.)](?:\s|$))|(?=>|[#+=-]+(?:\s|$)|[ |:-]*-[ |:-]*$)")
_MARKUP = re.compile(f"{_SYNTAX.start}.*?{_SYNTAX.end}|[\ud800-\ud807]", re.DOTALL)
_ANY_SPAN = re.compile("|".join(f"{start}.*?{end}" for start, end in (EMPHASIS, STRONG, CODE, LINK, _SYNTAX)))
_NOTE_NUMBER = re.compile(rf"{NOTE}(\d+)")
_BACKTICKS = re.compile("`+")
_SCHEME = re.compile(r"([^/?#:]*):")
_SAFE_SCHEMES = {"http", "https", "ftp", "ftps", "mailto", "news", "tel", "doi", "urn"}


def syntax(markdown: str) -> str:
    return f"{_SYNTAX.start}{markdown}{_SYNTAX.end}"


def spanned(draft: str, start: str, end: str) -> str:
    """The draft between two markers, with the white space at its ends left outside them."""
    if draft[:1].isalnum() and draft[-1].isprintable() and draft[-1] != " ":
        return f"{start}{draft}{end}"
    inner = draft.replace(BREAK, " ").replace(JOIN, " ").replace(GAP, " ")
    first, last = len(inner) - len(inner.lstrip()), len(inner.rstrip())
    return f"{draft[:first]}{start}{draft[first:last]}{end}{draft[last:]}" if last else draft


def destination(address: str) -> str | None:
    """An address as Markdown's links take it, or None for one that could run a script or embeds data."""
    address = address.strip()
    scheme = _SCHEME.match(address)
    if not address or (scheme and scheme[1].lower() not in _SAFE_SCHEMES):
        return None
    address = "".join(each if each.isalnum() else quote(each, "!#$%&'*+,/:;=?@") for each in address)
    return re.sub(r"&(?=[#\w]+;)", "&amp;", address)


def collapsed(draft: str) -> str:
    """The draft with its white space collapsed, and its GAP and JOIN markers applied."""
    draft = " ".join(draft.split())
    if not draft.isascii():
        if GAP in draft:
            draft = " ".join(_NEEDLESS_GAPS.sub("", draft).replace(GAP, " ").split())
        if JOIN in draft:
            draft = _JOINS.sub("", draft)
        if BREAK in draft:
            draft = _BREAKS.sub(BREAK, draft).strip(BREAK)
    return draft


def plain(draft: str) -> str:
    """The draft without its spans. Line breaks stay."""
    return _MARKUP.sub("", draft)


def one_line(draft: str) -> str:
    return collapsed(draft).replace(BREAK, " ")


def as_written(draft: str) -> str:
    """The draft without its markers, for a place where nothing is escaped."""
    return re.sub(f"[{_MARKERS}{GAP}]", "", draft)


def sentences(draft: str) -> list[str]:
    """The draft cut after each line, and after each sentence that does not end within a span."""
    edges = [0, *(edge for markup in _MARKUP.finditer(draft) for edge in markup.span()), len(draft)]
    # Where each character of the plain text stands in the draft.
    places = [*chain.from_iterable(map(range, edges[::2], edges[1::2]))]
    inside = {place for span in _ANY_SPAN.finditer(draft) for place in range(span.start() + 1, span.end())}
    ends = {places[end - 1] + 1 for end in sentence_ends(plain(draft).replace(BREAK, "\n"))} - inside
    return [draft[start:end] for start, end in pairwise(sorted({0, *ends, len(draft)}))]


def finished(draft: str, *, starts_line: bool = True) -> str:
    """A collapsed draft as Markdown in which nothing but its spans has a meaning.

    The text of a heading or a cell does not start its line, so it cannot be taken for the start of a block.
    """
    escaped_start = _escaped_start if starts_line else str
    if not _NEEDS_WORK.search(draft):
        return escaped_start(draft)
    if draft[0] in _STARS and not _NEEDS_WORK.search(draft, 1, len(draft) - 1):
        return f"{_STARS[draft[0]]}{draft[1:-1]}{_STARS[draft[0]]}"  # as most terms and speakers are
    for span in (EMPHASIS, STRONG, CODE):
        draft = draft.replace(span.end + span.start, "")
    text = _TOKEN.sub(_written_token, draft).replace(LINK.start, "").replace(LINK.end, "")
    return "  \n".join(map(escaped_start, _EMPHASISED.sub(_emphasised, text).split(BREAK)))


def fence(code: str, shortest: int) -> str:
    """More backticks than any run of them in the code."""
    if "`" not in code:
        return "`" * shortest
    return "`" * max([shortest, *(len(run) + 1 for run in _BACKTICKS.findall(code))])


def number_notes(markdown: str) -> str:
    """Numbers the footnotes from 1, so that a piece of text does not change with the notes before it."""
    if NOTE not in markdown:
        return markdown
    numbers: dict[str, str] = {}
    return _NOTE_NUMBER.sub(lambda note: numbers.setdefault(note[1], str(len(numbers) + 1)), markdown)


def _written_token(token: re.Match[str]) -> str:
    if token.lastgroup == "syntax":
        return token["syntax"]
    if token.lastgroup == "code":
        code = token["code"].replace(BREAK, " ")
        ticks, padding = fence(code, 1), " " if "`" in code else ""
        return f"{ticks}{padding}{code}{padding}{ticks}"
    return "\\" + token[0]


def _emphasised(span: re.Match[str]) -> str:
    """Where CommonMark would show the asterisks instead of obeying them, the text goes without."""
    text, inner = span.string, span[2]
    before, after = text[span.start() - 1 : span.start()], text[span.end() : span.end() + 1]
    if not (_can_flank(inner[0], before) and _can_flank(inner[-1], after)):
        return inner
    return f"{_STARS[span[1]]}{inner}{_STARS[span[1]]}"


def _can_flank(inside: str, outside: str) -> bool:
    """CommonMark's flanking rule: whether a `*` between these characters opens or closes emphasis."""
    if outside in ("", " ", BREAK):
        return True
    category = unicodedata.category(outside)
    return category != "Cs" and (inside.isalnum() or category[0] == "P" or outside in "`<>=+$^|~")


def _escaped_start(line: str) -> str:
    """Keeps a line that begins like "1." or "#" from becoming a list item or a heading."""
    if line[:1].isalpha() or not (start := _BLOCK_START.match(line)):
        return line
    return f"{start[0]}\\{line[start.end() :]}"
