"""Titles and their translations, from Wikipedia's language links and from analysts."""
