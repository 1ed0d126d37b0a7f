"""From a recording's sound to its speakers: their turns, their voiceprints, their likely gender."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from archive.media_info import MediaInfo
from archive.tables import Voiceprint
from decoder.client import SAMPLES_PER_MS, DecoderClient
from workers.media.sound import sound_blocks
from workers.media.tools import MediaFile
from workers.speech.rereading import Rereader
from workers.voices.clustering import cluster
from workers.voices.windows import Window, voice_windows

WINDOWS_PER_REQUEST = 128
# A pause no longer than this is part of the turn.
TURN_PAUSE_MS = 2000
PRINT_WINDOWS = 30
# Below this, the estimate was wrong too often to be given.
SURE_LOGIT = 0.5


@dataclass(frozen=True)
class FoundSpeaker:
    turns: list[list[int]]
    speech_ms: int
    gender: str
    voiceprints: list[Voiceprint]
    model: str


@dataclass(frozen=True)
class Listener:
    """`wait` gives a future's result."""

    file: MediaFile
    info: MediaInfo
    decoder: DecoderClient
    wait: Callable[[Any], Any]
    report: Callable[[float], None] = lambda progress: None
    channel: int | None = None

    def find_speakers(self) -> list[FoundSpeaker]:
        """In the order in which they first speak."""
        places, answers = self._hear()
        if not answers:
            return []
        spans, heard = places[:, :2], places[:, 2:]
        heard_ms = (heard[:, 1] - heard[:, 0]).astype(float)
        vectors = np.concatenate([answer.vectors.rows for answer in answers])
        logits = np.concatenate([answer.female_logits for answer in answers])
        scale = np.concatenate([answer.scales for answer in answers]).mean()
        labels = cluster(vectors, spans, heard_ms, scale)
        own = [labels == label for label in range(labels.max() + 1)]
        prints = self._voiceprints(_clearest(heard, labels))
        return [
            FoundSpeaker(
                turns=turns,
                speech_ms=int(np.diff(spans[is_own]).sum()),
                gender=gender_of(np.average(logits[is_own], weights=heard_ms[is_own] ** 2)),
                voiceprints=voiceprints,
                model=answers[0].vectors.model,
            )
            for is_own, turns, voiceprints in zip(own, _turns(spans, labels), prints, strict=True)
        ]

    def _hear(self) -> tuple[NDArray[np.int64], list[Any]]:
        answers: list[Any] = []
        places, asked = [], None
        with closing(sound_blocks(self.file, self.info, self.channel)) as blocks:
            runs = voice_windows(blocks, lambda pcm: self.wait(self.decoder.speech_activity(pcm)))
            for batch in _batches(runs):
                for each in batch:
                    heard_end_ms = each.heard_from_ms + len(each.samples) // SAMPLES_PER_MS
                    places.append((each.start_ms, each.end_ms, each.heard_from_ms, heard_end_ms))
                # The next batch is read while the decoder works on this one.
                answers += [self.wait(asked)] if asked else []
                asked = self.decoder.voice_windows([each.samples.tobytes() for each in batch])
                self.report(0.9 * batch[-1].end_ms / self.info.duration_ms)
        return np.array(places), answers + ([self.wait(asked)] if asked else [])

    def _voiceprints(self, chosen: list[list[list[int]]]) -> list[list[Voiceprint]]:
        """The sound is read again, as a long recording's doesn't fit in memory."""
        with closing(sound_blocks(self.file, self.info, self.channel)) as blocks:
            sound = Rereader(blocks, [span for spans in chosen for span in spans])
            asked = [self.decoder.voiceprints([p.pcm for p in sound.take(each)]) for each in chosen]
        return [
            [
                Voiceprint(
                    model=each.vector.model, rank=each.rank, vector=each.vector.data, bar=each.bar
                )
                for each in self.wait(future).prints
            ]
            for future in asked
        ]


def gender_of(female_logit: float) -> str:
    return "unknown" if abs(female_logit) < SURE_LOGIT else "female" if female_logit > 0 else "male"


def _batches(runs: Iterable[list[Window]]) -> Iterator[list[Window]]:
    batch: list[Window] = []
    for run in runs:
        batch += run
        if len(batch) >= WINDOWS_PER_REQUEST:
            yield batch
            batch = []
    if batch:
        yield batch


def _turns(spans: NDArray[np.int64], labels: NDArray[np.intp]) -> list[list[list[int]]]:
    turns: list[list[list[int]]] = [[] for _ in range(labels.max() + 1)]
    previous = None
    for (start_ms, end_ms), label in zip(spans.tolist(), labels.tolist(), strict=True):
        if label == previous and start_ms - turns[label][-1][1] <= TURN_PAUSE_MS:
            turns[label][-1][1] = end_ms
        else:
            turns[label].append([start_ms, end_ms])
        previous = label
    return turns


def _clearest(heard: NDArray[np.int64], labels: NDArray[np.intp]) -> list[list[list[int]]]:
    """For each speaker, full windows from all over the recording that hold nobody else."""
    is_alone = np.ones(len(labels), bool)
    is_shared = (labels[1:] != labels[:-1]) & (heard[1:, 0] < heard[:-1, 1])
    is_alone[1:] &= ~is_shared
    is_alone[:-1] &= ~is_shared
    merit, chosen = np.diff(heard)[:, 0] * np.where(is_alone, 1, 0.1), []
    for label in range(labels.max() + 1):
        own = np.flatnonzero(labels == label)
        good = own[merit[own] >= min(np.median(merit[own]), merit[own].max() / 2)]
        evenly = np.unique(np.linspace(0, len(good) - 1, PRINT_WINDOWS).round().astype(int))
        chosen.append(heard[good[evenly]].tolist())
    return chosen
