"""How runs of character data make an element's text, and where a word goes on from one run to the next."""

from sgmlstore.text.characters import is_letter_or_digit

__all__ = ["BLOCK_ELEMENTS", "collapse", "is_letter_or_digit"]

# HTML's elements that a browser sets apart from the text around them.
BLOCK_ELEMENTS = frozenset(
    """
    address article aside blockquote body br caption center col colgroup dd details dialog dir div dl dt
    fieldset figcaption figure footer form frame frameset h1 h2 h3 h4 h5 h6 head header hgroup hr html legend
    li listing main menu nav noframes ol optgroup option p plaintext pre search section summary table tbody
    td tfoot th thead title tr ul xmp
    """.split()  # noqa: SIM905
)
# HTML's elements that add nothing to the text around them.
HIDDEN_ELEMENTS = frozenset({"script", "style", "template"})


def collapse(text: str) -> str:
    """Each run of white space as one space, with none at the ends."""
    return " ".join(text.split())
