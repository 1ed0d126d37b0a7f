"""Lays captions beside the recogniser's words. Where the two agree, the captions get its times."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from archive.search.analysis import fold, tokens
from archive.tables import Segment

# Fewer than this in a row may agree by chance.
LEAST_RUN = 3
USUAL_WORD_MS = 350
# A longer pause between two words that agree may hide something that neither wrote.
LONGEST_PAUSE_MS = 1500


class Heard(NamedTuple):
    key: str
    start_ms: int
    end_ms: int
    segment: Segment


@dataclass
class Written:
    """A word, or in an unspaced script a character, at these characters of a line of captions."""

    key: str
    line: int
    first: int
    end: int
    heard: Heard | None = None
    # Shared by the words of one unbroken agreement.
    run: int | None = None
    start_ms: int = 0
    end_ms: int = 0


def aligned(lines: Sequence[Sequence[Any]], segments: Sequence[Segment]) -> list[Written]:
    """Every written word. If any agree, all are timed."""
    written = [
        Written(fold(word), number, int(first), int(end))
        for number, line in enumerate(lines)
        for word, (first, end) in zip(*tokens(line[0]), strict=True)
    ]
    heard = [word for segment in segments for word in _heard_in(segment)]
    # As numbers, because the library would tell words apart only by their hashes.
    ids: dict[str, int] = {}
    ours, theirs = ([ids.setdefault(w.key, len(ids)) for w in each] for each in (written, heard))
    for run, block in enumerate(Levenshtein.opcodes(ours, theirs).as_matching_blocks()):
        for step in range(block.size if block.size >= LEAST_RUN else 0):
            word = written[block.a + step]
            word.heard, word.run = heard[block.b + step], run
    _place_in_time(written, lines)
    return written


def agreements(written: Sequence[Written]) -> Iterator[list[Written]]:
    """Runs of words that agree, each within one of the recogniser's sentences."""
    for (run, _), words in groupby(written, lambda w: (w.run, w.heard and w.heard.segment)):
        stretch: list[Written] = []
        for word in words if run is not None else ():
            if stretch and word.start_ms - stretch[-1].end_ms > LONGEST_PAUSE_MS:
                yield from [stretch] * (len(stretch) >= LEAST_RUN)
                stretch = []
            stretch.append(word)
        yield from [stretch] * (len(stretch) >= LEAST_RUN)


def _heard_in(segment: Segment) -> Iterator[Heard]:
    for first, end, start_ms, end_ms, _ in segment.words:
        parts = tokens(segment.text[first:end])[0]
        edges = np.linspace(start_ms, end_ms, len(parts) + 1).astype(int).tolist()
        for place, part in enumerate(parts):
            yield Heard(fold(part), edges[place], edges[place + 1], segment)


def _place_in_time(written: list[Written], lines: Sequence[Sequence[Any]]) -> None:
    """A word that doesn't agree lies between those that do, close to those of its own line."""
    anchors = [(place, word.heard) for place, word in enumerate(written) if word.heard]
    if not anchors:
        return
    places = np.array([place for place, _ in anchors])
    starts, ends = np.array([(heard.start_ms, heard.end_ms) for _, heard in anchors]).T
    by_line = {
        n: list(words) for n, words in groupby(range(len(written)), lambda p: written[p].line)
    }
    # Captions often run early or late, by an amount that drifts.
    cued = {p: ms for n, own in by_line.items() for p, ms in _cue_times(lines[n], own).items()}
    lateness = [cued.get(place, 0) - heard.start_ms for place, heard in anchors]
    for own in by_line.values():
        near = places[slice(*np.searchsorted(places, [own[0], own[-1] + 1]))]
        for place in own:
            word, after = written[place], int(np.searchsorted(places, place))
            if word.heard:
                word.start_ms, word.end_ms = word.heard.start_ms, word.heard.end_ms
                continue
            before_at, earliest = (places[after - 1], ends[after - 1]) if after else (-1, 0)
            is_last = after == len(places)
            after_at = len(written) if is_last else places[after]
            count = after_at - before_at - 1
            latest = earliest + count * USUAL_WORD_MS if is_last else max(earliest, starts[after])
            step = min(USUAL_WORD_MS, (latest - earliest) / count)
            if len(near) and place > near[0]:
                start = earliest + (place - before_at - 1) * step
            elif len(near):
                start = latest - (after_at - place) * step
            elif place in cued:
                start = max(earliest, cued[place] - np.interp(place, places, lateness))
                start = start if is_last else min(start, latest - step)
            else:
                start = earliest + (place - before_at - 1) * (latest - earliest) / count
            word.start_ms, word.end_ms = int(start), int(start + step)


def _cue_times(line: Sequence[Any], places: list[int]) -> dict[int, float]:
    if len(line) == 1:
        return {}
    return dict(
        zip(places, np.linspace(line[1], line[2], len(places), endpoint=False), strict=True)
    )
