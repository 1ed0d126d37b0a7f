"""Records live sources."""
