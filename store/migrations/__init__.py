"""The catalog's Alembic environment."""
