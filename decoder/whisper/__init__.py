"""Whisper as 8-bit graphs of Haystack's own, decoded in one batch across all callers."""
