"""Finding the examples on their pages: which occurrence is meant, and how it is cut from an element."""
