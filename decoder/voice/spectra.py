"""Speech as power spectra, and what a telephone line does to them."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from decoder.protocol import SAMPLE_RATE

Floats = NDArray[np.float32]
FFT_SIZE = 400
HOP = 160
HERTZ = np.fft.rfftfreq(FFT_SIZE, 1 / SAMPLE_RATE)
TAPER = np.hanning(FFT_SIZE + 1)[:-1].astype(np.float32)


def _band(low_hz: int, high_hz: int) -> slice:
    return slice(*np.searchsorted(HERTZ, [low_hz, high_hz + 1]))


BASS, MIDDLE, LINE_TOP = _band(160, 240), _band(320, 1000), _band(2440, 3400)
ABOVE_LINE, TREBLE = _band(3401, 8000), _band(4400, 7000)
TELEPHONE_TREBLE = 10 ** (-33 / 10)
USUAL_BASS = 2
# The inverse of a line's high-pass filter at 300 Hz, in ten strengths.
_LIFT = np.minimum(1 + (300 / np.maximum(HERTZ, 1)) ** 8, 100)
_LIFTS = (_LIFT ** np.linspace(0, 1, 11)[:, None] * (HERTZ > 100)).astype(np.float32)
_USUAL_SLOPE = (np.exp((3400 - HERTZ[ABOVE_LINE]) / 3000) / 2).astype(np.float32)


def power_spectra(samples: NDArray[np.int16]) -> Floats:
    """A row for every 10 ms."""
    frames = sliding_window_view(np.pad(samples, FFT_SIZE // 2), FFT_SIZE)[::HOP]
    return np.asarray(np.abs(fft.rfft(frames * TAPER)) ** 2, np.float32)


def is_telephone(power: Floats) -> bool:
    return bool(power[:, TREBLE].mean() < TELEPHONE_TREBLE * power[:, LINE_TOP].mean())


def from_telephone_band(power: Floats) -> Floats:
    """Rebuilt from only what a line carries, so it is alike whether it went through one or not.

    Left empty, the missing bands would make all callers sound like one another.
    """
    mean = power.mean(axis=0) + 1e-9
    bass = (mean * _LIFTS)[:, BASS].mean(axis=1) / mean[MIDDLE].mean()
    rebuilt = power * _LIFTS[np.abs(np.log(bass / USUAL_BASS)).argmin()]
    rebuilt[:, ABOVE_LINE] = power[:, LINE_TOP].mean(axis=1, keepdims=True) * _USUAL_SLOPE
    return np.asarray(rebuilt)
