"""What each database needs spelt its own way."""
