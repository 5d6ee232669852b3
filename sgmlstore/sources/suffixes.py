"""What the ending of a file's name says about its content."""

import os

XML_SUFFIXES = frozenset({".xml", ".xhtml", ".xht", ".xsl", ".xslt", ".xsd", ".svg", ".rss", ".atom", ".rdf"})
HTML_SUFFIXES = frozenset({".html", ".htm", ".shtml"})
SGML_SUFFIXES = frozenset({".sgml", ".sgm"})
COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zstd")


def suffix_of(name: str) -> str:
    """The ending in lower case, ignoring that of a compression: `.xml` for `A.XML.gz`."""
    return os.path.splitext(without_compression_suffix(name))[1].lower()


def without_compression_suffix(name: str) -> str:
    return name.rpartition(".")[0] if name.lower().endswith(COMPRESSION_SUFFIXES) else name
