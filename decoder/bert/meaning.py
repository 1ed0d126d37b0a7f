"""Texts to unit vectors that are close when the texts mean the same, in whatever language."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from decoder.bert.network import Bert
from decoder.protocol import Vectors

# The length that the default model was trained on.
MAX_TOKENS = 128


class MeaningEngine:
    def __init__(self, name: str, folder: Path, threads: int) -> None:
        self._name, self._bert = name, Bert(folder, threads, MAX_TOKENS)

    def embed(self, texts: Sequence[str]) -> Vectors:
        means = np.array([states.mean(axis=0) for _, states in self._bert.read(texts)])
        return Vectors.of(self._name, means / np.linalg.norm(means, axis=1, keepdims=True))
