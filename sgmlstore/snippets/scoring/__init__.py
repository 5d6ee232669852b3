"""Stage 3: how likely each sentence is to answer the search."""
