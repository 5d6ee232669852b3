"""Where a query's joins begin, and the way from there to an element of its rows."""
