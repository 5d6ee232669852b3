"""Stages 4 and 5: the best text that fits the length, put together."""
