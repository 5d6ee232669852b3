"""A resolved query to SQL."""
