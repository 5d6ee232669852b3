"""What a rule is made of, and how it is run on a page."""
