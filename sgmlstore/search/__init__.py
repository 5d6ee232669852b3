"""Ranked search and the concordance."""

from sgmlstore.search.concordances import ConcordanceLine, concordance
from sgmlstore.search.hits import Hit, Hits, search

__all__ = ["ConcordanceLine", "Hit", "Hits", "concordance", "search"]
