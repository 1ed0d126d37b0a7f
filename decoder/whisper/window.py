"""Pieces of a recording laid end to end, and the way between the two clocks."""

from bisect import bisect_right
from itertools import accumulate

import numpy as np

from decoder.protocol import SAMPLES_PER_MS, WINDOW_MS, Piece
from decoder.whisper.network import Floats
from decoder.whisper.spec import FRAME_MS

# Whisper was trained on 30 s. It does as well on somewhat less, but loops on much less.
UNPADDED_FROM_MS = 15_000
SHORTEST_INPUT_MS = 22_000
CLOSING_SILENCE_MS = 500


class Window:
    """An offset counts milliseconds in the window; a time, in the recording."""

    def __init__(self, pieces: list[Piece]) -> None:
        self.pieces = pieces
        self.offsets = [0, *accumulate(piece.end_ms - piece.start_ms for piece in pieces)]
        self.duration_ms = self.offsets[-1]
        self.frames = max(1, self.duration_ms // FRAME_MS)

    def samples(self) -> Floats:
        pcm = b"".join(piece.pcm for piece in self.pieces)
        return np.frombuffer(pcm, np.int16).astype(np.float32) / np.float32(32768)

    @property
    def shortened_samples(self) -> int:
        """The least that the encoder can safely be given, silence included."""
        enough_ms = max(self.duration_ms + CLOSING_SILENCE_MS, SHORTEST_INPUT_MS)
        is_full_enough = self.duration_ms >= UNPADDED_FROM_MS
        return min(enough_ms if is_full_enough else WINDOW_MS, WINDOW_MS) * SAMPLES_PER_MS

    def piece_at(self, offset: int) -> int:
        return min(bisect_right(self.offsets, offset), len(self.pieces)) - 1

    def time_in(self, index: int, offset: int) -> int:
        """The time of an offset, held within one piece so that it never crosses a silence."""
        piece = self.pieces[index]
        return min(piece.start_ms + max(0, offset - self.offsets[index]), piece.end_ms)

    def offset_of(self, time: int) -> int:
        return sum(max(0, min(time, piece.end_ms) - piece.start_ms) for piece in self.pieces)

    def between(self, first_offset: int, end_offset: int) -> list[Piece]:
        parts = [
            piece.between(piece.start_ms + first_offset - at, piece.start_ms + end_offset - at)
            for piece, at in zip(self.pieces, self.offsets, strict=False)
        ]
        return [part for part in parts if part.pcm]

    def nearest_join(self, offset: int, within_ms: int) -> int:
        """The offset of the closest pause between pieces, or `offset` where none is in reach."""
        join = min(self.offsets, key=lambda candidate: abs(candidate - offset))
        return join if abs(join - offset) <= within_ms else offset
