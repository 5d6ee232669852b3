"""Moved to word_index/lexicon.py."""

from sgmlstore.storage.word_index.lexicon import (
    SQLITE_TRIGRAMS,
    trigrams,
    words_containing,
    words_with_prefix,
)

__all__ = ["SQLITE_TRIGRAMS", "trigrams", "words_containing", "words_with_prefix"]
