"""Two parties on separate channels, as call recorders keep them.

Mixed, they would drown each other out wherever they overlap.
"""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from decoder.client import ACTIVITY_FRAME_SAMPLES

# In frames of 32 ms. A level is the loudest within a few, so that weak sounds go with their word.
REACH_FRAMES = 5
LEAST_LEADING_FRAMES = 30
ORDINARY_AFTER_FRAMES = 1800
MOST_BLOCKS = 30
AUDIBLE_LEVEL = 30
LEADS_BY = 4
LEAST_SHARE_APART = 0.4
# A channel that is this much weaker throughout has only the other's echo.
ECHO_BELOW = 0.1


def party_levels(blocks: Iterable[NDArray[np.int16]]) -> list[float]:
    """How loud each channel's speech is; or nothing, if this is ordinary stereo."""
    levels = np.zeros((0, 2), np.float32)
    for _, block in zip(range(MOST_BLOCKS), blocks, strict=False):
        heard = _levels(block)
        levels = np.concatenate([levels, heard[heard.max(axis=1) > AUDIBLE_LEVEL]])
        is_alike = (levels.max(axis=1) < LEADS_BY * levels.min(axis=1)).sum() > 0.9 * len(levels)
        if is_alike and len(levels) > ORDINARY_AFTER_FRAMES:
            return []
    loudest = levels.max(axis=1)
    levels = levels[loudest > ECHO_BELOW * np.percentile(loudest, 95)] if len(levels) else levels
    leads = levels > LEADS_BY * levels[:, ::-1]
    if leads.sum(axis=0).min() < LEAST_LEADING_FRAMES or leads.sum() < LEAST_SHARE_APART * len(
        leads
    ):
        return []
    return [float(np.median(levels[leads[:, channel], channel])) for channel in (0, 1)]


def one_party(block: NDArray[np.int16], channel: int, usual: list[float]) -> NDArray[np.int16]:
    """Silent where it has only the other's echo, which would be transcribed a second time."""
    levels = _levels(block) / usual
    is_own = levels[:, channel] * LEADS_BY > levels[:, 1 - channel]
    return np.asarray(block[:, channel] * np.repeat(is_own, ACTIVITY_FRAME_SAMPLES)[: len(block)])


def _levels(block: NDArray[np.int16]) -> NDArray[np.float32]:
    whole = np.pad(block.T, ((0, 0), (0, -len(block) % ACTIVITY_FRAME_SAMPLES)))
    levels = whole.astype(np.float32, order="C").reshape(2, -1, ACTIVITY_FRAME_SAMPLES).std(axis=2)
    padded = np.pad(levels, ((0, 0), (REACH_FRAMES, REACH_FRAMES)))
    return np.asarray(sliding_window_view(padded, 2 * REACH_FRAMES + 1, axis=1).max(axis=2).T)
