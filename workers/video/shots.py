"""Follows a video of any length, and hands over each shot once it has ended."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from workers.video.boundaries import CONTEXT_MS, SHORTEST_SHOT_MS, Floats, Frames, find_boundaries

STRETCH_MS = 30_000
# A shot of any length is remembered by at most so many frames, evenly spread.
SAMPLES = 600


@dataclass(frozen=True)
class FoundShot:
    """`ranked_ms` are the times of some of its frames, the most representative first."""

    start_ms: int
    end_ms: int
    ranked_ms: list[int]


class ShotFinder:
    def __init__(self, from_ms: int, duration_ms: int) -> None:
        self._start_ms, self._duration_ms = from_ms, duration_ms
        self.decided_ms = from_ms
        self._samples: list[tuple[int, float, Floats]] = []

    def stretches(self, batches: Iterable[Frames]) -> Iterator[list[FoundShot]]:
        """The shots that ended in each half minute, which may be none."""
        held: list[Frames] = []
        for batch in batches:
            held.append(batch)
            if batch.times_ms[-1] > self.decided_ms + STRETCH_MS + CONTEXT_MS:
                frames = _joined(held)
                yield self._decide(frames, int(frames.times_ms[-1]) - CONTEXT_MS)
                kept = slice(max(0, int(frames.at(self.decided_ms - CONTEXT_MS)) - 1), None)
                held = [Frames(frames.pixels[kept], frames.times_ms[kept])]
        if held:
            frames = _joined(held)
            end_ms = max(self._duration_ms, int(frames.times_ms[-1]) + 1)
            yield [*self._decide(frames, end_ms), self._close(end_ms)]

    def _decide(self, frames: Frames, until_ms: int) -> list[FoundShot]:
        boundaries, shots = set(find_boundaries(frames)), []
        is_new = (frames.times_ms >= self.decided_ms) & (frames.times_ms < until_ms)
        for index in np.flatnonzero(is_new).tolist():
            time_ms = int(frames.times_ms[index])
            is_apart = time_ms - self._start_ms >= SHORTEST_SHOT_MS / 2
            if index in boundaries and is_apart and self._samples:
                shots.append(self._close(time_ms))
            self._samples.append((time_ms, frames.detail[index], frames.histograms[index]))
        # Thinned by time, so that the start of a long shot is not forgotten.
        if len(self._samples) > SAMPLES:
            times = [time_ms for time_ms, _, _ in self._samples]
            places = np.searchsorted(times, np.linspace(times[0], times[-1], SAMPLES))
            self._samples = [self._samples[place] for place in np.unique(places)]
        self.decided_ms = until_ms
        return shots

    def _close(self, end_ms: int) -> FoundShot:
        """A good key frame has the shot's usual colours, and is neither blurred nor blank."""
        times, details, histograms = map(np.array, zip(*self._samples, strict=True))
        oddness = np.abs(histograms - np.median(histograms, axis=0)).sum(axis=1)
        off_centre = np.abs(times - (self._start_ms + end_ms) / 2) / (end_ms - self._start_ms)
        merit = np.sqrt(details / (details.max() + 1)) - oddness / 3 - off_centre / 2
        shot = FoundShot(self._start_ms, end_ms, times[np.argsort(-merit)].tolist())
        self._start_ms, self._samples = end_ms, []
        return shot


def _joined(parts: list[Frames]) -> Frames:
    pixels, times = zip(*((part.pixels, part.times_ms) for part in parts), strict=True)
    return Frames(np.concatenate(pixels), np.concatenate(times))
