"""Runs the converted graphs, and owns the batch's key and value caches."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort
from numpy.typing import NDArray
from safetensors.numpy import load, save

from decoder.sessions import open_session
from decoder.whisper.spec import HEAD_SIZE, WINDOW_FRAMES, WINDOW_SAMPLES, WhisperSpec

Floats = NDArray[np.float32]
BATCH_ROWS = 16


@dataclass(frozen=True)
class Encoding:
    states: NDArray[np.uint8]
    scales: Floats

    def to_bytes(self, model: str) -> bytes:
        return save({f"{model}:states": self.states, f"{model}:scales": self.scales})

    @classmethod
    def from_bytes(cls, data: bytes, model: str) -> "Encoding | None":
        """None if another model made it."""
        arrays = load(data)
        if f"{model}:states" not in arrays:
            return None
        return cls(arrays[f"{model}:states"], arrays[f"{model}:scales"])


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
    """Each array starts with the axes rows and steps."""

    text_logprobs: Floats
    special_logits: Floats
    alignment_queries: Floats


class Network:
    """Not thread-safe: one thread drives it."""

    def __init__(self, folder: Path, threads: int) -> None:
        self.spec = spec = WhisperSpec.read(folder)
        self._encoder = open_session(folder / "encoder.onnx", threads)
        self._memory = open_session(folder / "memory.onnx", threads)
        self._step = open_session(folder / "step.onnx", threads)
        shape = (2 * spec.decoder_layers, BATCH_ROWS, spec.heads)
        self._audio = np.zeros((*shape, WINDOW_FRAMES, HEAD_SIZE), np.int8)
        self._text = np.zeros((*shape, spec.max_tokens, HEAD_SIZE), np.float32)
        self._scales = np.zeros((BATCH_ROWS, 2 * spec.decoder_layers, spec.width), np.float32)
        self._frames = np.zeros(BATCH_ROWS, np.int32)
        self._fed = np.zeros(BATCH_ROWS, np.int32)
        self._caches: dict[range, dict[str, Any]] = {}

    def encode(self, samples: Floats, padded_to: int = WINDOW_SAMPLES) -> Encoding:
        padded = np.zeros((1, 1, padded_to), np.float32)
        padded[0, 0, : len(samples)] = samples
        return Encoding(*self._encoder.run(None, {"samples": padded}))

    def remember(self, encoding: Encoding) -> Memory:
        inputs = {"states": encoding.states, "scales": encoding.scales}
        *tensors, channel_scales = self._memory.run(None, inputs)
        return Memory(tensors, channel_scales)

    def load(self, row: int, memory: Memory) -> None:
        for cache, tensor in zip(self._audio, memory.tensors, strict=True):
            cache[row, :, : memory.frames] = tensor
        self._scales[row] = memory.channel_scales
        self._frames[row] = memory.frames
        self._fed[row] = 0

    def move(self, source: int, target: int) -> None:
        for cache, used in ((self._audio, self._frames[source]), (self._text, self._fed[source])):
            for layer in cache:
                layer[target, :, :used] = layer[source, :, :used]
        for array in (self._scales, self._frames, self._fed):
            array[target] = array[source]

    def first_logits(self, row: int, memory: Memory) -> Floats:
        """Whisper's opening verdict: a logit for each language, and last one for no speech."""
        spec = self.spec
        self.load(row, memory)
        special = self.feed(range(row, row + 1), [[spec.start_token]]).special_logits[0, 0]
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
