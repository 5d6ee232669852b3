"""What the ending of a file's name says of its syntax."""

import os

XML_SUFFIXES = frozenset({".xml", ".xhtml", ".xht", ".xsl", ".xslt", ".xsd", ".svg", ".rss", ".atom", ".rdf"})
HTML_SUFFIXES = frozenset({".html", ".htm", ".shtml"})
SGML_SUFFIXES = frozenset({".sgml", ".sgm"})


def suffix_of(name: str) -> str:
    """The ending in lower case, `.gz` aside."""
    return os.path.splitext(name.lower().removesuffix(".gz"))[1]
