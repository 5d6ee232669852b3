"""Tidying a text for comparison or display."""


def collapse(text: str) -> str:
    """Each run of white space as one space, with none at the ends."""
    return " ".join(text.split())


def shortened(text: str, longest: int) -> str:
    """The text cut to `longest` characters, of which the last is then an ellipsis."""
    return text if len(text) <= longest else text[: longest - 1] + "…"
