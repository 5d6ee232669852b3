"""HTML, parsed by lexbor. `document` is the way in."""
