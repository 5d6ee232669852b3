"""Learning what a record is: a whole page, or an element that repeats."""
