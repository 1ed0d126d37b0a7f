"""A compact array of an item's terms and times, in which a hit's moments are found."""

import zlib
from bisect import bisect_right
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from archive.search.analysis import tokens
from archive.tables import Segment

SPOKEN_FIELDS = ("transcript", "english")
ENTRY = np.dtype(
    [
        ("term", "<u4"),
        ("field", "u1"),
        ("segment", "<i8"),
        ("start", "<u2"),
        ("end", "<u2"),
        ("start_ms", "<u4"),
    ]
)


def term_key(term: str) -> int:
    return zlib.crc32(term.encode())


def map_terms(segments: Sequence[Segment]) -> tuple[dict[str, list[str]], bytes]:
    """The terms of each spoken field in order, and the map that places them."""
    terms: dict[str, list[str]] = {field: [] for field in SPOKEN_FIELDS}
    entries = []
    for segment in segments:
        word_starts = [word[0] for word in segment.words]
        for term, start, end in tokens(segment.text):
            start_ms = segment.words[bisect_right(word_starts, start) - 1][2]
            entries.append((term_key(term), 0, segment.id, start, end, start_ms))
            terms["transcript"].append(term)
    for segment in segments:
        # A translated word has only its sentence's time.
        for term, start, end in tokens(segment.english or ""):
            entries.append((term_key(term), 1, segment.id, start, end, segment.start_ms))
            terms["english"].append(term)
    return terms, np.array(entries, ENTRY).tobytes()


def find_phrase(keys: NDArray[np.uint32], terms: Sequence[str]) -> NDArray[np.intp]:
    """Where each occurrence of the phrase starts."""
    starts = np.flatnonzero(keys[: max(0, len(keys) - len(terms) + 1)] == term_key(terms[0]))
    for offset, term in enumerate(terms[1:], 1):
        starts = starts[keys[starts + offset] == term_key(term)]
    return starts
