"""`haystack eval`: scores the recogniser on references. The benchmarks score with it too."""
