"""Stored elements in other forms: raw text, Markdown, lxml trees, and markup with parts left out."""
