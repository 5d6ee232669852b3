"""Snippets of stored elements."""
