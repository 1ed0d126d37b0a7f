"""Search, as a page and over REST."""
