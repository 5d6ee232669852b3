"""A query's text as a syntax tree, and what an editor needs: highlighting and completion."""
