"""PEP 249, SQLAlchemy and Alembic."""
