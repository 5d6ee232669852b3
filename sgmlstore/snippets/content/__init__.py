"""Stages 1 and 2: a stored element becomes passages of text, in clusters."""
