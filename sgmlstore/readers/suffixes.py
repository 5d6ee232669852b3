"""Moved to `sgmlstore.sources.suffixes`."""

from sgmlstore.sources.suffixes import HTML_SUFFIXES, SGML_SUFFIXES, XML_SUFFIXES, suffix_of

__all__ = ["HTML_SUFFIXES", "SGML_SUFFIXES", "XML_SUFFIXES", "suffix_of"]
