"""Cuts speech into the short, overlapping windows whose voices are compared."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from workers.speech.activity import FRAME_MS, SPEECH_ABOVE, Detect, speech_frames, spread

# The voice model was trained on 1.6 s.
WINDOW_FRAMES = 1600 // FRAME_MS
HOP_FRAMES = WINDOW_FRAMES // 2
SHORTEST_FRAMES = 8
# Pauses of more than twice this end a run of speech, and the speaker may well change there.
REACH_FRAMES = 3
LONGEST_RUN_FRAMES = 40 * WINDOW_FRAMES


@dataclass(frozen=True)
class Window:
    """It speaks for the time from `start_ms` to `end_ms`; its samples reach further both ways."""

    start_ms: int
    end_ms: int
    heard_from_ms: int
    samples: NDArray[np.int16]


def voice_windows(blocks: Iterable[NDArray[np.int16]], detect: Detect) -> Iterator[list[Window]]:
    """Those of one run of speech at a time."""
    for run in _runs(speech_frames(blocks, detect)):
        spoken = np.flatnonzero(run["speech"] > SPEECH_ABOVE)
        if len(spoken) >= SHORTEST_FRAMES:
            yield _windows(run[max(0, spoken[0] - 1) : spoken[-1] + 2])


def _runs(batches: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    held: list[np.ndarray] = []
    for batch in filter(len, batches):
        frames = np.concatenate([*held, batch])
        near = frames[spread(frames["speech"] > SPEECH_ABOVE, REACH_FRAMES) > 0]
        *whole, last = np.split(near, np.flatnonzero(np.diff(near["index"]) > 1) + 1)
        yield from whole
        held = [last]
        if len(last) > LONGEST_RUN_FRAMES:
            yield held.pop()
    yield from held


def _windows(run: np.ndarray) -> list[Window]:
    width = min(len(run), WINDOW_FRAMES)
    count = 1 + int(np.ceil((len(run) - width - 4) / HOP_FRAMES))
    firsts = np.linspace(0, len(run) - width, count).astype(int)
    borders = [0, *((firsts[:-1] + firsts[1:] + width) // 2), len(run)]
    times = [int(run["index"][0] + border) * FRAME_MS for border in borders]
    return [
        Window(
            times[place],
            times[place + 1],
            int(run["index"][first]) * FRAME_MS,
            run["samples"][first : first + width].ravel(),
        )
        for place, first in enumerate(firsts)
    ]
