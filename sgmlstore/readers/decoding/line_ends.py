"""Line ends as the two readers of SGML want them. Expat and lexbor see to their own."""

from collections.abc import Iterable, Iterator
from io import IncrementalNewlineDecoder

_DOS_END_OF_FILE = "\x1a"


def with_plain_line_ends(chunks: Iterable[str]) -> Iterator[str]:
    """The text with LF for CRLF and CR, and without the mark with which DOS ends a file."""
    newlines = IncrementalNewlineDecoder(None, translate=True)
    held = ""
    for chunk in chunks:
        text = held + newlines.decode(chunk)
        held = _DOS_END_OF_FILE if text.endswith(_DOS_END_OF_FILE) else ""
        yield text.removesuffix(held)
    if last := newlines.decode("", final=True):
        yield held + last
