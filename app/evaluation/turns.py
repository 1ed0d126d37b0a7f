"""Diarization error, with a collar of 0.25 s and without overlapping speech."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from app.evaluation.counts import Counts
from archive.errors import BadInputError
from workers.text.decoding import decode_text

# Each is a start and an end in seconds, and a speaker.
Turns = list[tuple[float, float, str]]
COLLAR_S = 0.25
STEP_S = 0.01
LATEST_S = 10**6


@dataclass(frozen=True)
class TurnErrors(Counts):
    """In seconds."""

    speech: float = 0
    missed: float = 0
    false_alarm: float = 0
    confusion: float = 0

    @property
    def percent(self) -> float:
        return 100 * (self.missed + self.false_alarm + self.confusion) / (self.speech or 1)


def read_rttm(file: Path, recording: str) -> Turns:
    """If the file has several recordings' turns, those of the one that is named."""
    rows = [line.split() for line in decode_text(file.read_bytes()).splitlines()]
    rows = [row for row in rows if row and row[0].upper() == "SPEAKER"]
    try:
        if len({row[1] for row in rows}) > 1:
            rows = [row for row in rows if row[1] == recording]
        turns = [(float(row[3]), float(row[3]) + float(row[4]), row[7]) for row in rows]
    except (ValueError, IndexError):
        raise BadInputError(f"A SPEAKER line of {file} lacks its start, length or name.") from None
    if not turns or not all(0 <= start <= end < LATEST_S for start, end, _ in turns):
        raise BadInputError(f"{file} has no usable SPEAKER lines for {recording}.")
    return turns


def turn_errors(reference: Turns, found: Turns) -> TurnErrors:
    steps = round(max(end for _, end, _ in [*reference, *found]) / STEP_S) + 1
    wanted, given = _speaking(reference, steps), _speaking(found, steps)
    collars = [(at - COLLAR_S, at + COLLAR_S, "") for turn in reference for at in turn[:2]]
    is_scored = ~_speaking(collars, steps)[0] & (wanted.sum(axis=0) < 2)
    wanted, given = wanted[:, is_scored], given[:, is_scored]
    together = wanted.astype(np.float32) @ given.T.astype(np.float32)
    right = together[linear_sum_assignment(together, maximize=True)].sum()
    said, heard = wanted.sum(axis=0), given.sum(axis=0)
    both = np.minimum(said, heard).sum()
    counts = said.sum(), said.sum() - both, heard.sum() - both, both - right
    return TurnErrors(*(float(count) * STEP_S for count in counts))


def _speaking(turns: Turns, steps: int) -> NDArray[np.bool_]:
    names = list(dict.fromkeys(name for *_, name in turns))
    speaking = np.zeros((len(names), steps), bool)
    for start, end, name in turns:
        speaking[names.index(name), max(0, round(start / STEP_S)) : round(end / STEP_S)] = True
    return speaking
