"""Whisper's network as three graphs: the encoder, the cross-attention memory, a decoder step."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from decoder.graph_builder import GELU_ZERO, GraphBuilder, Quantized, ints
from decoder.whisper.spec import HEAD_SIZE, WhisperSpec

Weights = Mapping[str, NDArray[Any]]
FFT_SIZE = 400
HOP = 160


class WhisperGraph(GraphBuilder):
    def __init__(self, spec: WhisperSpec, weights: Weights) -> None:
        super().__init__()
        self.spec = spec
        self.weights = weights

    def dense(self, x: Quantized, name: str) -> str:
        return self.linear(x, self.weights[f"{name}.weight"], self.weights.get(f"{name}.bias"))

    def norm(self, x: str, name: str) -> Quantized:
        gain, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return self.quantize(self.op("LayerNormalization", x, gain, bias))

    def add_attended(self, x: str, attended: str, attention: str) -> str:
        return self.op("Add", x, self.dense(self.quantize(attended), f"{attention}.out_proj"))

    def feed_forward(self, x: str, layer: str) -> str:
        normed = self.norm(x, f"{layer}.final_layer_norm")
        hidden = self.op("Gelu", self.dense(normed, f"{layer}.fc1"))
        return self.op("Add", x, self.dense(self.quantize(hidden, GELU_ZERO), f"{layer}.fc2"))


class EncoderGraph(WhisperGraph):
    """Up to 30 s of samples in; the encoder's states out, in the 8 bits that they are used in."""

    def __init__(self, spec: WhisperSpec, weights: Weights, mel_filters: NDArray[Any]) -> None:
        super().__init__(spec, weights)
        x = self._log_mel(self.input("samples", np.float32, [1, 1, "samples"]), mel_filters)
        for name, stride in (("encoder.conv1", 1), ("encoder.conv2", 2)):
            kernel, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
            x = self.op("Gelu", self.op("Conv", x, kernel, bias, pads=[1, 1], strides=[stride]))
        x = self.op("Transpose", x, perm=[0, 2, 1])
        frames = self.op("Shape", x, start=1, end=2)
        positions = self.op("Slice", weights["encoder.embed_positions.weight"], ints(0), frames)
        x = self.op("Add", x, positions)
        for index in range(spec.encoder_layers):
            layer = f"encoder.layers.{index}"
            normed = self.norm(x, f"{layer}.self_attn_layer_norm")
            qkv = [self.dense(normed, f"{layer}.self_attn.{part}_proj") for part in "qkv"]
            attended = self.op("MultiHeadAttention", *qkv, num_heads=spec.heads)
            x = self.feed_forward(self.add_attended(x, attended, f"{layer}.self_attn"), layer)
        states = self.norm(x, "encoder.layer_norm")
        self.output("states", np.uint8, states.values)
        self.output("scales", np.float32, states.scale)

    def _log_mel(self, samples: str, mel_filters: NDArray[Any]) -> str:
        basis = np.fft.rfft(np.diag(np.hanning(FFT_SIZE + 1)[:-1])).T
        kernel = np.concatenate([basis.real, basis.imag]).astype(np.float32)[:, None]
        # The shorter right edge leaves out the last frame, as Whisper's own front end does.
        edges = ints(0, 0, FFT_SIZE // 2, 0, 0, FFT_SIZE // 2 - HOP)
        padded = self.op("Pad", samples, edges, mode="reflect")
        spectrum = self.op("Conv", padded, kernel, strides=[HOP])
        filters = np.tile(mel_filters.T.astype(np.float32), 2)
        mel = self.op("MatMul", filters, self.op("Mul", spectrum, spectrum))
        log = self.op("Log", self.op("Max", mel, np.float32(1e-10)))
        log = self.op("Div", log, np.float32(np.log(10)))
        log = self.op("Max", log, self.op("Sub", self.op("ReduceMax", log), np.float32(8)))
        return self.op("Div", self.op("Add", log, np.float32(4)), np.float32(4))


class MemoryGraph(WhisperGraph):
    """Encoder states in; each decoder layer's keys and values out, in 8 bits.

    Every decoded token reads all of them, so their size sets the decoder's speed.
    """

    def __init__(self, spec: WhisperSpec, weights: Weights) -> None:
        super().__init__(spec, weights)
        states = Quantized(
            self.input("states", np.uint8, [1, "frames", spec.width]),
            self.input("scales", np.float32, [1, "frames", 1]),
        )
        scales = []
        for index in range(spec.decoder_layers):
            for part in "kv":
                x = self.dense(states, f"decoder.layers.{index}.encoder_attn.{part}_proj")
                # The runtime reduces over frames much faster in two dimensions than in three.
                x = self.op("Reshape", x, ints(-1, spec.width))
                scales.append(self.op("Div", self.peak(x, 0), np.float32(127)))
                x = self.op(
                    "QuantizeLinear", self.op("Div", x, scales[-1]), np.float32(1), np.int8(0)
                )
                x = self.op("Reshape", x, ints(-1, spec.heads, HEAD_SIZE))
                self.output(f"{part}{index}", np.int8, self.op("Transpose", x, perm=[1, 0, 2]))
        self.output("channel_scales", np.float32, self.op("Concat", *scales, axis=0))


class StepGraph(WhisperGraph):
    """Feeds tokens to a batch of rows, each at its own position and with its own memory."""

    def __init__(self, spec: WhisperSpec, weights: Weights) -> None:
        super().__init__(spec, weights)
        self.input("tokens", np.int64, ["rows", "steps"])
        self.input("positions", np.int64, ["rows", "steps"])
        self.input("channel_scales", np.float32, ["rows", 2 * spec.decoder_layers, spec.width])
        self.input("nothing", np.float32, ["rows", 0, spec.width])
        for cache in ("text", "audio"):
            self.input(f"{cache}_last", np.int32, ["rows"])
            self.input(f"{cache}_length", np.int32, [1])

        embedding = weights["decoder.embed_tokens.weight"][: spec.no_timestamps_token + 1]
        x = self.op("Gather", embedding.astype(np.float16), "tokens")
        x = self.op("Cast", x, to=TensorProto.FLOAT)
        x = self.op(
            "Add", x, self.op("Gather", weights["decoder.embed_positions.weight"], "positions")
        )
        queries = []
        for index in range(spec.decoder_layers):
            layer = f"decoder.layers.{index}"
            attended = self._attend("text", index, np.float32, [self._qkv(x, layer), "", ""])
            x = self.add_attended(x, attended, f"{layer}.self_attn")
            query, attended = self._attend_to_audio(x, index)
            queries.append(query)
            x = self.feed_forward(self.add_attended(x, attended, f"{layer}.encoder_attn"), layer)

        self._predict(self.norm(x, "decoder.layer_norm"), embedding)
        by_head = self.op("Reshape", self.op("Concat", *queries, axis=2), ints(0, 0, -1, HEAD_SIZE))
        wanted = ints(*(layer * spec.heads + head for layer, head in spec.alignment_heads))
        self.output("alignment_queries", np.float32, self.op("Gather", by_head, wanted, axis=2))

    def _qkv(self, x: str, layer: str) -> str:
        """One product for all three: at this size, each operator's own overhead counts."""
        names = [f"{layer}.self_attn.{part}_proj" for part in "qkv"]
        no_bias = np.zeros(self.spec.width, np.float32)
        weight = np.concatenate([self.weights[f"{name}.weight"] for name in names])
        bias = np.concatenate([self.weights.get(f"{name}.bias", no_bias) for name in names])
        return self.linear(self.norm(x, f"{layer}.self_attn_layer_norm"), weight, bias)

    def _attend_to_audio(self, x: str, index: int) -> tuple[str, str]:
        layer = f"decoder.layers.{index}"
        normed = self.norm(x, f"{layer}.encoder_attn_layer_norm")
        key_scale, value_scale = (
            self.op("Gather", "channel_scales", ints(2 * index + part), axis=1) for part in (0, 1)
        )
        # The operator takes one scale for the batch, so each row's own are applied around it.
        query = self.op("Mul", self.dense(normed, f"{layer}.encoder_attn.q_proj"), key_scale)
        attended = self._attend("audio", index, np.int8, [query, "nothing", "nothing"])
        return query, self.op("Mul", attended, value_scale)

    def _attend(self, cache: str, index: int, dtype: type, qkv: list[str]) -> str:
        heads = self.spec.heads
        names = [f"{cache}_{part}{index}" for part in "kv"]
        for name in names:
            self.input(name, dtype, ["rows", heads, f"{cache}_capacity", HEAD_SIZE])
            self.output(f"{name}_after", dtype)
        operands: list[Any] = [*qkv, *names, f"{cache}_last", f"{cache}_length"]
        options: dict[str, Any] = {"num_heads": heads, "kv_num_heads": heads}
        if cache == "audio":
            unit = np.ones(1, np.float32)
            operands += [""] * 5 + [unit, unit]
            options |= {"causal": 0, "kv_cache_bit_width": 8}
            options |= {"k_quant_type": "PER_TENSOR", "v_quant_type": "PER_TENSOR"}
        after = tuple(f"{name}_after" for name in names)
        return self.op("GroupQueryAttention", *operands, also=after, **options)

    def _predict(self, x: Quantized, embedding: NDArray[Any]) -> None:
        text_tokens = self.spec.end_token + 1
        banned = np.zeros(text_tokens, np.float32)
        banned[[token for token in self.spec.suppressed_tokens if token < text_tokens]] = -1e4
        logits = self.linear(x, embedding[:text_tokens], banned)
        self.output("text_logprobs", np.float32, self.op("LogSoftmax", logits, axis=-1))
        self.output("special_logits", np.float32, self.linear(x, embedding[text_tokens:]))
