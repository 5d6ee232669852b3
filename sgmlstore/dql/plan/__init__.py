"""A resolved query as a plan: built plainly, then improved by passes."""
