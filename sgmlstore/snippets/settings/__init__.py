"""What users can set, and the snippets that they save."""
