"""The library, and each item with its transcript and media."""
