"""The word index: what it holds for each text row, and what to ask it."""
