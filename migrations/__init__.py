"""Alembic migrations. `haystack serve` applies them."""
