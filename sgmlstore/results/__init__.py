"""Results, and the typed forms in which they leave the store: Arrow, Parquet and SQL tables."""
