"""Scores the voice gender classifier on speakers that it was not fitted on. `--save` ships it."""

import json
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import typer
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from benchmarks.recordings import all_clips, over_telephone, read
from benchmarks.targets import conclude
from decoder.activity import SpeechDetector
from decoder.settings import DecoderSettings
from decoder.store import RESEMBLYZER, ModelStore
from decoder.voice.encoder import VoiceEncoder
from decoder.voice.engine import GENDER_FILE, hear
from workers.voices.diarization import gender_of
from workers.voices.windows import voice_windows

Floats = NDArray[np.floating]
TARGET_RIGHT, TARGET_ANSWERED = 96, 90
SEXES = {"f": "female", "m": "male"}
# The same speech again as another set's.
LEFT_OUT = ("librispeech-joined",)
STRENGTH = 1 / 256


class Ear:
    def __init__(self) -> None:
        settings = DecoderSettings()
        folder = ModelStore(settings.cache_dir).folder(RESEMBLYZER)
        self._encoder = VoiceEncoder(folder, settings.decoder_threads)
        self._detect = SpeechDetector().probabilities

    def timbre(self, file: Path) -> Floats:
        """Averaged as the speakers stage averages a speaker's windows."""
        windows = [w.samples for run in voice_windows([read(file)], self._detect) for w in run]
        _, timbres, _ = hear(self._encoder, [window.tobytes() for window in windows])
        return np.asarray(np.average(timbres, 0, [float(len(each)) ** 2 for each in windows]))


def fit(timbres: Floats, is_female: NDArray[np.bool_], speakers: list[str]) -> tuple[Floats, float]:
    """`timbres` has each clip clear and by telephone. Every speaker counts the same."""
    counts, rows = Counter(speakers), np.concatenate(timbres)
    weights = np.tile([len(speakers) / len(counts) / counts[each] / 2 for each in speakers], 2)
    mean, spread = rows.mean(axis=0), rows.std(axis=0) + 1e-6
    model = LogisticRegression(C=STRENGTH, class_weight="balanced", max_iter=1000)
    model.fit((rows - mean) / spread, np.tile(is_female, 2), weights)
    slopes = model.coef_[0] / spread
    return slopes, float(model.intercept_[0] - slopes @ mean)


def main(corpus: Path, save: bool = False) -> None:
    clips, ear = [c for c in all_clips(corpus) if c.sex and c.set not in LEFT_OUT], Ear()
    with tempfile.TemporaryDirectory() as folder:
        clear = [ear.timbre(clip.file) for clip in clips]
        narrow = [ear.timbre(over_telephone(clip.file, Path(folder, "a.wav"))) for clip in clips]
    timbres, speakers = np.array([clear, narrow]), np.array([clip.speaker for clip in clips])
    truth = np.array([SEXES[clip.sex or ""] for clip in clips])
    logits = np.zeros(timbres.shape[:2])
    for speaker in set(speakers):
        own = speakers == speaker
        slopes, bias = fit(timbres[:, ~own], truth[~own] == "female", list(speakers[~own]))
        logits[:, own] = timbres[:, own] @ slopes + bias
    said, sets = np.vectorize(gender_of)(logits), np.array([clip.set for clip in clips])

    def score(name: str, answers: NDArray[np.str_], chosen: NDArray[np.bool_]) -> bool:
        given = chosen & (answers != "unknown")
        right, answered = 100 * (answers == truth)[given].mean(), 100 * given.sum() / chosen.sum()
        print(f"{name:20} {chosen.sum():4} clips {right:6.1f}% right {answered:6.1f}% answered")
        return bool(right >= TARGET_RIGHT and answered >= TARGET_ANSWERED)

    print(f"{len(set(speakers))} speakers, each left out in turn")
    for name in sorted(set(sets)):
        score(name, said[0], sets == name)
    score("all, by telephone", said[1], sets == sets)
    is_met = score("all", said[0], sets == sets)
    if save:
        slopes, bias = fit(timbres, truth == "female", list(speakers))
        fitted = {"bias": round(bias, 4), "weights": slopes.round(4).tolist()}
        Path(str(GENDER_FILE)).write_text(json.dumps(fitted) + "\n")
    conclude({"right and answered": is_met})


if __name__ == "__main__":
    typer.run(main)
