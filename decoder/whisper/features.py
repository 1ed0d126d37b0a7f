"""What the encoder is given for a window's sound."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from decoder.protocol import SAMPLES_PER_MS
from decoder.speech.window import FRAME_MS
from decoder.voice.spectra import power_spectra
from decoder.whisper.spec import WINDOW_FRAMES

FRAME_SAMPLES = FRAME_MS * SAMPLES_PER_MS
# Whisper was trained on 30 s, and errs more when the silence that fills them is left out. But
# one frame of that silence is much like the next, so after the first few, one stands for many.
CLOSING_FRAMES = 50
SILENCE_STRIDE = 11
# Beyond the reach of the convolutions' edge.
SPARE_FRAMES = 4


class EncoderInput(NamedTuple):
    mel: NDArray[np.float32]
    sources: NDArray[np.int64]
    positions: NDArray[np.int64]
    copies: NDArray[np.float32]

    def unpadded(self) -> "EncoderInput":
        """Cheaper still, and enough to tell a language by."""
        dense = np.flatnonzero(self.sources == self.positions)
        return EncoderInput(self.mel, dense, dense, np.ones(len(dense), np.float32))


def encoder_input(samples: NDArray[np.int16], mel_filters: NDArray[np.float32]) -> EncoderInput:
    dense = min(len(samples) // FRAME_SAMPLES + CLOSING_FRAMES, WINDOW_FRAMES)
    length = min(dense + SPARE_FRAMES, WINDOW_FRAMES) * FRAME_SAMPLES
    power = power_spectra(np.pad(samples, (0, length - len(samples))))[:-1] / np.float32(2**30)
    log = np.log10(np.maximum(mel_filters.T @ power.T, 1e-10))
    mel = np.maximum(log, log.max() - 8) / 4 + 1
    positions = np.r_[:dense, dense:WINDOW_FRAMES:SILENCE_STRIDE]
    copies = np.diff(positions, append=WINDOW_FRAMES).astype(np.float32)
    return EncoderInput(mel[None], np.minimum(positions, dense), positions, copies)
