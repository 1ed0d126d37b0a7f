"""Finds the speech in a recording, frame by frame."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from decoder.client import ACTIVITY_FRAME_SAMPLES, SAMPLES_PER_MS

FRAME_MS = ACTIVITY_FRAME_SAMPLES // SAMPLES_PER_MS
SPEECH_ABOVE = 0.4
MARGIN_FRAMES = 6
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


def speech_frames(
    blocks: Iterable[NDArray[np.int16]], detect: Detect, first_index: int = 0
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


def spread(values: np.ndarray, reach: int) -> np.ndarray:
    """Each value summed with its neighbours up to `reach` away."""
    return np.convolve(np.pad(values, reach), np.ones(2 * reach + 1), "valid")


def _near_speech(frames: np.ndarray, first_index: int, end_index: int) -> np.ndarray:
    speech = spread(frames["speech"], 1) / 3 > SPEECH_ABOVE
    wanted = (frames["index"] >= first_index) & (frames["index"] < end_index)
    return np.asarray(frames[wanted & (spread(speech, MARGIN_FRAMES) > 0)])
