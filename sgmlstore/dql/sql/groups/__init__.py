"""GROUP BY and aggregates."""
