"""Extraction by example."""
