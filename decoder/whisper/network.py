"""Runs the converted graphs, and owns the batch's key and value caches."""

import mmap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort
from numpy.typing import NDArray

from decoder.sessions import Runtime, open_graph, open_session
from decoder.whisper.features import EncoderInput
from decoder.whisper.spec import HEAD_SIZE, WINDOW_FRAMES, WhisperSpec

Floats = NDArray[np.float32]
States = NDArray[np.uint8]
ROWS = 40


@dataclass(frozen=True)
class Memory:
    """What the decoder hears: keys and values in turn for each layer, as heads x frames x 64."""

    tensors: list[NDArray[np.int8]]
    channel_scales: Floats

    @property
    def frames(self) -> int:
        return int(self.tensors[0].shape[1])

    def part(self, first_frame: int, end_frame: int) -> "Memory":
        return Memory([x[:, first_frame:end_frame] for x in self.tensors], self.channel_scales)


@dataclass(frozen=True)
class Prediction:
    """For each row, after the last token that it was fed."""

    text_logprobs: Floats
    special_logits: Floats
    alignment_queries: Floats


class Network:
    """Not thread-safe: one thread drives it."""

    def __init__(self, folder: Path, threads: int, runtime: Runtime) -> None:
        self.spec = spec = WhisperSpec.read(folder)
        self._encoder = open_graph(folder / "encoder.onnx", threads, runtime)
        self._memory = open_graph(folder / "memory.onnx", threads, runtime)
        self._step = open_session(folder / "step.onnx", threads)
        shape = (2 * spec.decoder_layers, ROWS, spec.heads)
        self._audio = np.zeros((*shape, WINDOW_FRAMES, HEAD_SIZE), np.int8)
        # Most of this is never written. numpy would ask for huge pages, and so take all of it.
        floats = int(np.prod(shape)) * spec.max_tokens * HEAD_SIZE
        sparse = np.frombuffer(mmap.mmap(-1, 4 * floats, mmap.MAP_PRIVATE), np.float32)
        self._text = sparse.reshape(*shape, spec.max_tokens, HEAD_SIZE)
        self._scales = np.zeros((ROWS, 2 * spec.decoder_layers, spec.width), np.float32)
        self._frames = np.zeros(ROWS, np.int32)
        self._fed = np.zeros(ROWS, np.int32)
        self._caches: dict[range, dict[str, Any]] = {}

    def encode(self, given: EncoderInput) -> States:
        return np.asarray(self._encoder(given._asdict())[0])

    def remember(self, states: States) -> Memory:
        *tensors, channel_scales = self._memory({"states": states})
        return Memory(tensors, channel_scales)

    def load(self, row: int, memory: Memory) -> None:
        for cache, tensor in zip(self._audio, memory.tensors, strict=True):
            cache[row, :, : memory.frames] = tensor
        self._scales[row] = memory.channel_scales
        self._frames[row] = memory.frames
        self._fed[row] = 0

    def copy(self, source: int, target: int) -> None:
        for layer in self._audio:
            layer[target, :, : self._frames[source]] = layer[source, :, : self._frames[source]]
        for array in (self._scales, self._frames, self._fed):
            array[target] = array[source]
        self.copy_text(source, target, 0)

    def copy_text(self, source: int, target: int, shared_tokens: int) -> None:
        """For rows that have the same memory, and start with the same tokens."""
        differing = slice(shared_tokens, self._fed[source])
        for layer in self._text:
            layer[target, :, differing] = layer[source, :, differing]

    def first_logits(self, row: int, memory: Memory) -> Floats:
        """Whisper's opening verdict: a logit for each language, and last one for no speech."""
        spec = self.spec
        self.load(row, memory)
        special = self.feed(range(row, row + 1), [[spec.start_token]]).special_logits[0]
        wanted = np.array([*spec.languages.values(), spec.no_speech_token])
        return np.asarray(special[wanted - spec.end_token - 1])

    def feed(self, rows: range, tokens: Sequence[Sequence[int]]) -> Prediction:
        """Append tokens to adjacent rows: one token each, or a whole prompt to a single row."""
        span = slice(rows.start, rows.stop)
        steps = len(tokens[0])
        positions = self._fed[span, None] + np.arange(steps)
        self._fed[span] += steps
        inputs = {
            "tokens": np.array(tokens, np.int64),
            "positions": positions,
            "channel_scales": self._scales[span],
            "nothing": np.zeros((len(rows), 0, self.spec.width), np.float32),
            "text_last": self._fed[span] - 1,
            "text_length": self._fed[span].max(keepdims=True),
            "audio_last": self._frames[span] - 1,
            "audio_length": self._frames[span].max(keepdims=True),
        }
        binding = self._step.io_binding()
        for name, value in inputs.items():
            binding.bind_cpu_input(name, value)
        for name in ("text_logprobs", "special_logits", "alignment_queries"):
            binding.bind_output(name)
        # Binding a cache as both input and output makes the operator work in place.
        for name, cache in self._caches_of(rows).items():
            binding.bind_ortvalue_input(name, cache)
            binding.bind_ortvalue_output(f"{name}_after", cache)
        self._step.run_with_iobinding(binding)
        return Prediction(*(value.numpy() for value in binding.get_outputs()[:3]))

    def _caches_of(self, rows: range) -> dict[str, Any]:
        caches: dict[str, NDArray[Any]] = {"audio": self._audio, "text": self._text}
        if rows not in self._caches:
            self._caches[rows] = {
                f"{name}_{'kv'[index % 2]}{index // 2}": ort.OrtValue.ortvalue_from_numpy(
                    layer[rows.start : rows.stop]
                )
                for name, cache in caches.items()
                for index, layer in enumerate(cache)
            }
        return self._caches[rows]
