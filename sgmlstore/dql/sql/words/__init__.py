"""The predicates that the word index serves, and their scores."""
