"""What differs between the databases, in one file for each, and what both build on."""
