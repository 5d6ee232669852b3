"""Bytes to text. Start with `text.decode`."""
