"""Names to variables, by the rules of docs/dql.md."""
