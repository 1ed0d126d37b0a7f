"""Pieces of a recording laid end to end, and the way between the two clocks."""

from bisect import bisect_right
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from decoder.protocol import Piece, Word

FRAME_MS = 20


class Window:
    """An offset counts milliseconds in the window; a time, in the recording."""

    def __init__(self, pieces: list[Piece], saved: bytes | None = None) -> None:
        self.pieces, self.saved = pieces, saved
        # By engine, what that needn't work out again for another pass.
        self.encoded: dict[object, Any] = {}
        self.offsets = [0, *accumulate(piece.end_ms - piece.start_ms for piece in pieces)]
        self.duration_ms = self.offsets[-1]
        self.frames = max(1, self.duration_ms // FRAME_MS)

    def samples(self) -> NDArray[np.int16]:
        return np.frombuffer(b"".join(piece.pcm for piece in self.pieces), np.int16)

    def word(self, text: str, first: int, end: int, confidence: float, piece: int = -1) -> Word:
        """From its offsets. It is held within one piece: by default, the one with its middle."""
        piece = self.piece_at((first + end) // 2) if piece < 0 else piece
        return Word(
            text=text,
            start_ms=self.time_in(piece, first),
            end_ms=self.time_in(piece, max(end, first + FRAME_MS)),
            confidence=round(confidence, 3),
        )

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
