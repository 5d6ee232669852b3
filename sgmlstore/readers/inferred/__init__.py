"""SGML without a DTD, whose end tags are inferred. `document` is the way in."""
