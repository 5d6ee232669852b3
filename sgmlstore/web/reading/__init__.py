"""What the reader shows of a document: windows of its text, with links, matches and an outline."""
