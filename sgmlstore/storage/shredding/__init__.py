"""Cutting normalised markup into the rows of the tables, with array operations. It knows no database."""
