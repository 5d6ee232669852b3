"""The limits on what a file may ask of a reader. Each is far above what real documents need."""

from sgmlstore.errors import ReadError

MAX_DEPTH = 2_000  # elements open at once
MAX_NAME_LENGTH = 1_000  # characters in the name of an element, an attribute or an entity
MAX_TOKEN_LENGTH = 10_000_000  # characters in one tag, comment, literal or processing instruction
MAX_PAGE_LENGTH = 100_000_000  # characters of an HTML or XHTML page, which is held whole
MAX_ENTITY_DEPTH = 64  # entities and includes open at once

# Entities may give this many characters, and this many more for each character that was read.
FREE_EXPANSION = 10_000_000
EXPANSION_PER_CHARACTER = 20

TOO_DEEP = f"elements are nested more than {MAX_DEPTH:,} deep"
NAME_TOO_LONG = f"a name is longer than {MAX_NAME_LENGTH:,} characters"
TOKEN_TOO_LONG = f"a tag, comment or literal is longer than {MAX_TOKEN_LENGTH:,} characters"
PAGE_TOO_LONG = f"an HTML page is longer than {MAX_PAGE_LENGTH:,} characters"
ENTITIES_TOO_DEEP = f"entities or includes are nested more than {MAX_ENTITY_DEPTH} deep"
TOO_MUCH_EXPANSION = (
    f"entities expand to more than {FREE_EXPANSION:,} characters "
    f"plus {EXPANSION_PER_CHARACTER} times the size of the input"
)


class ExpansionBudget:
    """Keeps what entities and includes produce in proportion to what was read."""

    def __init__(self) -> None:
        self.left = FREE_EXPANSION

    def earn(self, characters: int) -> None:
        """Count input that is read for the first time."""
        self.left += characters * EXPANSION_PER_CHARACTER

    def spend(self, characters: int) -> None:
        """Count replacement text, or a file that is read again."""
        self.left -= characters
        if self.left < 0:
            raise ReadError(TOO_MUCH_EXPANSION)
