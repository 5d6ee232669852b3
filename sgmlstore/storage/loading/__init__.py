"""Events to rows, and rows into the tables."""
