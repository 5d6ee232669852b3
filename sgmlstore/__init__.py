"""SGML, XML and HTML in ordinary SQL tables."""
