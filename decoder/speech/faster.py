"""Whisper under faster-whisper, on a CUDA device if there is one."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from faster_whisper import BatchedInferencePipeline, WhisperModel
from faster_whisper.audio import pad_or_trim
from numpy.typing import NDArray

from decoder import cores
from decoder.protocol import SAMPLES_PER_MS
from decoder.speech.choice import has_cuda
from decoder.speech.engine import English, Manner, Recognition, Ticket
from decoder.speech.window import FRAME_MS, Window
from decoder.whisper.spec import WhisperSpec

GPU_STREAMS = 4
ALONE_PADDING_MS = 1000


def convert(checkpoint: Path, target: Path) -> None:
    from ctranslate2.converters import TransformersConverter

    from decoder.whisper.convert import write_spec

    converter = TransformersConverter(str(checkpoint), copy_files=["preprocessor_config.json"])
    # A processor makes its 8 bits of these as it loads them.
    converter.convert(str(target), quantization="float16", force=True)
    write_spec(checkpoint, target)


class FasterWhisperEngine:
    def __init__(self, name: str, folder: Path, threads: int) -> None:
        spec, self._is_on_gpu = WhisperSpec.read(folder), has_cuda()
        self.name, self.languages = name, list(spec.languages)
        self.can_translate = spec.can_translate
        self._model = WhisperModel(
            str(folder),
            "cuda" if self._is_on_gpu else "cpu",
            compute_type="auto" if self._is_on_gpu else "int8",
            cpu_threads=threads,
            num_workers=GPU_STREAMS if self._is_on_gpu else 1,
        )

    def knows(self, language: str) -> bool:
        return language in self.languages

    def recognise(
        self, ticket: Ticket, window: Window, language: str, manner: Manner
    ) -> Recognition:
        segments = self._segments(ticket, window, language, manner, "transcribe")
        if not segments:
            return Recognition([])
        words = [
            window.word(each.word, int(each.start * 1000), int(each.end * 1000), each.probability)
            for segment in segments
            for each in segment.words
            if each.word.strip()
        ]
        return Recognition(words, segments[0].no_speech_prob, segments[0].avg_logprob)

    def language_logprobs(
        self, ticket: Ticket, window: Window, piece: int | None = None
    ) -> NDArray[np.float32]:
        part = window if piece is None else Window([window.pieces[piece]])
        padded = np.pad(_floats(part), (0, ALONE_PADDING_MS * SAMPLES_PER_MS))
        features = self._model.feature_extractor(padded)
        whole = pad_or_trim(features)
        with self._turn(ticket):
            states = self._model.encode(whole if piece is None else whole[:, : features.shape[1]])
            chances = dict(self._model.model.detect_language(states)[0])
        return np.log([max(chances[f"<|{code}|>"], 1e-12) for code in self.languages], dtype="f")

    def translate(self, ticket: Ticket, window: Window, language: str) -> English:
        segments = self._segments(ticket, window, language, Manner(), "translate")
        words = [each for segment in segments for each in segment.words]
        listened = np.zeros((len(words), window.frames), np.float32)
        for row, each in zip(listened, words, strict=True):
            row[min(int((each.start + each.end) * 500) // FRAME_MS, window.frames - 1)] = 1
        return English([each.word for each in words], listened)

    def encoding_of(self, window: Window) -> bytes | None:
        return None

    def _segments(
        self, ticket: Ticket, window: Window, language: str, manner: Manner, task: str
    ) -> list[Any]:
        """One pass and no more: the guards that all engines share see to what it misses."""
        with self._turn(ticket):
            segments, _ = BatchedInferencePipeline(self._model).transcribe(
                _floats(window),
                language=language,
                task=task,
                beam_size=manner.beam,
                initial_prompt=manner.prompt or None,
                word_timestamps=True,
                clip_timestamps=[{"start": 0, "end": window.duration_ms / 1000}],
            )
            return list(segments)

    @contextmanager
    def _turn(self, ticket: Ticket) -> Iterator[None]:
        with nullcontext() if self._is_on_gpu else cores.turn(ticket.is_live):
            if ticket.abandoned:
                raise CancelledError
            yield


def _floats(window: Window) -> NDArray[np.float32]:
    return np.asarray(window.samples() / 32768, np.float32)
