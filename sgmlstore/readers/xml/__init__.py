"""XML and XHTML, parsed by expat. `document` is the way in."""
