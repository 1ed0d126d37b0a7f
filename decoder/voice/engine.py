"""What the workers ask about voices."""

import json
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import numpy as np

from decoder.protocol import SAMPLE_RATE, Vectors, Voiceprint, Voiceprints, VoiceWindows
from decoder.voice.encoder import VoiceEncoder, unit
from decoder.voice.spectra import Floats, from_telephone_band, is_telephone, power_spectra
from decoder.voice.wespeaker import WeSpeaker

# Over a telephone, voices are this much closer to one another.
TELEPHONE_SCALE = 0.9
# The cosine above which two prints, each of endless speech, are one voice.
SAME_CLEAR, SAME_TELEPHONE, SAME_WESPEAKER = 0.84, 0.9, 0.6
# Noise pulls a short print away from every other, as if this much of it were not the voice.
NOISE_S = 0.55
# Shorter prints than this get no further allowance, and so are seldom matched.
SHORT_S = 4


# `python -m benchmarks.gender CORPUS --save` writes this.
GENDER_FILE = files("decoder.voice") / "gender.json"


class VoiceEngine:
    def __init__(self, name: str, folder: Path, threads: int, better: WeSpeaker | None) -> None:
        self._name, self._better = name, better
        self._encoder = VoiceEncoder(folder, threads)
        fitted = json.loads(GENDER_FILE.read_text())
        self._gender_weights, self._gender_bias = np.array(fitted["weights"]), fitted["bias"]

    def describe_windows(self, windows: Sequence[bytes]) -> VoiceWindows:
        vectors, timbres, by_phone = hear(self._encoder, windows)
        return VoiceWindows(
            vectors=Vectors.of(self._name, vectors),
            scales=[TELEPHONE_SCALE if each else 1 for each in by_phone],
            female_logits=(timbres @ self._gender_weights + self._gender_bias).tolist(),
        )

    def voiceprints(self, windows: Sequence[bytes]) -> Voiceprints:
        """Of one speaker: one for each way in which voices can be compared."""
        lengths = np.array([len(window) / 2 / SAMPLE_RATE for window in windows])
        allowance = 1 + NOISE_S / max(lengths.sum(), SHORT_S)

        def printed(rank: int, space: str, vectors: Floats, same_above: float) -> Voiceprint:
            vector = unit(np.atleast_2d(vectors).sum(axis=0))
            bar = float(np.sqrt(same_above / allowance))
            return Voiceprint(vector=Vectors.of(space, vector[None]), rank=rank, bar=bar)

        def weighted(spectra: list[Floats]) -> Floats:
            return np.asarray(self._encoder.encode(spectra)[0] * lengths[:, None] ** 2, np.float32)

        spectra, prints = _spectra(windows), []
        if self._better:
            vector = self._better.embed(np.frombuffer(b"".join(windows), np.int16))
            prints.append(printed(0, self._better.name, vector, SAME_WESPEAKER))
        if not is_telephone(np.concatenate(spectra)):
            prints.append(printed(1, self._name, weighted(spectra), SAME_CLEAR))
        narrow = weighted([from_telephone_band(power) for power in spectra])
        prints.append(printed(2, f"{self._name}, telephone band", narrow, SAME_TELEPHONE))
        return Voiceprints(prints=prints)


def hear(encoder: VoiceEncoder, windows: Sequence[bytes]) -> tuple[Floats, Floats, list[bool]]:
    """Vectors, timbres, and which windows came over a telephone."""
    spectra = _spectra(windows)
    by_phone = [is_telephone(power) for power in spectra]
    heard = [from_telephone_band(p) if b else p for p, b in zip(spectra, by_phone, strict=True)]
    return *encoder.encode(heard), by_phone


def _spectra(windows: Sequence[bytes]) -> list[Floats]:
    return [power_spectra(np.frombuffer(window, np.int16)) for window in windows]
