"""Builds long recordings out of short clips. The tests use it too."""

import json
import subprocess
import wave
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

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
    set: str
    language: str | None
    speaker: str | None
    sex: str | None
    rttm: str | None
    seconds: float


def ffmpeg(*arguments: str | Path) -> bytes:
    program = programs.require(programs.FFMPEG, Settings())
    command = [program, "-nostdin", "-y", "-v", "error", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def manifest(folder: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (folder / "manifest.jsonl").read_text().splitlines()]


def all_clips(corpus: Path) -> list[Clip]:
    folder, names = corpus / "speech", [field.name for field in fields(Clip)]
    rows = (row | {"file": folder / row["file"]} for row in manifest(folder))
    return [Clip(*(row[name] for name in names)) for row in rows]


def clips_in(corpus: Path, language: str) -> list[Clip]:
    return [c for c in all_clips(corpus) if c.language == language and c.set in SETS[language]]


def read(file: Path) -> Samples:
    return np.frombuffer(
        ffmpeg("-i", file, "-ar", str(RATE), "-ac", "1", "-f", "s16le", "-"), np.int16
    )


def over_telephone(file: Path, target: Path) -> Path:
    """300 to 3,400 Hz, at 8 kHz, in mu-law."""
    line = ("-af", "highpass=f=300,lowpass=f=3400", "-ar", "8000", "-ac", "1")
    ffmpeg("-i", file, *line, "-c:a", "pcm_mulaw", target)
    return target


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
