"""The glossary, captions, and which models serve."""
