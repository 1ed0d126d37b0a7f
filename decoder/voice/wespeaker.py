"""A WeSpeaker ONNX model. It is too slow for every window, so it makes only voiceprints."""

from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from decoder import cores
from decoder.sessions import open_session
from decoder.voice.encoder import unit
from decoder.voice.spectra import FFT_SIZE, HOP, Floats

PADDED_SIZE = 512
MEL_BANDS = 80
PRE_EMPHASIS = 0.97


def kaldi_features(samples: NDArray[np.int16], filters: Floats) -> Floats:
    frames = sliding_window_view(samples.astype(np.float32), FFT_SIZE)[::HOP]
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames = frames - PRE_EMPHASIS * np.hstack([frames[:, :1], frames[:, :-1]])
    power = np.abs(fft.rfft(frames * np.hamming(FFT_SIZE), PADDED_SIZE)) ** 2
    bands = np.log(np.maximum(power @ filters, np.finfo(np.float32).eps))
    return np.asarray(bands - bands.mean(axis=0), np.float32)


class WeSpeaker:
    def __init__(self, name: str, folder: Path, threads: int) -> None:
        self.name = name
        self._session = open_session(folder / "wespeaker.onnx", threads)
        self._filters = np.load(folder / "mel_filters.npy")

    def embed(self, samples: NDArray[np.int16]) -> Floats:
        features = kaldi_features(samples, self._filters)
        with cores.turn():
            return unit(self._session.run(["embs"], {"feats": features[None]})[0][0])
