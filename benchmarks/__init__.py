"""Measurements of a running Haystack. See docs/benchmarks.md."""
