"""Batches, over REST and as pages."""
