"""Keeps lexbor's work in proportion to the page.

The HTML standard makes each tag cost as much as the page is deep, and copies unclosed formatting
elements into every later paragraph. Lexbor cannot be stopped midway, so a page that could go far
is first parsed in growing parts, and refused at the first part that is past a limit.
"""

import re
from collections.abc import Iterator
from itertools import islice
from math import isqrt

from selectolax.lexbor import LexborNode

from sgmlstore.errors import ReadError
from sgmlstore.readers import limits
from sgmlstore.readers.html.parsing import content_of, parse

MAX_NAMES = 20_000  # different element names in one page

_COPIED_BYTES_BETWEEN_CHECKS = 100_000_000
_MAX_CHECKS = 200
_TOO_MANY_COPIES = "too many formatting elements are left open, each to be copied into every paragraph"
_NAME = re.compile(r"<([a-z][^\s/>]*+)", re.ASCII)


def check_page(page: str, bytes_copied_per_tag: int) -> None:
    """Raises ReadError if the page is past a limit."""
    longest_step = 1 + _COPIED_BYTES_BETWEEN_CHECKS // bytes_copied_per_tag
    count = page.count("<")
    if count > MAX_NAMES and len(set(_NAME.findall(page.lower()))) > MAX_NAMES:
        raise ReadError(f"the page has more than {MAX_NAMES:,} element names")
    if count // longest_step > _MAX_CHECKS:
        raise ReadError(_TOO_MANY_COPIES)
    tags, passed = re.finditer("<", page), 0
    # Parsing time grows as the square of the depth. Steps of the square root keep each step linear.
    while passed + (step := min(longest_step, max(8_000, 100 * isqrt(passed)))) < count:
        passed += step
        tag = next(islice(tags, step - 1, None))
        part = parse(page[: tag.start()]).root
        assert part is not None
        if _open_depth(part) > limits.MAX_DEPTH:
            raise ReadError(limits.TOO_DEEP)
        if len(part.html or "") > limits.FREE_EXPANSION + limits.EXPANSION_PER_CHARACTER * tag.start():
            raise ReadError(_TOO_MANY_COPIES)


def _open_depth(root: LexborNode) -> int:
    """The depth at the end of a page. An open element is a last child, or stands just before a table."""
    level, depth = [root], 0
    while level and depth <= limits.MAX_DEPTH:
        level = [child for parent in level for child in islice(_elements_backwards(parent), 2)]
        depth += 1
    return depth


def _elements_backwards(parent: LexborNode) -> Iterator[LexborNode]:
    node = content_of(parent).last_child
    while node is not None:
        if node.is_element_node:
            yield node
        node = node.prev
