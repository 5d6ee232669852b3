"""Adding rows to the tables and taking them out, so that the tables agree with each other."""
