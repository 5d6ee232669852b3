"""What a query compares with: parameters, patterns and words, as they are in one run."""
