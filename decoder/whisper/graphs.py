"""Whisper's network as three graphs: the encoder, the cross-attention memory, a decoder step."""

from typing import Any

import numpy as np
from onnx import TensorProto

from decoder.graph_builder import GELU_ZERO, GraphBuilder, Quantized, ints
from decoder.whisper.rotation import Weights
from decoder.whisper.spec import HEAD_SIZE, WhisperSpec

# A rotated and normalised value is hardly ever beyond 4.2.
NORMED_SCALE = 4.2 / 127


class WhisperGraph(GraphBuilder):
    """Takes the weights as `rotation.rotated` gives them."""

    def __init__(self, spec: WhisperSpec, weights: Weights) -> None:
        super().__init__()
        self.spec = spec
        self.weights = weights

    def dense(self, x: Quantized, name: str) -> str:
        return self.linear(x, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def norm(self, x: str) -> Quantized:
        gain = np.ones(self.spec.width, np.float32)
        x = self.op("LayerNormalization", x, gain, np.zeros_like(gain))
        values = self.op("QuantizeLinear", x, np.float32(NORMED_SCALE), np.uint8(128))
        return Quantized(values, NORMED_SCALE)

    def add_attended(self, x: str, attended: str, attention: str) -> str:
        return self.op("Add", x, self.dense(self.quantize(attended), f"{attention}.out_proj"))

    def feed_forward(self, x: str, layer: str) -> str:
        hidden = self.op("Gelu", self.dense(self.norm(x), f"{layer}.fc1"))
        return self.op("Add", x, self.dense(self.quantize(hidden, GELU_ZERO), f"{layer}.fc2"))


class EncoderGraph(WhisperGraph):
    """A spectrogram in; the encoder's states out, in the 8 bits that they are used in.

    State `i` is made from frame `sources[i]`, as if that were at `positions[i]`. It is attended to
    as much as `copies[i]` equal states would be.
    """

    def __init__(self, spec: WhisperSpec, weights: Weights) -> None:
        super().__init__(spec, weights)
        x = self.input("mel", np.float32, [1, weights["encoder.conv1.weight"].shape[1], "hops"])
        for name in ("sources", "positions"):
            self.input(name, np.int64, ["frames"])
        bias_row = self.op("Log", self.input("copies", np.float32, ["frames"]))
        column_shape = self.op("Concat", ints(1, 1), self.op("Shape", bias_row), ints(1), axis=0)
        # ONNX Runtime wants the row repeated for each query.
        weighting = self.op("Expand", bias_row, column_shape)
        for name, stride in (("encoder.conv1", 1), ("encoder.conv2", 2)):
            kernel, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
            x = self.op("Gelu", self.op("Conv", x, kernel, bias, pads=[1, 1], strides=[stride]))
        # With a third dimension, OpenVINO spends a third of its time changing layouts.
        x = self.op("Transpose", self.op("Squeeze", x, ints(0)))
        x = self.op("MatMul", self.op("Gather", x, "sources"), weights["encoder.rotation"])
        x = self.op(
            "Add", x, self.op("Gather", weights["encoder.embed_positions.weight"], "positions")
        )
        for index in range(spec.encoder_layers):
            layer, normed = f"encoder.layers.{index}", self.norm(x)
            qkv = [self.dense(normed, f"{layer}.self_attn.{part}_proj") for part in "qkv"]
            batched = [self.op("Unsqueeze", each, ints(0)) for each in qkv]
            attended = self.op(
                "MultiHeadAttention", *batched, "", "", weighting, num_heads=spec.heads
            )
            attended = self.op("Reshape", attended, ints(-1, spec.width))
            x = self.feed_forward(self.add_attended(x, attended, f"{layer}.self_attn"), layer)
        self.output("states", np.uint8, self.norm(x).values)


class MemoryGraph(WhisperGraph):
    """Encoder states in; each decoder layer's keys and values out, in 8 bits.

    Every decoded token reads all of them, so their size sets the decoder's speed.
    """

    def __init__(self, spec: WhisperSpec, weights: Weights) -> None:
        super().__init__(spec, weights)
        states = Quantized(self.input("states", np.uint8, ["frames", spec.width]), NORMED_SCALE)
        scales = []
        for index in range(spec.decoder_layers):
            for part in "kv":
                x = self.dense(states, f"decoder.layers.{index}.encoder_attn.{part}_proj")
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

        self._predict(self.norm(self._last_step(x)))
        by_layer = self._last_step(self.op("Concat", *queries, axis=2))
        by_head = self.op("Reshape", by_layer, ints(0, -1, HEAD_SIZE))
        wanted = ints(*(layer * spec.heads + head for layer, head in spec.alignment_heads))
        self.output("alignment_queries", np.float32, self.op("Gather", by_head, wanted, axis=1))

    def _last_step(self, x: str) -> str:
        return self.op("Gather", x, np.int64(-1), axis=1)

    def _qkv(self, x: str, layer: str) -> str:
        """One product for all three: at this size, each operator's own overhead counts."""
        names = [f"{layer}.self_attn.{part}_proj" for part in "qkv"]
        weight = np.concatenate([self.weights[f"{name}.weight"] for name in names])
        bias = np.concatenate([self.weights[f"{name}.bias"] for name in names])
        return self.linear(self.norm(x), weight, bias)

    def _attend_to_audio(self, x: str, index: int) -> tuple[str, str]:
        layer = f"decoder.layers.{index}"
        normed = self.norm(x)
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

    def _predict(self, x: Quantized) -> None:
        weight, bias = (self.weights[f"decoder.logits.{part}"] for part in ("weight", "bias"))
        text = slice(self.spec.end_token + 1)
        special = slice(text.stop, self.spec.no_timestamps_token + 1)
        banned = np.isin(np.arange(text.stop), self.spec.suppressed_tokens)
        logits = self.linear(x, weight[text], np.where(banned, -1e4, bias[text]))
        self.output("text_logprobs", np.float32, self.op("LogSoftmax", logits, axis=-1))
        self.output("special_logits", np.float32, self.linear(x, weight[special], bias[special]))
