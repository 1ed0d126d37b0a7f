"""Finds the language of each piece of a window.

Asking the decoder about one piece's frames of the window's encoding is nearly free, but the answer
leans towards the window's main language. So it only picks out suspects, which are then encoded
alone.
"""

import numpy as np

from decoder.protocol import SAMPLES_PER_MS, Piece
from decoder.whisper.network import Floats, Memory, Network
from decoder.whisper.spec import FRAME_MS, WINDOW_SAMPLES
from decoder.whisper.window import Window

FIRST_CLASS = ("en", "es", "zh", "ar", "ur")
# All in natural-log units of probability.
FIRST_CLASS_BONUS = 1.0
ALREADY_HEARD_BONUS = 2.0
SWITCH_COST = 2.5
EVIDENCE_FLOOR = -6.5

SUSPECT_BELOW = 0.93
MIN_JUDGED_MS = 1200
FULL_EVIDENCE_MS = 3000
MAX_EVIDENCE_WEIGHT = 3
ALONE_PADDING_MS = 1000


class LanguageDetector:
    """Its methods use the network, so they run as chores of the batcher."""

    def __init__(self, network: Network, heard_ms: dict[str, int]) -> None:
        self._network = network
        self._codes = list(network.spec.languages)
        most_heard = max(heard_ms.values(), default=1)
        self._prior = np.array(
            [
                FIRST_CLASS_BONUS * (code in FIRST_CLASS)
                + ALREADY_HEARD_BONUS * heard_ms.get(code, 0) / max(most_heard, 1)
                for code in self._codes
            ]
        )

    def language_of(self, row: int, memory: Memory) -> str:
        return self._codes[int((self._logprobs(row, memory) + self._prior).argmax())]

    def split(self, row: int, window: Window, memory: Memory) -> list[list[Piece]]:
        """The window's pieces, grouped by language."""
        main = self._codes.index(self.language_of(row, memory))
        evidence = np.zeros((len(window.pieces), len(self._codes)))
        for index, piece in enumerate(window.pieces):
            first, end = window.offsets[index : index + 2]
            if len(window.pieces) == 1 or end - first < MIN_JUDGED_MS / 4:
                continue
            logprobs = self._logprobs(row, memory.part(first // FRAME_MS, end // FRAME_MS))
            if logprobs[main] < np.log(SUSPECT_BELOW) and end - first >= MIN_JUDGED_MS:
                logprobs = self._logprobs(row, self._alone(piece))
            weight = min((end - first) / FULL_EVIDENCE_MS, MAX_EVIDENCE_WEIGHT)
            evidence[index] = weight * (np.maximum(logprobs, EVIDENCE_FLOOR) + self._prior / 2)
        groups: dict[int, list[Piece]] = {}
        for piece, language in zip(window.pieces, steadiest_path(evidence), strict=True):
            groups.setdefault(language, []).append(piece)
        return list(groups.values())

    def _alone(self, piece: Piece) -> Memory:
        samples = Window([piece]).samples()
        length = min(len(samples) + ALONE_PADDING_MS * SAMPLES_PER_MS, WINDOW_SAMPLES)
        return self._network.remember(self._network.encode(samples, padded_to=length))

    def _logprobs(self, row: int, memory: Memory) -> Floats:
        logits = self._network.first_logits(row, memory)[: len(self._codes)]
        return np.asarray(logits - np.logaddexp.reduce(logits), np.float32)


def steadiest_path(evidence: np.ndarray) -> list[int]:
    """The language of each piece that best fits the evidence, paying for every switch."""
    scores = [evidence[0]]
    for row in evidence[1:]:
        scores.append(np.maximum(scores[-1], scores[-1].max() - SWITCH_COST) + row)
    path = [int(scores[-1].argmax())]
    for score in reversed(scores[:-1]):
        stays = score[path[-1]] >= score.max() - SWITCH_COST
        path.append(path[-1] if stays else int(score.argmax()))
    return path[::-1]
