"""Calls lexbor, and keeps its work in proportion to the page.

The HTML standard makes each tag cost as much as the page is deep, and copies unclosed formatting
elements into every later paragraph. Lexbor cannot be stopped midway, so a page that could go far
is first parsed in growing parts, and refused at the first part that is past a limit.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from math import isqrt

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from sgmlstore.errors import ReadError
from sgmlstore.readers import limits

MAX_ATTRIBUTES = 5_000  # in one tag
MAX_NAMES = 20_000  # different element names in one page

_COPIED_BYTES_BETWEEN_CHECKS = 100_000_000
_NODE_BYTES = 300
_MAX_CHECKS = 200
_TOO_MANY_COPIES = "too many formatting elements are left open, each to be copied into every paragraph"
_ATTRIBUTE = r"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?"""
_TAG = re.compile(
    rf"""<(?:!--.*?(?:-->|\Z)
      | (?:script|style|textarea)[\s>].*?(?:</(?:script|style|textarea)|\Z)
      | (/?[a-z][^\s/>]*+)((?:{_ATTRIBUTE}){{0,{MAX_ATTRIBUTES}}}+)([\s/]*+[^\s/>])?)""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE | re.ASCII,
)
# A link is copied too, but the next link closes it.
_FORMATTING = ("b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u")


def check_page(page: str, file: str) -> None:
    longest_step = 1 + _COPIED_BYTES_BETWEEN_CHECKS // _bytes_copied_per_tag(page, file)
    count = page.count("<")
    if count // longest_step > _MAX_CHECKS:
        raise ReadError(_TOO_MANY_COPIES, file)
    tags, passed = re.finditer("<", page), 0
    # Nesting costs its square, so with steps of the square root the worst step costs linear time.
    while passed + (step := min(longest_step, max(8_000, 100 * isqrt(passed)))) < count:
        passed += step
        tag = next(islice(tags, step - 1, None))
        part = parse(page[: tag.start()])
        if _open_depth(part) > limits.MAX_DEPTH:
            raise ReadError(limits.TOO_DEEP, file)
        if len(part.html or "") > limits.FREE_EXPANSION + limits.EXPANSION_PER_CHARACTER * tag.start():
            raise ReadError(_TOO_MANY_COPIES, file)


def parse(page: str) -> LexborNode:
    """The html element. With events on, selectedcontent would get a copy of the chosen option."""
    root = LexborHTMLParser(page, options=LexborDocumentOptions.WO_EVENTS).root
    assert root is not None
    return root


def first_child(element: LexborNode) -> LexborNode | None:
    """The first node in an element, be it a template."""
    return _holder(element).first_child


def _holder(element: LexborNode) -> LexborNode:
    # A template of SVG has children like any element; that of HTML keeps them apart.
    if element.tag == "template" and element.first_child is None:
        return next(iter(element.template_fragments()), element)
    return element


def _bytes_copied_per_tag(page: str, file: str) -> int:
    """At most how much the formatting elements weigh that are open at one time."""
    open_tags: dict[str, list[str]] = {name: [] for name in _FORMATTING}
    alike: Counter[tuple[str, str]] = Counter()
    names = set()
    weight = heaviest = 1
    for tag in _TAG.finditer(page):
        spelling, attributes, one_too_many = tag.groups("")
        if one_too_many:
            raise ReadError(f"a tag has more than {MAX_ATTRIBUTES:,} attributes", file)
        names.add(name := spelling.lower())
        if name in open_tags:
            open_tags[name].append(attributes)
            alike[name, attributes] += 1
            if alike[name, attributes] <= 3:  # the standard forgets all but three that are alike
                weight += _NODE_BYTES + len(attributes)
                heaviest = max(heaviest, weight)
        elif name == "a":
            heaviest = max(heaviest, weight + len(attributes))
        elif name.startswith("/") and open_tags.get(name := name[1:]):
            attributes = open_tags[name].pop()
            alike[name, attributes] -= 1
            if alike[name, attributes] < 3:
                weight -= _NODE_BYTES + len(attributes)
    if len(names) > 2 * MAX_NAMES:  # start tags and end tags
        raise ReadError(f"the page has more than {MAX_NAMES:,} element names", file)
    return heaviest


def _open_depth(root: LexborNode) -> int:
    """How deep the end of a page is. What is open is a last child, or stands just before a table."""
    level, depth = [root], 0
    while level and depth <= limits.MAX_DEPTH:
        level = [child for parent in level for child in islice(_elements_backwards(parent), 2)]
        depth += 1
    return depth


def _elements_backwards(parent: LexborNode) -> Iterator[LexborNode]:
    node = _holder(parent).last_child
    while node is not None:
        if node.is_element_node:
            yield node
        node = node.prev
