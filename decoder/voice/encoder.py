"""Resemblyzer's network: short windows of speech to vectors that are close for one voice."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from decoder import cores
from decoder.sessions import open_session
from decoder.voice.spectra import FFT_SIZE, TAPER, Floats

MEL_BANDS = 40
WIDTH = 256
# The network hears loudness as part of the voice, so every window is brought to one level.
LEVEL = 10 ** (-24 / 20)
BATCH_WINDOWS = 64


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9))


class VoiceEncoder:
    def __init__(self, folder: Path, threads: int) -> None:
        self._session = open_session(folder / "encoder.onnx", threads)
        self._filters = np.load(folder / "mel_filters.npy")

    def encode(self, spectra: Sequence[Floats]) -> tuple[Floats, Floats]:
        """Each window's unit vector, and its timbre: the first layer's mean state."""
        vectors, timbres = np.zeros((2, len(spectra), WIDTH), np.float32)
        by_length = defaultdict[int, list[int]](list)
        for index, power in enumerate(spectra):
            by_length[len(power)].append(index)
        for indices in by_length.values():
            for first in range(0, len(indices), BATCH_WINDOWS):
                batch = indices[first : first + BATCH_WINDOWS]
                mel = np.stack([self._mel(spectra[index]) for index in batch], axis=1)
                with cores.turn():
                    vectors[batch], timbres[batch] = self._session.run(None, {"mel": mel})
        return unit(vectors), timbres

    def _mel(self, power: Floats) -> Floats:
        variance = 2 * power.sum(axis=1).mean() / (FFT_SIZE * (TAPER**2).sum())
        return np.asarray(power @ self._filters * (LEVEL**2 / max(variance, 1e-6)), np.float32)
