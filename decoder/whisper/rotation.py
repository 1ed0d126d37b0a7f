"""Rewrites Whisper's weights so that its activations fit 8 bits with no calibration.

A few channels of the residual stream are far larger than the rest. Turning the whole stream by a
random rotation spreads them out, so every normalised vector looks like unit noise and one fixed
scale serves all. The rotation and each norm's gain and bias are folded into the products around
them, and the network computes what it did before.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from decoder.whisper.spec import WhisperSpec

Weights = Mapping[str, NDArray[Any]]


def rotated(spec: WhisperSpec, weights: Weights) -> Weights:
    """Adds `encoder.rotation`, for its input, and `decoder.logits`. No norm's weights are left."""
    turn = _rotation(spec.width)
    new = {name: value for name, value in weights.items() if name.startswith("encoder.conv")}
    new["encoder.rotation"] = turn
    for name in ("encoder.embed_positions", "decoder.embed_positions", "decoder.embed_tokens"):
        new[f"{name}.weight"] = weights[f"{name}.weight"] @ turn

    def reads(name: str, norm: str, source: str = "") -> None:
        weight = weights[f"{source or name}.weight"]
        new[f"{name}.weight"] = (weight * weights[f"{norm}.weight"]) @ turn
        new[f"{name}.bias"] = weight @ weights[f"{norm}.bias"] + weights.get(f"{name}.bias", 0)

    def writes(name: str) -> None:
        new[f"{name}.weight"] = turn.T @ weights[f"{name}.weight"]
        new[f"{name}.bias"] = weights[f"{name}.bias"] @ turn

    for half, count in (("encoder", spec.encoder_layers), ("decoder", spec.decoder_layers)):
        for layer in (f"{half}.layers.{index}" for index in range(count)):
            for part in "qkv":
                reads(f"{layer}.self_attn.{part}_proj", f"{layer}.self_attn_layer_norm")
            writes(f"{layer}.self_attn.out_proj")
            reads(f"{layer}.fc1", f"{layer}.final_layer_norm")
            writes(f"{layer}.fc2")
            if half == "decoder":
                reads(f"{layer}.encoder_attn.q_proj", f"{layer}.encoder_attn_layer_norm")
                reads(f"{layer}.encoder_attn.k_proj", "encoder.layer_norm")
                reads(f"{layer}.encoder_attn.v_proj", "encoder.layer_norm")
                writes(f"{layer}.encoder_attn.out_proj")
    reads("decoder.logits", "decoder.layer_norm", "decoder.embed_tokens")
    return new


def _rotation(width: int) -> NDArray[np.float32]:
    """It leaves the vector of ones alone, and with that a norm's mean."""
    noise = np.random.default_rng(0).normal(size=(2, width, width))
    noise[:, :, 0] = 1
    one, other = np.linalg.qr(noise)[0]
    other[:, 0] = one[:, 0]
    return np.asarray(one @ other.T, np.float32)
