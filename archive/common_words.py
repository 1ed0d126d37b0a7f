"""English words that say nothing of a text's subject."""

from importlib.resources import files

COMMON = frozenset((files("archive") / "common_words.txt").read_text().split())
