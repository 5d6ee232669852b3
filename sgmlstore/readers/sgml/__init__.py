"""SGML with a DTD: the prolog gives a `Dtd`, the scanner reads the instance, the tree implies its tags."""
