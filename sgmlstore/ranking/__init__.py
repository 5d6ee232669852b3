"""Which elements match a search, and their scores. `search`, MATCH and SCORE() all come here."""

from sgmlstore.ranking.matching import Matches, match_elements, match_texts

__all__ = ["Matches", "match_elements", "match_texts"]
