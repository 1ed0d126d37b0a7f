"""Cuts known stretches out of a recording that can only be read forwards."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from decoder.client import SAMPLES_PER_MS, Piece

Spans = Sequence[Sequence[int]]


class Rereader:
    """Reads no further than is asked for, and so nothing at all if nothing is."""

    def __init__(self, blocks: Iterator[NDArray[np.int16]], expected: Spans) -> None:
        self._blocks = blocks
        self._held = np.zeros(0, np.int16)
        self._held_from = 0
        self._cut: dict[tuple[int, int], Piece] = {}
        # Passages in different languages interleave, so spans are not asked for in order.
        self._expected = iter(sorted((start, end) for start, end in expected))

    def take(self, spans: Spans) -> list[Piece]:
        wanted = [(start, end) for start, end in spans]
        while any(span not in self._cut for span in wanted):
            start_ms, end_ms = span = next(self._expected)
            pcm = self._read(start_ms * SAMPLES_PER_MS, end_ms * SAMPLES_PER_MS)
            self._cut[span] = Piece(start_ms=start_ms, pcm=pcm)
        return [self._cut.pop(span) for span in wanted]

    def _read(self, first: int, end: int) -> bytes:
        while True:
            passed = min(first - self._held_from, len(self._held))
            self._held, self._held_from = self._held[passed:], self._held_from + passed
            if self._held_from + len(self._held) >= end:
                return self._held[: end - first].tobytes()
            # The last span can reach a part of a frame past the end.
            block = next(self._blocks, np.zeros(end - first, np.int16))
            self._held = np.concatenate([self._held, block]) if len(self._held) else block
