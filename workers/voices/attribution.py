"""Gives each segment its speaker, and divides one that two people share."""

from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np

from archive.tables import Segment, Speaker

# Cutting at every change breaks about as many words as it mends, so each part has to be solid.
SHORTEST_PART_MS = 1000
FEWEST_WORDS = 3


class Timeline:
    def __init__(self, speakers: Sequence[Speaker]) -> None:
        turns = sorted((*turn, speaker.id) for speaker in speakers for turn in speaker.turns)
        self._starts, self._ends, self._ids = np.array(turns).T

    def speakers_of(self, segment: Segment) -> list[int]:
        """For each word: whoever speaks for most of it, or else nearest to it."""
        first = max(0, int(np.searchsorted(self._ends, segment.start_ms or 0)) - 1)
        near = slice(first, int(np.searchsorted(self._starts, segment.end_ms or 0)) + 1)
        times = np.array([word[2:4] for word in segment.words])
        shared = np.minimum(times[:, 1:], self._ends[near])
        shared -= np.maximum(times[:, :1], self._starts[near])
        return list(self._ids[near][shared.argmax(axis=1)].tolist())


def attribute(segment: Segment, timeline: Timeline) -> list[Segment]:
    """Return the new segments that were cut from its end. One that has English stays whole."""
    words, text, ids = segment.words, segment.text, timeline.speakers_of(segment)
    cuts = [0] if not segment.awaits_english or segment.edited_by else _cuts(words, ids)
    parts = [segment]
    # Someone may be correcting it as it was.
    segment.version += len(cuts) > 1
    for first, end in pairwise([*cuts, len(words)]):
        if first:
            same = ("item_id", "kind", "passage_id", "channel", "language", "model")
            parts.append(Segment(**{name: getattr(segment, name) for name in same}))
        part, own, offset = parts[-1], words[first:end], words[first][0]
        lengths_ms = [word[3] - word[2] + 1 for word in own]
        speakers, places = np.unique(ids[first:end], return_inverse=True)
        part.speaker_id = int(speakers[np.bincount(places, lengths_ms).argmax()])
        if len(cuts) > 1:
            part.text = text[offset : own[-1][1]]
            part.words = [[a - offset, b - offset, *rest] for a, b, *rest in own]
            part.start_ms, part.end_ms = own[0][2], max(word[3] for word in own)
    return parts[1:]


def _cuts(words: list[list[int]], ids: list[int]) -> list[int]:
    """The first word of each part."""
    cuts, speaker = [0], None
    for next_speaker, run in groupby(range(len(words)), ids.__getitem__):
        places = list(run)
        lasts_ms = words[places[-1]][3] - words[places[0]][2]
        if len(places) >= FEWEST_WORDS and lasts_ms >= SHORTEST_PART_MS:
            cuts += [places[0]] if speaker not in (None, next_speaker) else []
            speaker = next_speaker
    return cuts
