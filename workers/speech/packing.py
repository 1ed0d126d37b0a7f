"""Drops the silence from a recording and packs its speech into full windows."""

from collections.abc import Generator, Iterable

import numpy as np
from numpy.typing import NDArray

from decoder.client import SAMPLES_PER_MS, WINDOW_MS, Piece
from workers.speech.activity import FRAME, FRAME_MS, SPEECH_ABOVE, Detect, speech_frames, spread

WINDOW_FRAMES = WINDOW_MS // FRAME_MS
# Whisper may drop the half of a sentence that opens a window, so a pause is worth some room.
EARLIEST_CUT = 21_000 // FRAME_MS
FULLNESS_MERIT = 6
PAUSE_FRAMES = 5
# Live speech waits for a pause to be cut at, but no longer than this.
LIVE_LONGEST_FRAMES = 9500 // FRAME_MS
LIVE_SHORTEST_FRAMES = 2500 // FRAME_MS
SHORT_WINDOW = 4500 // FRAME_MS, LIVE_LONGEST_FRAMES
# What comes next may yet show these last ones to be speech.
UNSURE_FRAMES = 8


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


def live_windows(
    sound: NDArray[np.int16], detect: Detect, from_ms: int, is_all: bool, is_short: bool = False
) -> tuple[list[list[Piece]], int]:
    """Also how far they reach. Unless it `is_all` there will be, what follows a pause is left."""
    pending = np.concatenate(
        [np.zeros(0, FRAME), *speech_frames([sound] * bool(len(sound)), detect)]
    )
    pending["index"] += from_ms // FRAME_MS
    end, windows = (from_ms + len(sound) // SAMPLES_PER_MS) // FRAME_MS, []
    earliest, most = SHORT_WINDOW if is_short else (EARLIEST_CUT, WINDOW_FRAMES)
    while len(pending) > most:
        windows.append(_pieces(pending[: (cut := _best_cut(pending, earliest, most - 2))]))
        pending = pending[cut:]
    if is_all or not len(pending) or pending["index"][-1] < end - UNSURE_FRAMES:
        if (pending["speech"] > SPEECH_ABOVE).any():
            windows.append(_pieces(pending))
        return windows, max(from_ms, (end if is_all else end - UNSURE_FRAMES) * FRAME_MS)
    if len(pending) > LIVE_SHORTEST_FRAMES + UNSURE_FRAMES:
        cut = _best_cut(pending, LIVE_SHORTEST_FRAMES, len(pending) - UNSURE_FRAMES)
        is_pause = pending["speech"][cut - 1 : cut + 2].max() < SPEECH_ABOVE
        if is_pause or end - pending["index"][0] > LIVE_LONGEST_FRAMES:
            windows.append(_pieces(pending[:cut]))
            pending = pending[cut:]
    elif len(gaps := np.flatnonzero(np.diff(pending["index"]) > 1)):
        windows.append(_pieces(pending[: gaps[-1] + 1]))
        pending = pending[gaps[-1] + 1 :]
    return windows, int(pending["index"][0]) * FRAME_MS


def _best_cut(
    frames: np.ndarray, earliest: int = EARLIEST_CUT, latest: int = WINDOW_FRAMES - 2
) -> int:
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
    return earliest + int(merit[earliest:latest].argmax())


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
