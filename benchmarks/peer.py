"""faster-whisper, batched, in 8 bits and with word times."""

import time
from pathlib import Path

from ctranslate2.converters import TransformersConverter
from faster_whisper import BatchedInferencePipeline, WhisperModel

from benchmarks.recordings import RATE, Samples
from decoder.settings import usable_cores

SMALL = "openai/whisper-small"
# How many points more errors than the peer's are allowed.
ALLOWED_POINTS = {"en": 0.5, "zh": 0.5, "ar": 2, "es": 2}


class Peer:
    def __init__(self, folder: Path, name: str = SMALL, beam: int = 1) -> None:
        files = ["tokenizer.json", "preprocessor_config.json"]
        TransformersConverter(name, copy_files=files).convert(str(folder), quantization="int8")
        model = WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=usable_cores())
        self._pipeline = BatchedInferencePipeline(model)
        self._options = {"batch_size": 8, "beam_size": beam, "word_timestamps": True}

    def transcribe(self, file: Path, language: str) -> tuple[float, str]:
        began = time.perf_counter()
        segments, _ = self._pipeline.transcribe(str(file), language=language, **self._options)
        text = " ".join(segment.text for segment in segments)
        return time.perf_counter() - began, text

    def transcribe_clips(
        self, joined: Samples, starts: list[float], language: str
    ) -> tuple[float, str]:
        """Already in memory, and batched across the clips, which is quicker than one by one."""
        began, ends = time.perf_counter(), [*starts[1:], len(joined) / RATE]
        clips = [{"start": start, "end": end} for start, end in zip(starts, ends, strict=True)]
        segments, _ = self._pipeline.transcribe(
            joined.astype("f") / 32768, language=language, clip_timestamps=clips, **self._options
        )
        text = " ".join(segment.text for segment in segments)
        return time.perf_counter() - began, text
