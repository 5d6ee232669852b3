"""XML and XHTML, parsed by Expat. Start with `document.read_xml`."""
