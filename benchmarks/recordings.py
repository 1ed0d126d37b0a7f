"""Builds long recordings out of short clips. The tests use it too."""

import json
import subprocess
import wave
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from archive import programs
from archive.settings import Settings

RATE = 16_000
Samples = NDArray[np.int16]
SETS = {
    "en": ("librispeech",),
    "zh": ("aishell",),
    "ar": ("jsc-news",),
    "es": ("asterisk", "es-conversational"),
}


@dataclass(frozen=True)
class Clip:
    file: Path
    text: str
    english: str | None


def ffmpeg(*arguments: str | Path) -> bytes:
    program = programs.require(programs.FFMPEG, Settings())
    command = [program, "-nostdin", "-y", "-v", "error", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def clips_in(corpus: Path, language: str) -> list[Clip]:
    folder = corpus / "speech"
    rows = map(json.loads, (folder / "manifest.jsonl").read_text().splitlines())
    return [
        Clip(folder / row["file"], row["text"], row["english"])
        for row in rows
        if row["language"] == language and row["set"] in SETS[language]
    ]


def read(file: Path) -> Samples:
    return np.frombuffer(
        ffmpeg("-i", file, "-ar", str(RATE), "-ac", "1", "-f", "s16le", "-"), np.int16
    )


def silence(seconds: float) -> Samples:
    return np.zeros(round(seconds * RATE), np.int16)


def write(target: Path, parts: Sequence[Samples]) -> list[float]:
    """Write the parts end to end as a WAV file, and return the second at which each starts."""
    with wave.open(str(target), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(np.concatenate(parts).tobytes())
    return [float(start) for start in np.cumsum([0, *map(len, parts[:-1])]) / RATE]


def join(target: Path, clips: Iterable[Clip], pause_s: float = 0.3) -> list[float]:
    return write(target, [np.concatenate([read(clip.file), silence(pause_s)]) for clip in clips])
