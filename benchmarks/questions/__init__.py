"""What the systems are asked: a file for each corpus."""
