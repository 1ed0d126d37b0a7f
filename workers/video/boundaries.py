"""Where one shot gives way to the next, judged on tiny copies of the frames."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Floats = NDArray[np.float32]
WIDTH, HEIGHT = 64, 36
BINS = 16
# A cut's score is the highest within this many frames, and ALPHA times the second highest.
REACH = 4
ALPHA = 3
LEAST_CHI_SQUARE = 0.03
LAYOUT_ALPHA = 2.5
LEAST_LAYOUT_CHANGE = 0.25
# After a flash, the picture is back within this time.
FLASH_MS = 250
SAME_LAYOUT = 0.15
BLANK_CONTRAST = 3
# A logo or a clock stays on through a fade, so blank is also judged by the contrast around it.
BLANK_SHARE = 0.12
# A blank picture that stays this long is a shot of its own: it may be a card with small print.
BLANK_SHOT_MS, OUTER_BLANK_SHOT_MS = 2500, 700
SLOPE_STEP_MS, LONGEST_SLOPE_MS = 130, 2000
DISSOLVE_MS = (240, 400, 640, 1000, 1600)
LEAST_DISSOLVE = 8
LEAST_MOVED = 0.3
DETAIL_WEIGHT = 0.5
MOST_DOUBT = 0.7
MOST_KEPT = 0.75
SHORTEST_SHOT_MS = 200
# No decision looks further than this from its frame.
CONTEXT_MS = 6000


class Change(NamedTuple):
    """Frame numbers. A `middle` of 0 marks no boundary, but still keeps others away."""

    first: int
    middle: int
    last: int


@dataclass(frozen=True)
class Frames:
    pixels: NDArray[np.uint8]
    times_ms: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.times_ms)

    def at(self, times_ms: NDArray[np.int64] | int) -> NDArray[np.intp]:
        return np.minimum(np.searchsorted(self.times_ms, times_ms), len(self) - 1)

    @cached_property
    def histograms(self) -> Floats:
        """Of red, green and blue, each summing to 1."""
        bins = (self.pixels // (256 // BINS)).reshape(len(self), -1, 3)
        bins += np.arange(3, dtype=np.uint8) * BINS
        counts = [np.bincount(frame.ravel(), minlength=3 * BINS) for frame in bins]
        return np.asarray(np.array(counts) / (WIDTH * HEIGHT), np.float32)

    @cached_property
    def grey(self) -> Floats:
        """At half size, without any black bars, which all shots would have in common."""
        rows = self.pixels.reshape(len(self), HEIGHT // 2, 2, WIDTH // 2, 6)
        grey = (rows[:, :, 0] + rows[:, :, 1].astype(np.float32)) @ np.full(6, 1 / 12, np.float32)
        is_lit = grey.max(axis=0) > 20
        inner = grey[:, is_lit.any(axis=1)][:, :, is_lit.any(axis=0)]
        return np.asarray(inner if min(inner.shape[1:]) >= 8 else grey)

    @cached_property
    def contrast(self) -> Floats:
        return np.asarray(self.grey.std(axis=(1, 2)))

    @cached_property
    def detail(self) -> Floats:
        return np.asarray(sum((np.diff(self.grey, axis=a) ** 2).mean(axis=(1, 2)) for a in (1, 2)))

    @cached_property
    def layouts(self) -> Floats:
        """The picture with its brightness and contrast taken out."""
        level = self.grey - self.grey.mean(axis=(1, 2), keepdims=True)
        return np.asarray(level / (self.contrast[:, None, None] + 0.5))


def chi_square(first: Floats, second: Floats) -> Floats:
    return np.asarray(((first - second) ** 2 / (first + second + 1e-6)).sum(axis=-1))


def layout_change(first: Floats, second: Floats, reach: int = 1) -> Floats:
    """From 0 for the same layout, to about 1 for unrelated ones. A small pan is no change."""
    height, width = first.shape[-2:]
    inner = first[..., reach : height - reach, reach : width - reach]
    shifted = sliding_window_view(second, inner.shape[-2:], (-2, -1))
    products = np.einsum("...yx,...abyx->...ab", inner, shifted)
    powers = np.einsum("...abyx,...abyx->...ab", shifted, shifted)
    powers = powers + np.einsum("...yx,...yx->...", inner, inner)[..., None, None]
    return np.asarray((1 - (2 * products + 1) / (powers + 1)).min(axis=(-2, -1)))


def find_boundaries(frames: Frames) -> list[int]:
    """The first frame of each new shot; for a gradual change, its middle."""
    if len(frames) < 2:
        return []
    fades = _fades(frames)
    taken = np.zeros(len(frames), bool)
    found = []
    for first, middle, last in (
        *fades,
        *(Change(c, c, c) for c in _cuts(frames)),
        *_dissolves(frames),
    ):
        if not taken[first : last + 1].any():
            found.append(middle)
            margins = frames.times_ms[[first, last]] + [-SHORTEST_SHOT_MS, SHORTEST_SHOT_MS]
            taken[(frames.times_ms > margins[0]) & (frames.times_ms < margins[1])] = True
    return sorted(middle for middle in found if middle)


def _stands_out(scores: Floats, alpha: float) -> NDArray[np.bool_]:
    others = np.delete(sliding_window_view(np.pad(scores, REACH), 2 * REACH + 1), REACH, axis=1)
    return np.asarray(scores > alpha * others.max(axis=1))


def _cuts(frames: Frames) -> list[int]:
    colour = np.r_[0, chi_square(frames.histograms[:-1], frames.histograms[1:])]
    layout = np.r_[0, layout_change(frames.layouts[:-1], frames.layouts[1:])]
    by_colour = _stands_out(colour, ALPHA) & (colour > LEAST_CHI_SQUARE)
    by_layout = _stands_out(layout, LAYOUT_ALPHA) & (layout > LEAST_LAYOUT_CHANGE)
    by_both = _stands_out(colour * layout, ALPHA) & (layout > 2 * LEAST_LAYOUT_CHANGE)
    return [
        int(cut) for cut in np.flatnonzero(by_colour | by_layout | by_both) if _lasts(frames, cut)
    ]


def _lasts(frames: Frames, cut: np.intp) -> bool:
    """Nothing shortly after it looks like anything shortly before."""
    first, last = frames.at(frames.times_ms[cut] + np.array([-FLASH_MS, FLASH_MS]))
    before, after = frames.layouts[min(first, cut - 1) : cut], frames.layouts[cut : last + 1]
    return bool(layout_change(before[:, None], after[None]).min() > SAME_LAYOUT)


def _fades(frames: Frames) -> list[Change]:
    """Passages through a blank picture, with the slopes on both sides."""
    times, fades = frames.times_ms, []
    steps_ms = np.arange(0, BLANK_SHOT_MS, SLOPE_STEP_MS)
    sides = (frames.contrast[frames.at(times[:, None] + side * steps_ms)] for side in (-1, 1))
    nearby = np.minimum(*(contrasts.max(axis=1) for contrasts in sides))
    is_blank = frames.contrast < np.maximum(BLANK_CONTRAST, BLANK_SHARE * nearby)
    edges = np.flatnonzero(np.diff(is_blank, prepend=False, append=False))
    for start, end in edges.reshape(-1, 2).tolist():
        first, last = _slope_end(frames, start, -1), _slope_end(frames, end - 1, 1)
        is_brief = times[last] - times[first] <= 2 * FLASH_MS
        if is_brief and layout_change(*frames.layouts[[first, last]]) < 2 * SAME_LAYOUT:
            continue
        is_inner, blank_ms = start > 0 and end < len(frames), times[end - 1] - times[start]
        if blank_ms > (BLANK_SHOT_MS if is_inner else OUTER_BLANK_SHOT_MS):
            fades += [Change(first, start, start), Change(end - 1, end % len(frames), last)]
        else:
            fades.append(Change(first, (start + end) // 2 if is_inner else 0, last))
    return fades


def _slope_end(frames: Frames, blank: int, direction: int) -> int:
    """Going out from a blank frame, where the contrast stops rising."""
    times, contrast = frames.times_ms, frames.contrast
    place = min(max(blank + direction, 0), len(frames) - 1)
    while abs(times[place] - times[blank]) < LONGEST_SLOPE_MS:
        ahead = frames.at(times[place] + direction * SLOPE_STEP_MS)
        is_jump = layout_change(frames.layouts[place], frames.layouts[ahead]) > 3 * SAME_LAYOUT
        if contrast[ahead] <= 1.03 * contrast[place] or (is_jump and contrast[place] > 10):
            break
        place += direction
    return place


def _dissolves(frames: Frames) -> list[Change]:
    """Frames that are an even blend of two different pictures, the clearest first.

    A moving picture can pass for such a blend too, but it doesn't lose its detail as one does.
    """
    grey, detail, found = frames.grey.reshape(len(frames), -1), frames.detail, []
    grey = grey - grey.mean(axis=1, keepdims=True)
    for length_ms in DISSOLVE_MS:
        first, last = (frames.at(frames.times_ms + side * length_ms // 2) for side in (-1, 1))
        change = np.linalg.norm(grey[last] - grey[first], axis=1)
        residue = np.linalg.norm(grey - (grey[first] + grey[last]) / 2, axis=1) / (change + 1)
        kept = 2 * detail / (detail[first] + detail[last] + 1)
        doubt = residue + DETAIL_WEIGHT * kept
        is_large = (change > LEAST_DISSOLVE * np.sqrt(grey.shape[1])) & (last - first >= 4)
        for middle in np.flatnonzero((doubt < MOST_DOUBT) & (kept < MOST_KEPT) & is_large).tolist():
            ends = [int(first[middle]), int(last[middle])]
            moved = layout_change(frames.layouts[ends[0]], frames.layouts[ends[1]], reach=3)
            if moved > LEAST_MOVED:
                found.append((doubt[middle], Change(ends[0], middle, ends[1])))
    return [change for _, change in sorted(found)]
