"""HTML, parsed by lexbor. Start with `document.read_html`."""
