"""Drops the silence from a recording and packs its speech into full windows."""

from collections.abc import Callable, Generator, Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from decoder.client import ACTIVITY_FRAME_SAMPLES, SAMPLES_PER_MS, WINDOW_MS, Piece

FRAME_MS = ACTIVITY_FRAME_SAMPLES // SAMPLES_PER_MS
WINDOW_FRAMES = WINDOW_MS // FRAME_MS
# Whisper may drop the half of a sentence that opens a window, so a pause is worth some room.
EARLIEST_CUT = 21_000 // FRAME_MS
FULLNESS_MERIT = 6
SPEECH_ABOVE = 0.4
MARGIN_FRAMES = 6
PAUSE_FRAMES = 5
# The detector starts each block cold, and needs this long to settle.
WARM_UP_FRAMES = 48

Detect = Callable[[bytes], NDArray[np.float32]]
FRAME = np.dtype(
    [
        ("index", np.int64),
        ("speech", np.float32),
        ("samples", np.int16, ACTIVITY_FRAME_SAMPLES),
    ]
)


def speech_windows(
    blocks: Iterable[NDArray[np.int16]], detect: Detect, from_ms: int = 0
) -> Generator[list[Piece], None, None]:
    """`blocks` run from the recording's start, in whole frames except for the last."""
    pending = np.zeros(0, FRAME)
    for frames in _speech_frames(blocks, detect, from_ms // FRAME_MS):
        pending = np.concatenate([pending, frames])
        while len(pending) > WINDOW_FRAMES:
            cut = _best_cut(pending)
            yield _pieces(pending[:cut])
            pending = pending[cut:]
    if (pending["speech"] > SPEECH_ABOVE).any():
        yield _pieces(pending)


def _speech_frames(
    blocks: Iterable[NDArray[np.int16]], detect: Detect, first_index: int
) -> Iterator[np.ndarray]:
    """The frames with speech in them or close by."""
    tail, position, undecided = np.zeros(0, FRAME), 0, first_index
    for block in blocks:
        samples = np.pad(block, (0, -len(block) % ACTIVITY_FRAME_SAMPLES))
        fresh = np.zeros(len(samples) // ACTIVITY_FRAME_SAMPLES, FRAME)
        fresh["samples"] = samples.reshape(len(fresh), -1)
        fresh["index"] = position + np.arange(len(fresh))
        position += len(fresh)
        frames = np.concatenate([tail, fresh])
        if position > first_index:
            frames["speech"][len(tail) :] = detect(frames["samples"].tobytes())[len(tail) :]
            # The last frames wait for the next block, whose speech may claim them as its margin.
            decided = position - MARGIN_FRAMES - 1
            yield _near_speech(frames, undecided, decided)
            undecided = max(undecided, decided)
        tail = frames[-WARM_UP_FRAMES:]
    if len(tail):
        yield _near_speech(tail, undecided, position)


def _spread(values: np.ndarray, reach: int) -> np.ndarray:
    """Each value summed with its neighbours up to `reach` away."""
    return np.convolve(np.pad(values, reach), np.ones(2 * reach + 1), "valid")


def _near_speech(frames: np.ndarray, first_index: int, end_index: int) -> np.ndarray:
    speech = _spread(frames["speech"], 1) / 3 > SPEECH_ABOVE
    wanted = (frames["index"] >= first_index) & (frames["index"] < end_index)
    return np.asarray(frames[wanted & (_spread(speech, MARGIN_FRAMES) > 0)])


def _best_cut(frames: np.ndarray) -> int:
    """Prefer the longest silence, else the least speech-like and quietest moment."""
    near = frames[: WINDOW_FRAMES + 1]
    silence = np.diff(near["index"], prepend=near["index"][0]) - 1
    loudness = _spread(np.abs(near["samples"], dtype=np.float32).mean(axis=1), 2)
    merit = (
        np.log1p(np.clip(silence, 0, 30)) / 3
        - _spread(near["speech"], 3) / 7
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
