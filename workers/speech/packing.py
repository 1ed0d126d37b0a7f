"""Drops the silence from a recording and packs its speech into full windows."""

from collections.abc import Generator, Iterable

import numpy as np
from numpy.typing import NDArray

from decoder.client import WINDOW_MS, Piece
from workers.speech.activity import FRAME, FRAME_MS, SPEECH_ABOVE, Detect, speech_frames, spread

WINDOW_FRAMES = WINDOW_MS // FRAME_MS
# Whisper may drop the half of a sentence that opens a window, so a pause is worth some room.
EARLIEST_CUT = 21_000 // FRAME_MS
FULLNESS_MERIT = 6
PAUSE_FRAMES = 5


def speech_windows(
    blocks: Iterable[NDArray[np.int16]], detect: Detect, from_ms: int = 0
) -> Generator[list[Piece], None, None]:
    """`blocks` run from the recording's start, in whole frames except for the last."""
    pending = np.zeros(0, FRAME)
    for frames in speech_frames(blocks, detect, from_ms // FRAME_MS):
        pending = np.concatenate([pending, frames])
        while len(pending) > WINDOW_FRAMES:
            cut = _best_cut(pending)
            yield _pieces(pending[:cut])
            pending = pending[cut:]
    if (pending["speech"] > SPEECH_ABOVE).any():
        yield _pieces(pending)


def _best_cut(frames: np.ndarray) -> int:
    """Prefer the longest silence, else the least speech-like and quietest moment."""
    near = frames[: WINDOW_FRAMES + 1]
    silence = np.diff(near["index"], prepend=near["index"][0]) - 1
    loudness = spread(np.abs(near["samples"], dtype=np.float32).mean(axis=1), 2)
    merit = (
        np.log1p(np.clip(silence, 0, 30)) / 3
        - spread(near["speech"], 3) / 7
        - loudness / (loudness.max() + 1)
        + np.arange(len(near)) / WINDOW_FRAMES * FULLNESS_MERIT
    )
    return EARLIEST_CUT + int(merit[EARLIEST_CUT : WINDOW_FRAMES - 2].argmax())


def _pieces(frames: np.ndarray) -> list[Piece]:
    """Split where silence was dropped, and in the middle of each shorter pause."""
    cuts = set(np.flatnonzero(np.diff(frames["index"]) > 1) + 1)
    edges = np.flatnonzero(np.diff(frames["speech"] < SPEECH_ABOVE, prepend=False, append=False))
    for first, end in edges.reshape(-1, 2):
        is_inner = first > 0 and end < len(frames)
        if is_inner and end - first >= PAUSE_FRAMES and cuts.isdisjoint(range(first, end + 1)):
            cuts.add((first + end) // 2)
    return [
        Piece(start_ms=int(part["index"][0]) * FRAME_MS, pcm=part["samples"].tobytes())
        for part in np.split(frames, sorted(cuts))
    ]
