"""A parsed page to normalised markup. Lexbor writes the HTML, and a few substitutions normalise that."""

import re
from collections.abc import Iterator
from functools import partial

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sgmlstore.readers.html.parsing import content_of
from sgmlstore.readers.markup import LEADING_NEWLINE, OMITTED_END, escape_raw, escape_text, verbatim

_VOID_ELEMENTS = (
    "area|base|basefont|bgsound|br|col|embed|frame|hr|img|input|keygen|link|meta|param|source|track|wbr"
)
_RAW_TEXT_ELEMENTS = "iframe|noembed|noframes|plaintext|script|style|xmp"
_DROP_FIRST_NEWLINE = "listing|pre|textarea"
# Inside these elements, SVG and MathML give way to HTML again.
_HTML_HOSTS = {"svg": {"desc", "foreignObject", "title"}, "math": {"mi", "mn", "mo", "ms", "mtext"}}
_HTML_ENCODINGS = {"text/html", "application/xhtml+xml"}

_RAW_TEXT_SELECTOR = _RAW_TEXT_ELEMENTS.replace("|", ",")
_SPECIAL_SELECTOR = f"{_VOID_ELEMENTS}|{_DROP_FIRST_NEWLINE}".replace("|", ",")
# No parsed attribute has this name. It marks elements of SVG and MathML that only share an HTML name.
_FOREIGN = "/"
_FOREIGN_MARK = f' {_FOREIGN}="{_FOREIGN}"'
_REST_OF_TAG = rf"(?: [^>]*+(?<!{_FOREIGN_MARK}))?>"
_VOID_TAG = re.compile(f"(<(?:{_VOID_ELEMENTS}){_REST_OF_TAG})")
_FIRST_NEWLINE = re.compile(f"(<(?:{_DROP_FIRST_NEWLINE}){_REST_OF_TAG})\n")
# All but the tags whose names are free of `<` and `&`.
_IRREGULAR = re.compile(
    r"""<(?![^!?<>& ][^<>& ]*+(?: [^<>& ][^<>& =]*+="[^"]*+")*+>)(?:!--.*?-->|[^>]*+>)""", re.DOTALL
)
_NAME_IN_TAG = re.compile(r"^[^ ]++| [^ ][^ =]*+(=\"[^\"]*+\")")
_END_TAG = re.compile("</[^>]*>")


def normalised_markup(page: LexborHTMLParser, doctype: str | None) -> str:
    """This changes the tree. `doctype` is the DOCTYPE as the page wrote it."""
    assert page.root is not None
    for tree in _trees(page.root):
        _prepare(tree)
    markup = _IRREGULAR.sub(partial(_normalised_token, doctype), page.html or "")
    markup = markup.replace("&nbsp;", "\xa0").replace("\r", "&#13;")
    markup = _FIRST_NEWLINE.sub(rf"\1{LEADING_NEWLINE}", markup)
    parts = _VOID_TAG.split(markup)
    parts[1::2] = [tag + OMITTED_END for tag in parts[1::2]]
    # All that follows the start of `plaintext` is read as its text, so no end tag may be exported after it.
    before, plaintext_end, after = "".join(parts).replace(_FOREIGN_MARK + ">", ">").partition("</plaintext>")
    return before + _END_TAG.sub(OMITTED_END, plaintext_end + after)


def _trees(root: LexborNode) -> Iterator[LexborNode]:
    """The page and the content of each template, which selectors do not enter."""
    waiting = [root]
    while waiting:
        yield (tree := waiting.pop())
        waiting += [content for each in tree.css("template") if (content := content_of(each)) is not each]


def _prepare(tree: LexborNode) -> None:
    """Removes what would make lexbor's output ambiguous."""
    namespaces = _Namespaces()
    has_foreign = tree.css_first("svg,math") is not None
    for element in tree.css(_RAW_TEXT_SELECTOR):
        escape = escape_text if has_foreign and namespaces.of(element) else escape_raw
        for child in list(element.iter(include_text=True)):
            if child.is_text_node and (text := child.text_content) and (escaped := escape(text)) != text:
                child.replace_with(escaped)
    for element in tree.css(_SPECIAL_SELECTOR) if has_foreign else ():
        if namespaces.of(element):
            element.attrs[_FOREIGN] = _FOREIGN


class _Namespaces:
    """Works out what selectolax does not tell: whether an element is of SVG or MathML."""

    def __init__(self) -> None:
        self._known: dict[int, str | None] = {}

    def of(self, element: LexborNode) -> str | None:
        """The name of the namespace's top element, `svg` or `math`; None for HTML."""
        unknown = []
        parent: LexborNode | None = element
        while parent is not None and parent.is_element_node and parent.mem_id not in self._known:
            unknown.append(parent)
            parent = parent.parent
        namespace = self._known.get(parent.mem_id) if parent is not None else None
        for node in reversed(unknown):
            name = node.tag or ""
            if namespace is None or (parent is not None and _hosts_html(parent, namespace, name)):
                namespace = name if name in _HTML_HOSTS else None
            self._known[node.mem_id], parent = namespace, node
        return namespace


def _hosts_html(parent: LexborNode, namespace: str, child: str) -> bool:
    if (namespace, parent.tag) == ("math", "annotation-xml"):
        return child == "svg" or (parent.attributes.get("encoding") or "").lower() in _HTML_ENCODINGS
    is_mathml_only = namespace == "math" and child in ("mglyph", "malignmark")
    return parent.tag in _HTML_HOSTS[namespace] and not is_mathml_only


def _normalised_token(doctype: str | None, match: re.Match[str]) -> str:
    token = match[0]
    if token[1] in "!?":
        written = doctype if doctype and token.startswith("<!DOCTYPE") else token
        return verbatim(written.replace("\0", "\ufffd"))
    return f"<{_NAME_IN_TAG.sub(_escaped_name, token[1:-1])}>"


def _escaped_name(match: re.Match[str]) -> str:
    value = match[1] or ""
    return escape_raw(match[0].removesuffix(value)) + value
