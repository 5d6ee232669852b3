"""A stored document as a tree, and what a reader sees around each of its elements."""
