"""The sets of element names and roles that extraction treats alike."""

from sgmlstore.text.roles import Role

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")  # the headings that have a rank, highest first
LINE = "line()"  # the name of a virtual node that stands for a line; no element can have it

TITLES = (Role.HEADING, Role.CAPTION)
CELLS = (Role.CELL, Role.HEADER_CELL)
ROWS = (Role.ITEM, Role.ROW, Role.TERM)
PARAGRAPHS = (Role.PARAGRAPH, Role.VERBATIM, Role.BLOCKQUOTE)
BOLD = (Role.STRONG, Role.HEADER_CELL)
