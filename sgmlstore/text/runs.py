"""Runs of white space."""


def collapse(text: str) -> str:
    """Each run of white space as one space, with none at the ends."""
    return " ".join(text.split())
