"""Text analysis, the query language, the indexes, and the moments of a hit."""
