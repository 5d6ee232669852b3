"""Bytes to element events. Knows no database."""
