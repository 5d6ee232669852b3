"""Alembic revisions, applied by the store itself."""
