"""The lexicon, over REST, as pages and on the command line."""
