"""HTML, as the tree that a browser builds. Lexbor does the parsing."""

import re
from collections.abc import Iterable

from sgmlstore.errors import ReadError
from sgmlstore.readers import limits
from sgmlstore.readers.decoding.text import BadBytes, Text
from sgmlstore.readers.html.guards import check_page
from sgmlstore.readers.html.normalising import normalised_markup
from sgmlstore.readers.html.parsing import parse
from sgmlstore.readers.html.scanning import scan_page
from sgmlstore.readers.markup import MarkupChunk
from sgmlstore.readers.options import Findings, ReadOptions
from sgmlstore.readers.repairs import Repairs

_DOCTYPE = re.compile(r"(?:\s++|<!--.*?-->|<\?[^>]*+>)*+(<!doctype[^>]*+>)", re.IGNORECASE | re.DOTALL)


def read_html(text: Text, options: ReadOptions, findings: Findings) -> MarkupChunk:
    file, repairs = text.source.name, Repairs(options.strict)
    try:
        page = _whole(text, file)
    except BadBytes as error:
        repairs.add("bad bytes", error.cause, "read as U+FFFD", (file, error.line))
        page = _whole(text.chunks("replace"), file)
    try:
        scan = scan_page(page)
        page = _with_end_tags(page, scan.self_closed, repairs, file)
        check_page(page, scan.bytes_copied_per_tag)
    except ReadError as error:
        raise error.placed(file) from None
    # Lexbor writes a DOCTYPE without its identifiers, which decide how tables are nested.
    doctype = match[1] if (match := _DOCTYPE.match(page)) else None
    findings.notes += repairs.summary()
    return MarkupChunk("html", normalised_markup(parse(page), doctype).encode(), True)


def _whole(chunks: Iterable[str], file: str) -> str:
    parts, length = [], 0
    for chunk in chunks:
        parts.append(chunk)
        length += len(chunk)
        if length > limits.MAX_PAGE_LENGTH:
            raise ReadError(limits.PAGE_TOO_LONG, file)
    return "".join(parts)


def _with_end_tags(page: str, self_closed: list[tuple[str, int]], repairs: Repairs, file: str) -> str:
    """Closes each `<title/>` and the like, which a browser would take to hold the rest of the page."""
    parts, done, line = list[str](), 0, 1
    for name, end in self_closed:
        line += page.count("\n", done, end)
        repairs.add("a tag that closes itself only in XML", f"<{name}/>", "closed", (file, line))
        parts += page[done:end], f"</{name}>"
        done = end
    return "".join([*parts, page[done:]])
