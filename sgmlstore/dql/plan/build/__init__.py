"""The plain plan: it starts at the FROM elements, follows each step, and uses no other index."""
