"""Writing whole documents out again."""
