"""SGML without a DTD, whose end tags are inferred. Start with `document.read_inferred`."""
